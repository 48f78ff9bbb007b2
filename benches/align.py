"""Registration success rates and false positives, compared with Open3D and small_gicp."""

import json
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from common import BENCHES_DIRECTORY, BenchConfig, print_table, run_reference_script, run_surflet
from scan import generate_parts

sys.path.insert(0, str(BENCHES_DIRECTORY / "judges"))

import registration_cases

case_tools: Any = registration_cases
HEADER = ["Cases", "Method", "Right and found", "Wrong but found", "Error", "Median ms", "CPU s"]
PEER_METHODS = ["icp", "gicp", "ransac"]
# Parts without an exact symmetry, which would make a correct pose score as wrong. The last is nearly symmetric.
FIT4CAD_PARTS = ["031", "045", "058", "010"]


@dataclass
class MethodResults:
    """One method's results on a directory of cases. A peer reports no status, so all its poses count as found."""

    # Arrays with one element per case.
    pose_errors: Any
    is_found: Any
    seconds: Any
    total_cpu_seconds: float

    @property
    def is_correct(self) -> Any:
        return self.pose_errors < case_tools.TOLERANCE

    @property
    def median_seconds(self) -> float:
        return float(np.median(self.seconds))

    def format_cells(self) -> list[object]:
        is_success = self.is_found & self.is_correct
        return [
            f"{is_success.sum()} of {len(is_success)}",
            int((self.is_found & ~is_success).sum()),
            f"{100 * np.median(self.pose_errors[is_success]):.3f}%" if is_success.any() else "",
            f"{1e3 * self.median_seconds:.1f}",
            f"{self.total_cpu_seconds:.2f}",
        ]


def read_cases(directory: Path) -> list[Any]:
    return list(json.loads((directory / "cases.json").read_text())["cases"])


def run_method(directory: Path, method: str, is_peer: bool = False) -> MethodResults:
    model, cases = directory / json.loads((directory / "cases.json").read_text())["model"], read_cases(directory)
    if is_peer:
        with tempfile.NamedTemporaryFile("r") as results:
            run_reference_script("registration_peers", directory, method, results.name)
            records = [json.loads(line) for line in results]
        cpu_seconds = sum(record["seconds"] for record in records)
    else:
        scenes = [directory / case["scene"] for case in cases]
        run = run_surflet("register", model, *scenes, "--method", method, threads=1)
        records, cpu_seconds = run.records, run.cpu_seconds
    points = case_tools.read_points(model)
    pose_errors = [
        case_tools.pose_error(points, np.array(record["scene_from_model"]), np.array(case["scene_from_model"]))
        for record, case in zip(records, cases, strict=True)
    ]
    is_found = [record.get("found", True) for record in records]
    seconds = [record["seconds"] for record in records]
    return MethodResults(np.array(pose_errors), np.array(is_found), np.array(seconds), cpu_seconds)


def compare_methods(name: str, directory: Path, *methods: str) -> Iterator[list[object]]:
    return ([name, method, *run_method(directory, method, method in PEER_METHODS).format_cells()] for method in methods)


def prepare_models(config: BenchConfig) -> list[Path]:
    """Return the models' paths. With external data, the first is the bunny."""
    simulated = sorted(generate_parts(config, 20, 100_000).glob("*.ply"))[:2]
    if not config.data_directory:
        return simulated
    bunny, carton = config.data_directory / "registration/bunny.ply", config.work_directory / "carton.ply"
    shutil.copyfile(config.data_directory / "registration/milk/model.ply", carton)
    cad = [config.data_directory / f"fit4cad/training-{number}.ply" for number in FIT4CAD_PARTS]
    return [bunny, simulated[0], cad[2], simulated[1], carton, cad[0], cad[1], cad[3]]


def score_hard_scenes(config: BenchConfig) -> None:
    def iterate_rows() -> Iterator[list[object]]:
        directory = config.work_directory / "hard"
        for index, model in enumerate(prepare_models(config)):
            case_tools.generate(model, directory, 40 if index else 100, config.seed, ["hard"])
            yield from compare_methods(model.stem, directory, "do", "icp-search", "ransac")

    print_table("Hard scenes", HEADER, iterate_rows())


