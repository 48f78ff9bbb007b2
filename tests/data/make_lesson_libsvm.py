#!/usr/bin/env python3
"""Store LIBSVM's decision values on the lesson's presets in tests/data/lesson_libsvm.json.

Run it from the project's root directory after changing a preset. It needs scikit-learn."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

KERNELS = {"linear": "linear", "polynomial": "poly", "rbf": "rbf"}
SETTINGS = [{"cost": 1.0, "gamma": 0.316, "degree": 2}, {"cost": 10.0, "gamma": 0.1, "degree": 3}]
PROBE_POINTS = [[x, y] for x in (-3000, 0, 3000) for y in (-2000, 0, 2000)]


def compute_expected_results(title: str, points: list[list[int]], folds: list[int]) -> dict[str, Any]:
    rows, labels = np.array(points)[:, :2] / 1000, np.array(points)[:, 2]

    def cross_validate(model: Any) -> float:
        return float(np.mean(cross_val_predict(model, rows, labels, cv=PredefinedSplit(folds)) == labels))

    class_count = labels.max() + 1
    query_points = np.vstack([rows[::3], np.array(PROBE_POINTS) / 1000])
    cases = []
    for family, kernel in KERNELS.items():
        for settings in SETTINGS:
            svm = SVC(
                kernel=kernel, C=settings["cost"], gamma=settings["gamma"], degree=settings["degree"], coef0=1, tol=1e-8
            )
            positive_classes = range(class_count if class_count > 2 else 1)
            values = [
                svm.fit(rows, labels == label).decision_function(query_points).round(5).tolist()
                for label in positive_classes
            ]
            score = cross_validate(OneVsRestClassifier(svm))
            cases.append(
                {"settings": {"family": family, **settings, "open": False}, "values": values, "held_out": score}
            )
    lda = LinearDiscriminantAnalysis(solver="lsqr", priors=np.full(class_count, 1 / class_count))
    lda_scores = [lda.fit(rows, labels).score(rows, labels), cross_validate(lda)]
    return {"title": title, "dots": points, "places": query_points.tolist(), "cases": cases, "lda": lda_scores}


def main() -> None:
    command = ["cargo", "run", "--quiet", "--release", "--example", "lesson_presets"]
    presets = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    lines = [json.dumps(compute_expected_results(*preset), separators=(",", ":")) for preset in presets]
    Path("tests/data/lesson_libsvm.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
