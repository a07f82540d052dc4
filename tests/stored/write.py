"""Write a model of each kind, a certificate and a report into a new folder.

Run it once for each new format, from the project's root: python -m tests.stored.write v2
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np

from sklearn_stability import (
    CertifiedClassifier,
    CertifiedPerceptron,
    CertifiedRegressor,
    backtest,
    model_report,
)
from sklearn_stability.mixing import (
    AlgebraicMixing,
    EstimatedMixing,
    ExponentialMixing,
    GaussianARMixing,
    MarkovMixing,
    MDependent,
    TabulatedMixing,
)
from tests.kinds import KINDS, fit_kind, target_for

RATES = [
    ExponentialMixing(1, 0.5).slowed(2),
    AlgebraicMixing(1, 2, kind="phi"),
    TabulatedMixing([0.5, 0.0]),
    MarkovMixing([[0.9, 0.1], [0.2, 0.8]]).windowed(2),
    EstimatedMixing(GaussianARMixing([0.5]), "ar"),
]


def write(folder):
    random = np.random.default_rng(0)
    X = random.uniform(size=(80, 2))
    y = 0.7 * X[:, 0] + 0.3 * random.uniform(size=80)
    labels, mixing = target_for("svc", y), MDependent(1)
    models = {kind: fit_kind(kind, X, y) for kind in KINDS}
    # The wrappers hold our own models here: scikit-learn does not promise to open its old pickles.
    models["regressor"] = CertifiedRegressor(KINDS["ridge"], cv=2, y_range=(0, 1)).fit(X, y)
    models["classifier"] = CertifiedClassifier(KINDS["svc"]).fit(X, labels)
    models["perceptron"] = CertifiedPerceptron(gamma=0.5).fit(X, labels)

    expected = {"X": X.tolist(), "y": y.tolist(), "rates": [rate.beta(3) for rate in RATES]}
    for kind, model in models.items():
        online = kind == "perceptron"
        bound = model.mistake_bound() if online else model.certificate(0.05, mixing).value
        expected[kind] = {"predictions": model.predict(X).tolist(), "bound": bound}
    certificate = models["svr"].certificate(0.05, mixing, horizon=50)
    history = backtest(KINDS["ridge"], X, y, 0.05, mixing, cv=2)
    report = model_report(models["ridge_cv"], X, y, 0.05, mixing, limit=0.9, backtest=history)

    folder.mkdir()  # never overwrite what an earlier release wrote
    for name, value in (models | {"certificate": certificate, "rates": RATES}).items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value, protocol=4))
    (folder / "expected.json").write_text(json.dumps(expected))
    (folder / "certificate.json").write_text(json.dumps(certificate.to_dict(), indent=1))
    report.to_json(folder / "report.json")


if __name__ == "__main__":
    write(Path(__file__).parent / sys.argv[1])
