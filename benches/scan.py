"""Faces from scans: accuracy, dimensions, time and memory, compared with CGAL's Efficient RANSAC."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import (
    SURFLET_PATH,
    BenchConfig,
    measure_peak_bytes,
    print_table,
    run_page_job,
    run_reference_script,
    run_surflet,
)
from plyfile import PlyData, PlyElement
from timing import WORKER_COUNTS, PeerTiming, Timing, report_timings

METRICS = ["accuracy", "class_miou", "segment_miou", "faces_found"]
STAGES_BY_JOB = {
    "Read and index": ["Reading", "Measuring spacing and noise"],
    "Classify": ["Classifying patches", "Classifying points"],
    "Segment": ["Segmenting", "Joining regions"],
    "Fit and measure": ["Fitting faces", "Labelling every point", "Measuring faces"],
    "Export PLY": ["Writing points", "Writing faces"],
}


def generate_parts(config: BenchConfig, part_count: int, point_count: int) -> Path:
    """Return a directory of simulated scans with their ground truth, generating it if it does not exist."""
    directory: Path = config.work_directory / f"parts-{point_count}"
    if not directory.exists():
        flags = ("--count", part_count, "--seed", config.seed, "--points", point_count)
        run_reference_script("scanned_parts", directory, *flags)
    return directory


def score_segments(truth_directory: Path, result_directory: Path) -> Any:
    """Return the mean of each metric over the scans."""
    return run_reference_script("score_segments", truth_directory, result_directory, "--json")["mean"]


def score_peer(truth_directory: Path, result_directory: Path, preset: str) -> Any:
    run_reference_script("ransac_peer", truth_directory, result_directory, "--preset", preset)
    return score_segments(truth_directory, result_directory)


def segment_without_classifier(truth_directory: Path, result_directory: Path) -> None:
    result_directory.mkdir(exist_ok=True)
    cpu_seconds = {
        file.stem: run_surflet("classify", file, "-o", result_directory, "--no-classifier", threads=1).cpu_seconds
        for file in sorted(truth_directory.glob("*.ply"))
    }
    (result_directory / "times.json").write_text(json.dumps(cpu_seconds))


def compute_interval_coverage(truth_directory: Path, result_directory: Path) -> float:
    """Return the fraction of true radii and half angles that lie in the reported 95% interval of their face."""
    is_covered = []
    for file in truth_directory.glob("*.json"):
        true_ids = PlyData.read(file.with_suffix(".ply"))["vertex"]["truth_segment"]
        predicted_ids = PlyData.read(result_directory / f"{file.stem}.ply")["vertex"]["segment"]
        faces = {face["segment"]: face for face in json.loads((result_directory / file.name).read_text())["faces"]}
        for expected in json.loads(file.read_text())["segments"]:
            face = faces.get(np.bincount(predicted_ids[true_ids == expected["segment"]] + 1).argmax() - 1)
            if face and face["type"] == expected["type"]:
                for key in {"radius", "radii", "half_angle_deg"} & expected.keys():
                    error = np.abs(np.subtract(face[key], expected[key]))
                    is_covered += list(np.atleast_1d(error <= face["uncertainty"].get(key, 0)))
    return float(np.mean(is_covered))


def score_faces(config: BenchConfig) -> None:
    data_sets = [("Scanned parts", generate_parts(config, 20, 100_000), "scan")]
    if config.data_directory:
        data_sets += [(name, config.data_directory / name, "tuned") for name in ("fit4cad", "fit4cad-more")]

    def iterate_rows() -> Iterator[list[object]]:
        for name, truth_directory, preset in data_sets:
            results, no_svm_results, peer_results = (
                config.work_directory / f"{prefix}-{truth_directory.name}" for prefix in ("surflet", "no-svm", "peer")
            )
            radius_summary = run_reference_script("classify_parts", SURFLET_PATH, truth_directory, results)
            segment_without_classifier(truth_directory, no_svm_results)
            scores = {
                "surflet": score_segments(truth_directory, results),
                "without the SVM": score_segments(truth_directory, no_svm_results),
                f"CGAL, {preset}": score_peer(truth_directory, peer_results, preset),
            }
            for method, means in scores.items():
                yield [name, method, *(means[key] for key in METRICS), means["seconds"]]
            if radius_summary["round_faces"]:
                error = f"median radius error {radius_summary['median_radius_error']:.3%}"
                coverage = compute_interval_coverage(truth_directory, results)
                yield [name, f"{error}; {coverage:.1%} of true sizes in their intervals"]

    header = ["Data", "Method", "Accuracy", "Class mIoU", "Segment mIoU", "Faces found", "CPU s"]
    print_table("Faces", header, iterate_rows())


def average_stage_seconds(runs_by_worker_count: list[list[Any]], stages: list[str]) -> list[float]:
    """Return the mean total time of `stages` for each worker count."""
    return [
        float(np.mean([sum(run.get(stage, 0) for stage in stages) for run in runs])) for runs in runs_by_worker_count
    ]


def time_classification(config: BenchConfig) -> None:
    def iterate_timings(part_count: int, point_count: int) -> Iterator[Timing]:
        truth_directory = generate_parts(config, part_count, point_count)
        results = config.work_directory / f"timed-{point_count}"
        results.mkdir(exist_ok=True)
        files, size = sorted(truth_directory.glob("*.ply")), f"{point_count:,}"
        command_stages = [
            [run_surflet("classify", file, "-o", results, threads=count).stage_seconds for file in files]
            for count in WORKER_COUNTS
        ]
        page_runs = [run_page_job("scan", *files, workers=count) for count in WORKER_COUNTS]
        page_stages = [[run["stages"] for run in runs] for runs in page_runs]
        scores = score_segments(truth_directory, results)
        peer_scores = score_peer(truth_directory, config.work_directory / f"peer-{truth_directory.name}", "scan")

        for job, stages in STAGES_BY_JOB.items():
            yield Timing(
                job, size, average_stage_seconds(command_stages, stages), average_stage_seconds(page_stages, stages)
            )
        accuracy = f"{scores['faces_found']:.1%} of faces; peer {peer_scores['faces_found']:.1%}"
        stages_before_export = [stage for stages in list(STAGES_BY_JOB.values())[:-1] for stage in stages]
        command_seconds = average_stage_seconds(command_stages, stages_before_export)
        page_seconds = [float(np.mean([run["seconds"] for run in runs])) for runs in page_runs]
        peer = PeerTiming("CGAL", peer_scores["seconds"], 3)
        yield Timing("File to faces", size, command_seconds, page_seconds, accuracy, peer)

    report_timings("Scans", (timing for size in [(20, 100_000), (3, 1_000_000)] for timing in iterate_timings(*size)))


def time_simulation(config: BenchConfig) -> None:
    def time_sample(title: str, page_seconds: float) -> Timing:
        scene = title.lower().replace(" ", "-")
        run = run_surflet("simulate", "--scene", scene, "-o", config.work_directory / "sample.ply")
        return Timing(f"Simulate: {title}", f"{run.last_record['points']:,}", [run.wall_seconds], [page_seconds])

    titles = ["Flange", "Fire truck"]
    report_timings("The scanner", map(time_sample, titles, run_page_job("samples", *titles)))


def measure_large_scans(config: BenchConfig) -> None:
    """Measure one part at several sizes, made by repeating its points with fresh noise."""
    source = next(iter(sorted(generate_parts(config, 3, 1_000_000).glob("*.ply"))))
    vertex = PlyData.read(source)["vertex"].data
    sigma = json.loads(source.with_suffix(".json").read_text())["noise_sigma"]
    rng = np.random.default_rng(config.seed)
    input_path, output_path = config.work_directory / "large.ply", config.work_directory / "large-out.ply"

    def measure_size(point_count: int) -> list[object]:
        cloud = np.zeros(point_count, [(axis, "<f4") for axis in "xyz"])
        for axis in "xyz":
            cloud[axis] = np.resize(vertex[axis], point_count) + sigma * rng.standard_normal(point_count, np.float32)
        PlyData([PlyElement.describe(cloud, "vertex")]).write(input_path)
        del cloud
        command_run = run_surflet("classify", input_path, "-o", output_path)
        [page_run] = run_page_job("scan", input_path)
        bytes_per_point = measure_peak_bytes("classify", input_path, "-o", output_path) / point_count
        return [
            f"{point_count:,}",
            len(command_run.last_record["faces"]),
            command_run.wall_seconds,
            f"{bytes_per_point:.0f}",
            page_run["seconds"],
            f"{page_run['longestTaskMs']:.0f}",
        ]

    header = ["Points", "Faces", "Command, s", "Peak bytes per point", "Page, s", "Longest task, ms"]
    print_table("Large scans", header, map(measure_size, [300_000, 3_000_000, 30_000_000]))


BENCHMARKS = {
    "faces": score_faces,
    "classifying": time_classification,
    "simulating": time_simulation,
    "large_scans": measure_large_scans,
}
