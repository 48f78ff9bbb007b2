"""Tables of each job's time in the command, the page and a peer implementation, and a ranking of all jobs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from common import print_table

WORKER_COUNTS = (1, 2)
HEADER = ["Job", "Size", "Command", "Page", "Page / command", "Second worker", "Peer", "Lead", "Accuracy"]
RANKING_ROW_COUNT = 8


@dataclass(frozen=True)
class PeerTiming:
    name: str
    seconds: float
    # The page's target speedup over this peer.
    target_speedup: float = 2


@dataclass(frozen=True)
class Timing:
    job: str
    size: str
    # With one thread or worker and then, unless the job is a single task, with two.
    command_seconds: Sequence[float]
    page_seconds: Sequence[float]
    accuracy: str = ""
    peer: PeerTiming | None = None

    @property
    def page_slowdown(self) -> float:
        return self.page_seconds[0] / self.command_seconds[0]

    @property
    def page_speedup(self) -> float:
        """The page's speedup over the peer, on two cores."""
        return self.peer.seconds / self.page_seconds[-1] if self.peer else float("inf")

    def format_cells(self) -> list[object]:
        durations = [", ".join(map(format_duration, seconds)) for seconds in (self.command_seconds, self.page_seconds)]
        scaling = f"{self.page_seconds[0] / self.page_seconds[1]:.1f}×" if len(self.page_seconds) > 1 else ""
        peer_cells = ["", ""]
        if self.peer:
            speedups = f"{self.peer.seconds / self.command_seconds[0]:.1f}×, {self.page_speedup:.1f}×"
            peer_cells = [f"{self.peer.name} {format_duration(self.peer.seconds)}", speedups]
        return [self.job, self.size, *durations, f"{self.page_slowdown:.1f}", scaling, *peer_cells, self.accuracy]


def format_duration(seconds: float) -> str:
    return f"{1e3 * seconds:.3g} ms" if seconds < 0.1 else f"{seconds:.3g} s"


RECORDED_TIMINGS: list[Timing] = []


def report_timings(title: str, timings: Iterable[Timing]) -> None:
    """Print each timing as soon as it is measured, and record it for `print_rankings`."""

    def record_timing(timing: Timing) -> list[object]:
        RECORDED_TIMINGS.append(timing)
        return timing.format_cells()

    print_table(title, HEADER, map(record_timing, timings))


def print_rankings() -> None:
    """Print the jobs with the lowest speedup relative to its target, and those with the highest slowdown in wasm."""
    ratios = [
        (timing.page_speedup / timing.peer.target_speedup, timing.peer, timing)
        for timing in RECORDED_TIMINGS
        if timing.peer
    ]
    rows = (
        [timing.job, timing.size, f"{timing.page_speedup:.1f}×", f"{peer.target_speedup:g}×"]
        for _, peer, timing in sorted(ratios, key=lambda entry: entry[0])[:RANKING_ROW_COUNT]
    )
    print_table("The page's smallest leads, for their goals", ["Job", "Size", "Lead", "Goal"], rows)
    slowest = sorted(RECORDED_TIMINGS, key=lambda timing: -timing.page_slowdown)[:RANKING_ROW_COUNT]
    rows = ([timing.job, timing.size, f"{timing.page_slowdown:.1f}"] for timing in slowest)
    print_table("Slowed most in the page", ["Job", "Size", "Page / command"], rows)