def score_sweeps(config: BenchConfig) -> None:
    directory = config.work_directory / "sweeps"
    sweep_names = [name for name in case_tools.SWEEPS if name != "hard"]
    case_tools.generate(prepare_models(config)[0], directory, 20, config.seed, sweep_names)

    def iterate_rows() -> Iterator[list[object]]:
        for method in ("do", "icp"):
            results, successes_by_level = run_method(directory, method, method in PEER_METHODS), defaultdict(list)
            for case, is_success in zip(read_cases(directory), results.is_found & results.is_correct, strict=True):
                successes_by_level[f"{case['sweep']} {case['level']:g}"].append(is_success)
            worst_level = min(successes_by_level, key=lambda level: sum(successes_by_level[level]))
            yield ["All levels", method, *results.format_cells()]
            yield [f"The worst: {worst_level}", method, f"{sum(successes_by_level[worst_level])} of 20"]

    print_table("The five sweeps", HEADER, iterate_rows())


def generate_whole_scene_cases(carton_directory: Path, work_directory: Path) -> Path:
    """Write five copies of the uncropped table top, each in a random pose."""
    directory, rng = work_directory / "whole", np.random.default_rng(13)
    directory.mkdir(exist_ok=True)
    shutil.copyfile(carton_directory / "model.ply", directory / "model.ply")
    points, cases = case_tools.read_points(carton_directory / "whole-scene.ply"), []
    for index in range(5):
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = case_tools.random_rotation(rng, None), rng.uniform(-2, 2, 3)
        case_tools.write_points(directory / f"{index}.ply", points @ pose[:3, :3].T + pose[:3, 3])
        cases.append({"scene": f"{index}.ply", "scene_from_model": pose.tolist()})
    (directory / "cases.json").write_text(json.dumps({"model": "model.ply", "cases": cases}))
    return directory


def score_range_scans(config: BenchConfig) -> None:
    def iterate_rows(directory: Path) -> Iterator[list[object]]:
        yield from compare_methods("Bunny scans", directory, "do", "icp-search", "ransac")
        yield from compare_methods("Carton, in crops", directory / "milk", "do", "icp-search", "gicp")
        whole_scenes = generate_whole_scene_cases(directory / "milk", config.work_directory)
        yield from compare_methods("Carton, on the whole table", whole_scenes, "do", "icp-search")

    if config.data_directory:
        print_table("Real range scans", HEADER, iterate_rows(config.data_directory / "registration"))


def count_false_positives(config: BenchConfig) -> None:
    """Search for each model in hard scenes of every other kind of model, scaled to the size of the first."""
    rng, models = np.random.default_rng(config.seed), prepare_models(config)

    def score_model(model: Path) -> list[object]:
        model_points, scenes = case_tools.read_points(model), list[Path]()
        for other in models:
            # The simulated parts all have the same base plate.
            if other == model or other.stem[:5] == model.stem[:5] == "part-":
                continue
            points = case_tools.read_points(other)
            points = (points - points.mean(0)) * np.ptp(model_points, axis=0).max() / np.ptp(points, axis=0).max()
            for _ in range(6):
                scenes.append(config.work_directory / f"absent-{len(scenes)}.ply")
                scene_points = case_tools.make_scene(points + model_points.mean(0), "hard", 1, rng)[0]
                case_tools.write_points(scenes[-1], scene_points)
        records = run_surflet("register", model, *scenes).records
        return [model.stem, len(scenes), sum(record["found"] for record in records)]

    if config.data_directory:
        print_table("Scenes of another object", ["Model", "Scenes", "Claimed as found"], map(score_model, models))


BENCHMARKS = {
    "hard_scenes": score_hard_scenes,
    "sweeps": score_sweeps,
    "range_scans": score_range_scans,
    "absent": count_false_positives,
}
