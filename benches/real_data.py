"""Faces of real scans and of simulated scans of real CAD parts, compared with CGAL's Efficient RANSAC."""

from collections.abc import Iterator
from pathlib import Path

from common import SURFLET_PATH, BenchConfig, print_table, run_reference_script

PEER_PRESET = "scan"
REAL_METRICS = ["detected", "recall", "face_excess", "false_cover", "seconds"]
CAD_METRICS = ["recall", "precision", "accuracy", "radius_error_%", "interval_coverage", "seconds"]


def score_real_scans(config: BenchConfig) -> None:
    def iterate_rows(data_directory: Path) -> Iterator[list[object]]:
        results = config.work_directory / "real"
        for method, flags in [("surflet", []), ("CGAL", ["--peer", PEER_PRESET])]:
            means = run_reference_script("check_real", SURFLET_PATH, data_directory, results, "--json", *flags)["mean"]
            yield [method, *(means.get(key, "") for key in REAL_METRICS)]

    if config.data_directory:
        print_table("Real scans", ["Method", *REAL_METRICS], iterate_rows(config.data_directory / "real-objects"))


def score_cad_scans(config: BenchConfig, scan_type: str) -> None:
    """Score the CAD parts, as `scan_type`: `cloud`, `mesh` or `export`."""
    if not config.data_directory:
        return
    scans, results, peer_results = (
        config.work_directory / f"cad-{scan_type}{suffix}" for suffix in ("", "-surflet", "-peer")
    )
    if not scans.exists():
        cad_parts = config.data_directory / "cad-parts"
        run_reference_script("scan_cad", scans, cad_parts, "--as", scan_type, "--seed", config.seed)

    def iterate_rows() -> Iterator[list[object]]:
        means = run_reference_script("check_cad", SURFLET_PATH, scans, results, "--json")["mean"]
        yield ["surflet", *(means.get(key, "") for key in CAD_METRICS)]
        # The peer needs points, and an export has vertices only on its edges.
        if scan_type == "export":
            return
        run_reference_script("ransac_peer", scans, peer_results, "--preset", PEER_PRESET)
        means = run_reference_script("check_cad", SURFLET_PATH, scans, peer_results, "--json", "--scored-only")["mean"]
        yield ["CGAL", *(means.get(key, "") for key in CAD_METRICS)]

    print_table(f"CAD parts: {scan_type}", ["Method", *CAD_METRICS], iterate_rows())


def score_cad_clouds(config: BenchConfig) -> None:
    score_cad_scans(config, "cloud")


def score_cad_meshes(config: BenchConfig) -> None:
    score_cad_scans(config, "mesh")


def score_cad_exports(config: BenchConfig) -> None:
    score_cad_scans(config, "export")


BENCHMARKS = {
    "real_scans": score_real_scans,
    "cad_clouds": score_cad_clouds,
    "cad_meshes": score_cad_meshes,
    "cad_exports": score_cad_exports,
}
