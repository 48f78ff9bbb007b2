"""The time of DO's training, of each registration method and of tracking, in the command and in the page."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import small_gicp
from align import MethodResults, case_tools, prepare_models, read_cases, run_method
from common import BenchConfig, run_page_job, run_surflet
from timing import WORKER_COUNTS, PeerTiming, Timing, report_timings


class Method(NamedTuple):
    # The value of the command's `--method`.
    name: str
    title: str
    peer_name: str | None
    peer_title: str
    target_speedup: float


class TrackingSummary(NamedTuple):
    median_step_seconds: float
    first_found_index: int
    # Counted from `first_found_index`.
    lost_frame_count: int


# In the order of the rows on the page's Race tab.
METHODS = [
    Method("do-local", "DO", "icp", "Open3D ICP", 2),
    Method("icp", "ICP", "icp", "Open3D ICP", 2),
    Method("irls", "IRLS", "icp", "Open3D ICP", 2),
    Method("cpd", "CPD", "cpd", "pycpd", 2),
    Method("gmmreg", "GMMReg", None, "", 0),
    Method("do", "DO search", "ransac", "Open3D RANSAC + ICP", 5),
]
TRAINING_STAGES = ["Reading the model", "Making training scenes", "Learning the maps"]


def generate_sized_cases(config: BenchConfig, model: Path, point_count: int) -> Path:
    """Generate ten scenes of `point_count` points, rotated by up to 60 degrees."""
    directory = config.work_directory / f"points-{point_count}-{model.stem}"
    case_tools.generate(model, directory, 10, config.seed, ["points"])
    manifest = json.loads((directory / "cases.json").read_text())
    manifest["cases"] = [case for case in manifest["cases"] if case["level"] == point_count]
    (directory / "cases.json").write_text(json.dumps(manifest))
    return directory


def time_registration(config: BenchConfig) -> None:
    def iterate_model_timings(model: Path, directories: dict[str, Path]) -> Iterator[Timing]:
        scenes = {
            size: [directory / case["scene"] for case in read_cases(directory)]
            for size, directory in directories.items()
        }
        page_run = run_page_job("align", model, *(scene for paths in scenes.values() for scene in paths), workers=1)
        page_stages = [page_run["training"]["stages"], run_page_job("align", model, workers=2)["training"]["stages"]]
        maps_path = config.work_directory / "maps.json"
        command_stages = [
            run_surflet("register", model, "--save-maps", maps_path, threads=count).stage_seconds
            for count in WORKER_COUNTS
        ]
        command_seconds, page_seconds = (
            [sum(stages[name] for name in TRAINING_STAGES) for stages in runs] for runs in (command_stages, page_stages)
        )
        yield Timing("DO training", f"{len(case_tools.read_points(model)):,} points", command_seconds, page_seconds)

        races = iter(page_run["races"])
        for size, directory in directories.items():
            page_medians = np.median([next(races) for _ in scenes[size]], axis=0)
            results_by_peer: dict[str, MethodResults] = {}
            for method, page_median in zip(METHODS, page_medians, strict=True):
                if size.startswith("hard") and method.name != "do":
                    continue
                results, peer = run_method(directory, method.name), None
                accuracy = f"{results.is_correct.sum()} of {len(results.pose_errors)}"
                if method.peer_name:
                    if method.peer_name not in results_by_peer:
                        results_by_peer[method.peer_name] = run_method(directory, method.peer_name, is_peer=True)
                    peer_results = results_by_peer[method.peer_name]
                    peer = PeerTiming(method.peer_title, peer_results.median_seconds, method.target_speedup)
                    accuracy += f"; peer {peer_results.is_correct.sum()}"
                yield Timing(method.title, size, [results.median_seconds], [page_median], accuracy, peer)

    def generate_hard_cases(model: Path) -> dict[str, Path]:
        directory = config.work_directory / f"hard-20-{model.stem}"
        case_tools.generate(model, directory, 20, config.seed, ["hard"])
        return {f"hard, {model.stem}": directory}

    def iterate_timings() -> Iterator[Timing]:
        first_model, *other_models = prepare_models(config)
        sized_cases = {f"{count:,} points": generate_sized_cases(config, first_model, count) for count in (400, 4000)}
        yield from iterate_model_timings(first_model, sized_cases | generate_hard_cases(first_model))
        for model in other_models[:2]:
            yield from iterate_model_timings(model, generate_hard_cases(model))

    report_timings("Registration", iterate_timings())


def track_with_gicp(model_points: Any, frames: list[Path], true_poses: list[Any]) -> TrackingSummary:
    """Track with small_gicp. It gets cropped frames, and the true pose at the start and after each lost frame."""
    center, half_size = (model_points.min(0) + model_points.max(0)) / 2, np.ptp(model_points, axis=0).max() / 2
    crop_radius = np.linalg.norm(model_points - center, axis=1).max() + 0.2 * half_size
    target, tree = small_gicp.preprocess_points(model_points, 0.05 * half_size)
    pose, step_seconds, lost_frame_count = true_poses[0], [], 0
    for path, true_pose in zip(frames[1:], true_poses[1:], strict=True):
        frame = case_tools.read_points(path)
        cropped = frame[np.linalg.norm(frame - (pose[:3, :3] @ center + pose[:3, 3]), axis=1) < crop_radius]
        start_time = time.process_time()
        source = small_gicp.preprocess_points(cropped, 0.05 * half_size)[0]
        result = small_gicp.align(target, source, tree, np.linalg.inv(pose), "GICP", 0.25 * half_size)
        step_seconds.append(time.process_time() - start_time)
        pose = np.linalg.inv(result.T_target_source)
        if case_tools.pose_error(model_points, pose, true_pose) >= case_tools.TOLERANCE:
            pose, lost_frame_count = true_pose, lost_frame_count + 1
    return TrackingSummary(float(np.median(step_seconds)), 0, lost_frame_count)


def summarize_tracking(model_points: Any, records: list[Any], true_poses: list[Any]) -> TrackingSummary:
    is_tracked = [
        case_tools.pose_error(model_points, np.array(record["scene_from_model"]), true_pose) < case_tools.TOLERANCE
        and record["found"]
        for record, true_pose in zip(records, true_poses, strict=True)
    ]
    first_found_index = [record["found"] for record in records].index(True)
    lost_frame_count = sum(not tracked for tracked in is_tracked[first_found_index:])
    median_step_seconds = float(np.median([record["seconds"] for record in records]))
    return TrackingSummary(median_step_seconds, first_found_index, lost_frame_count)


def time_tracking(config: BenchConfig) -> None:
    def time_model(model: Path) -> Timing:
        directory, model_points = config.work_directory / f"frames-{model.stem}", case_tools.read_points(model)
        simulation = run_surflet("track", model, "--simulate", 160, "--seed", config.seed, "--save-frames", directory)
        frames = [directory / record["scene"] for record in simulation.records]
        true_poses = [np.array(record["true_scene_from_model"]) for record in simulation.records]

        command = summarize_tracking(model_points, run_surflet("track", model, *frames, threads=1).records, true_poses)
        page = summarize_tracking(model_points, run_page_job("track", model, *frames), true_poses)
        gicp = track_with_gicp(model_points, frames, true_poses)
        size = f"{len(case_tools.read_points(frames[0])):,} points, {model.stem}"
        accuracy = (
            f"found in frame {page.first_found_index}, then lost {page.lost_frame_count}; "
            f"command {command.lost_frame_count}; peer {gicp.lost_frame_count}"
        )
        peer = PeerTiming("small_gicp", gicp.median_step_seconds)
        return Timing("Tracking step", size, [command.median_step_seconds], [page.median_step_seconds], accuracy, peer)

    report_timings("Tracking", map(time_model, prepare_models(config)[:2]))


BENCHMARKS = {"registration": time_registration, "tracking": time_tracking}
