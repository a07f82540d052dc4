"""Back-test two kinds of certificate on every real series, and count the breaches.

python benchmarks/backtest.py --data DIR
"""

from _series import SOURCES, load_rows, parser

from sklearn_stability import (
    CertifiedKernelRidge,
    CertifiedRegressor,
    backtest,
)

DELTA = 0.05


def models():
    ridge = {"kernel": "rbf", "gamma": 0.5, "y_range": (0, 1), "n_components": 50}
    return {
        "sequential": CertifiedRegressor(CertifiedKernelRidge(lam=1e-5, **ridge), y_range=(0, 1)),
        "pac_bayes": CertifiedKernelRidge(lam=1e-3, **ridge),
    }


if __name__ == "__main__":
    arguments = parser(__doc__)
    arguments.add_argument("--jobs", type=int, default=1)
    options = arguments.parse_args()
    print("| series | rows | method | breaches | clear | vacuous | mean bound | mean error |")
    for name in SOURCES:
        X, y, mixing = load_rows(options.data, name)
        for method, model in models().items():
            result = backtest(
                model, X, y, DELTA, mixing, loss="absolute_error", n_jobs=options.jobs
            )
            print(
                f"| {name} | {len(y):,} | {method} | {result.n_breaches} | "
                f"{result.n_clear_breaches} | {result.n_vacuous} | {result.bounds.mean():.3f} | "
                f"{result.errors.mean():.3f} |",
                flush=True,
            )
