"""The responsiveness of the SVM lesson, which exists only in the page."""

from common import BenchConfig, print_table, run_page_job


def time_dragging(_: BenchConfig) -> None:
    rows = (
        [run["size"], run["preset"], run["kernel"]]
        + [f"{1e3 * run['script']:.1f}", f"{run['moves']:.0f}", f"{run['boundaries']:.0f}"]
        for run in run_page_job("drags", 300, 3000)
    )
    header = ["Points", "Preset", "Kernel", "Script, ms a move", "Moves a second", "Boundaries a second"]
    print_table("Dragging a support vector", header, rows)


BENCHMARKS = {"dragging": time_dragging}
