"""Patch classification: accuracy on independent patches, and training time compared with scikit-learn's LIBSVM."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from common import BenchConfig, print_table, run_page_job, run_reference_script, run_surflet
from plyfile import PlyData
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from timing import WORKER_COUNTS, PeerTiming, Timing, report_timings

FAN_ERRORS = ["origin", "points"]
FEATURE_STAGE = "Describing patches"


def generate_patches(config: BenchConfig, fan_error: str, per_class: int) -> Path:
    """Return a directory of patches from the independent simulator, generating it if it does not exist."""
    directory: Path = config.work_directory / f"patches-{fan_error}-{per_class}"
    if not directory.exists():
        flags = ("--per-class", per_class, "--seed", config.seed + per_class, "--fan-error", fan_error)
        run_reference_script("make_patches", directory, *flags)
    return directory


def rescale_patches(config: BenchConfig, source: Path) -> Path:
    """Copy the patches in `source`, each scaled by a random factor from 0.001 to 1000."""
    rng, directory = np.random.default_rng(config.seed), source.with_name(f"{source.name}-scaled")
    for file in sorted(source.glob("*/*.ply")):
        cloud, factor = PlyData.read(file, mmap=False), 10 ** rng.uniform(-3, 3)
        for axis in "xyz":
            cloud["vertex"][axis] *= factor
        (directory / file.parent.name).mkdir(parents=True, exist_ok=True)
        cloud.write(directory / file.parent.name / file.name)
    return directory


def evaluate_accuracy(test_directory: Path, *model_flags: str | Path) -> float:
    return float(run_surflet("evaluate", "--from", test_directory, "--closed", *model_flags).last_record["rate"])


def score_classifiers(config: BenchConfig) -> None:
    model = config.work_directory / "model.json"
    test_sets = [generate_patches(config, fan_error, 320) for fan_error in FAN_ERRORS]

    def score_on_independent_patches(fan_error: str, *flags: str) -> float:
        run_surflet("train", "--from", generate_patches(config, fan_error, 1280), "-o", model, *flags)
        return evaluate_accuracy(generate_patches(config, fan_error, 320), "--model", model)

    def score_on_builtin_simulator(fan_error: str, *flags: str) -> float:
        run = run_surflet("train", "--fan-error", fan_error, "--seed", config.seed, "-o", model, *flags)
        return float(run.last_record["scores"][0]["rate"])

    def iterate_rows() -> Iterator[list[object]]:
        yield ["Built-in model", *map(evaluate_accuracy, test_sets)]
        rescaled_sets = (rescale_patches(config, test_set) for test_set in test_sets)
        yield ["Built-in model, each patch rescaled", *map(evaluate_accuracy, rescaled_sets)]
        for name in ("scale-free", "F.12"):
            yield [name, *(score_on_independent_patches(fan_error, "--feature", name) for fan_error in FAN_ERRORS)]
            yield [
                f"{name}, our simulator",
                *(score_on_builtin_simulator(fan_error, "--feature", name) for fan_error in FAN_ERRORS),
            ]
        flags = ("--feature", "F.12", "--tuples", "131072")
        yield [
            "F.12 with 131,072 tuples",
            *(score_on_independent_patches(fan_error, *flags) for fan_error in FAN_ERRORS),
        ]

    header = ["Model", "Fan error: origin", "Fan error: points"]
    print_table("Closed rate on 1,920 fresh patches", header, iterate_rows())


def export_features(config: BenchConfig, per_class: int) -> tuple[Any, Any]:
    """Return the F.12 feature matrix and the labels."""
    path = config.work_directory / "rows.libsvm"
    run_surflet("features", "--from", generate_patches(config, "origin", per_class), "--feature", "F.12", "-o", path)
    features, labels = load_svmlight_file(str(path), n_features=256)
    return features.toarray(), labels


def generate_page_patches(config: BenchConfig, per_class: int) -> Path:
    """Return a directory with 25% more patches than `per_class`, because the page holds out every fifth."""
    directory = config.work_directory / f"with-tests-{per_class}"
    if not directory.exists():
        for count in (per_class, per_class // 4):
            for file in generate_patches(config, "origin", count).glob("*/*.ply"):
                (directory / file.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, directory / file.parent.name / f"{count}-{file.name}")
    return directory


def train_paper_model(config: BenchConfig, per_class: int, *flags: str, threads: int = 1) -> Any:
    source = generate_patches(config, "origin", per_class)
    model = config.work_directory / "model.json"
    return run_surflet("train", "--from", source, "--feature", "F.12", "-o", model, *flags, threads=threads).last_record


def time_training(config: BenchConfig) -> None:
    def iterate_timings() -> Iterator[Timing]:
        model = config.work_directory / "model.json"
        for per_class in (320, 1280):
            features, labels = export_features(config, per_class)
            start_time = time.process_time()
            peer_model = OneVsRestClassifier(SVC(C=1000, gamma=0.1)).fit(features, labels)
            peer = PeerTiming("LIBSVM", time.process_time() - start_time, 3)
            fit_seconds = train_paper_model(config, per_class)["fit_seconds"]
            page_run = run_page_job("train", generate_page_patches(config, per_class))
            command_accuracy = evaluate_accuracy(generate_patches(config, "origin", per_class // 4), "--model", model)
            peer_accuracy = peer_model.score(*export_features(config, per_class // 4))
            accuracy = f"{command_accuracy:.3f}; page {page_run['rate']:.3f}; peer {peer_accuracy:.3f}"
            size = f"{len(features):,} × 256"
            yield Timing("Fit six machines", size, [fit_seconds], [page_run["stages"]["Training"]], accuracy, peer)

        command_seconds = [
            run_surflet("train", "--preset", "paper", "-o", model, threads=count).stage_seconds[FEATURE_STAGE]
            for count in WORKER_COUNTS
        ]
        page_runs = [run_page_job("train", workers=count) for count in WORKER_COUNTS]
        page_seconds = [run["stages"][FEATURE_STAGE] for run in page_runs]
        note = f"{page_runs[1]['rate']:.3f}; largest worker {page_runs[1]['megabytes']} MB"
        budget = PeerTiming("three such fits", 3 * peer.seconds, 1)
        yield Timing("Simulate and describe", "9,600 patches", command_seconds, page_seconds, note, budget)

    report_timings("Training on F.12", iterate_timings())


def time_grid_search(config: BenchConfig) -> None:
    def time_size(per_class: int) -> Timing:
        command_runs = [train_paper_model(config, per_class, "--search", threads=count) for count in WORKER_COUNTS]
        command_seconds = [run["search_seconds"] for run in command_runs]
        features, labels = export_features(config, per_class)
        page_patches = generate_page_patches(config, per_class)
        page_seconds = [
            run_page_job("train", page_patches, "search", workers=count)["stages"]["Searching C and γ"]
            for count in WORKER_COUNTS
        ]
        grid, start_time = command_runs[0]["search"], time.process_time()
        parameters = {"estimator__C": grid["costs"], "estimator__gamma": grid["gammas"]}
        search = GridSearchCV(OneVsRestClassifier(SVC()), parameters, cv=PredefinedSplit(grid["folds"]), refit=False)
        accuracy = f"best {np.max(grid['rates']):.3f}; peer {search.fit(features, labels).best_score_:.3f}"
        peer = PeerTiming("scikit-learn", time.process_time() - start_time, 10)
        return Timing("7 × 7 grid", f"{len(features):,} × 256", command_seconds, page_seconds, accuracy, peer)

    report_timings("Grid search on F.12, with the same folds", map(time_size, (100, 400)))


def time_descriptors(config: BenchConfig) -> None:
    names = ["scale-free", *(f"F.{n}" for n in range(1, 14)), *(f"A.{n}" for n in range(1, 10))]
    source, output_path = generate_page_patches(config, 100), config.work_directory / "rows.libsvm"

    def time_feature(name: str, *page_runs: Any) -> Timing:
        command_runs = [
            run_surflet("features", "--from", source, "--feature", name, "-o", output_path, threads=count)
            for count in WORKER_COUNTS
        ]
        command_seconds = [run.stage_seconds[FEATURE_STAGE] for run in command_runs]
        page_seconds = [run["stages"][FEATURE_STAGE] for run in page_runs]
        return Timing(name, "750 files", command_seconds, page_seconds, f"{page_runs[0]['rate']:.2f}")

    runs_by_worker_count = [run_page_job("features", source, *names, workers=count) for count in WORKER_COUNTS]
    report_timings("Descriptors", map(time_feature, names, *runs_by_worker_count))


BENCHMARKS = {
    "rates": score_classifiers,
    "training": time_training,
    "searching": time_grid_search,
    "descriptors": time_descriptors,
}
