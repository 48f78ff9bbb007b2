"""Run the benchmarks in sequence and print Markdown tables, then rank the jobs by speed."""

import os

# Peers run on one thread. Their libraries read these variables on import.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import argparse
import tempfile
from pathlib import Path

import align
import align_speed
import lesson
import read
import real_data
import scan
import timing
import train
from common import BenchConfig

MODULES = (read, real_data, scan, train, align, align_speed, lesson)
# The keys are the values of `--only`.
BENCHMARKS = {name: benchmark for module in MODULES for name, benchmark in module.BENCHMARKS.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the directory of external data sets; see docs/benchmarks.md")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=BENCHMARKS)
    parser.add_argument("--seed", type=int, default=101)
    parser.add_argument("--keep", type=Path, help="a directory that keeps generated files for the next run")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        work_directory = (arguments.keep or Path(temporary_directory)).resolve() / f"seed-{arguments.seed}"
        work_directory.mkdir(parents=True, exist_ok=True)
        config = BenchConfig(work_directory, arguments.data and arguments.data.resolve(), arguments.seed)
        for name in arguments.only:
            BENCHMARKS[name](config)
    if timing.RECORDED_TIMINGS:
        timing.print_rankings()


if __name__ == "__main__":
    main()
