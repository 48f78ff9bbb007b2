"""Write libsvm.json: rows in three classes, and LIBSVM's one-vs-rest decision values on them."""

import json
from pathlib import Path

import numpy as np
from sklearn.svm import SVC

rng = np.random.default_rng(0)
labels = np.arange(330) % 3
rows = (rng.normal(size=(330, 5)) + np.eye(5)[labels] * 1.6).round(2)
training_rows, test_rows = rows[:300], rows[300:]
cases = []
for cost, gamma in [(0.1, 0.5), (10, 0.2), (1000, 0.01)]:
    models = [SVC(C=cost, gamma=gamma, tol=1e-7).fit(training_rows, labels[:300] == label) for label in range(3)]
    margins = np.array([model.decision_function(test_rows) for model in models]).T
    cases.append({"cost": cost, "gamma": gamma, "margins": margins.round(6).tolist()})
fixture = {"rows": training_rows.tolist(), "labels": labels[:300].tolist(), "probes": test_rows.tolist()}
text = json.dumps(fixture | {"cases": cases}, separators=(",", ":"))
Path(__file__).with_name("libsvm.json").write_text(text + "\n")
