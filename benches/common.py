"""Shared by the benchmarks: running the command, the page and the reference scripts, and printing tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BENCHES_DIRECTORY = Path(__file__).resolve().parent
SURFLET_PATH = BENCHES_DIRECTORY.parent / "target/release/surflet"
Argument = str | Path | int | float


@dataclass(frozen=True)
class BenchConfig:
    # Receives generated files.
    work_directory: Path
    # Holds the external data sets. Without it, the benchmarks that need them are skipped.
    data_directory: Path | None
    seed: int


@dataclass(frozen=True)
class ProcessResult:
    # The parsed JSON lines of stdout.
    records: list[Any]
    stderr: str
    wall_seconds: float
    cpu_seconds: float

    @property
    def last_record(self) -> Any:
        return self.records[-1] if self.records else None

    @property
    def stage_seconds(self) -> dict[str, float]:
        """The output of the command's `--timings`."""
        return dict(json.loads(self.stderr.splitlines()[-1]))


def run_process(*arguments: Argument) -> ProcessResult:
    """Run a program in the project's root directory. Exit if it fails."""
    with tempfile.TemporaryFile("w+") as stderr:
        start_time = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, arguments)), stdout=subprocess.PIPE, stderr=stderr, cwd=BENCHES_DIRECTORY.parent
        )
        lines = process.stdout.read().splitlines() if process.stdout else []
        _, status, usage = os.wait4(process.pid, 0)
        wall_seconds = time.perf_counter() - start_time
        stderr.seek(0)
        if status != 0:
            sys.exit(f"{arguments[:4]} failed: {stderr.read()}")
        records = [json.loads(line) for line in lines if line.startswith((b"{", b"["))]
        return ProcessResult(records, stderr.read(), wall_seconds, usage.ru_utime + usage.ru_stime)


def run_surflet(*arguments: Argument, threads: int = 2) -> ProcessResult:
    return run_process(SURFLET_PATH, *arguments, "--json", "--timings", "--threads", threads)


def measure_peak_bytes(*arguments: Argument) -> int:
    """Return the command's peak resident memory. A small process starts it, as a child inherits its parent's peak."""
    script = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:]); print([r.getrusage(-1).ru_maxrss])"
    return 1024 * int(run_process(sys.executable, "-S", "-c", script, SURFLET_PATH, *arguments).last_record[0])


def run_reference_script(name: str, *arguments: Argument) -> Any:
    """Run `judges/<name>.py`, an independent generator, scorer or peer, and return its last JSON record."""
    return run_process(sys.executable, BENCHES_DIRECTORY / "judges" / f"{name}.py", *arguments).last_record


def run_page_job(job: str, *arguments: Argument, workers: int = 2) -> Any:
    """Time one of the jobs of page/main.js in headless Chromium."""
    return run_process("node", BENCHES_DIRECTORY / "page/main.js", job, workers, *arguments).last_record


def print_table(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    """Print a Markdown table, flushing each row as soon as `rows` yields it."""
    columns = list(header)
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in row)} |", flush=True)
