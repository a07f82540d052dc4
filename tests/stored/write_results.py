"""Write splitters, a fitted search, results and skops files into a folder of `write`.

Run it from the project's root, with the oldest supported libraries, whose files the newer ones can
read: python -m tests.stored.write_results v2
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import skops.io
from sklearn.model_selection import GridSearchCV

import sklearn_stability as ss
from sklearn_stability.losses import AbsoluteError, EpsilonInsensitive, SquaredError, ZeroOne
from sklearn_stability.mixing import IID, MDependent

MIXING = MDependent(1)
RIDGE = {"kernel": "rbf", "gamma": 0.5, "y_range": (0, 1)}


def make_objects(X, y):
    """Return one of everything that is not a model or a rate."""
    scorer = ss.make_bound_scorer(0.05, MIXING, loss=EpsilonInsensitive(0.01), method="pac_bayes")
    ridge = ss.CertifiedKernelRidge(lam=0.01, **RIDGE)
    search = GridSearchCV(ridge, {"lam": [0.01, 1.0]}, scoring=scorer, cv=ss.InSampleSplit())
    history = ss.backtest(ridge, X, y, 0.05, MIXING, cv=2, method="pac_bayes")
    question = search.fit(X, y), 0.9, 0.05, MIXING
    forward = ss.CertifiedRegressor(ridge, cv=2, y_range=(0, 1)).fit(X, y)
    perceptron = ss.CertifiedPerceptron(gamma=0.5).fit(X, y > np.median(y))
    return {
        "splitters": [
            ss.GapTimeSeriesSplit(2, mixing=MIXING.windowed(2), max_train_size=20),
            ss.GapKFold(3, gap=2, mixing=IID()),
            ss.InSampleSplit(),
        ],
        "search": search,
        "losses": [AbsoluteError(), SquaredError(), EpsilonInsensitive(0.1), ZeroOne()],
        "backtest": history,
        "checks": ss.check_assumptions(forward, X, y, 0.05, MIXING),
        "sequential_report": ss.model_report(forward, X, y, 0.05, MIXING, limit=0.9),
        "search_report": ss.model_report(
            search, X, y, 0.05, MIXING, method="stability", backtest=history
        ),
        "path": ss.bound_path(ridge, X, y, [0.01, 1.0], 0.05, MIXING, method="pac_bayes"),
        "fold_table": ss.GapKFold(3, gap=2).fold_table(X),
        "projection": ss.rows_needed(*question, method="pac_bayes"),
        "margin": ss.slowest_mixing(*question, method="pac_bayes"),
        "measured_stability": ss.measure_stability(ridge, X, y, n_perturbations=2),
        "mistake_bound": perceptron.mistake_certificate(),
        "bound": ss.bounds.stability_bound(0.1, 1e-4, 1.0, 10_000, 0.05, MIXING),
    }


def write(folder):
    expected = json.loads((folder / "expected.json").read_text())
    objects = make_objects(np.array(expected["X"]), np.array(expected["y"]))
    (folder / "results").mkdir()  # never overwrite what an earlier release wrote
    for name, value in objects.items():
        (folder / "results" / f"{name}.pickle").write_bytes(pickle.dumps(value, protocol=4))
    for name in ("backtest", "checks"):
        (folder / "results" / f"{name}.json").write_text(json.dumps(objects[name].to_dict()))
    models = {
        path.stem: pickle.loads(path.read_bytes()) for path in sorted(folder.glob("*.pickle"))
    }
    (folder / "skops").mkdir()
    for name, value in (models | {name: objects[name] for name in ("splitters", "search")}).items():
        skops.io.dump(value, folder / "skops" / f"{name}.skops", compression=8)


if __name__ == "__main__":
    write(Path(__file__).parent / sys.argv[1])
