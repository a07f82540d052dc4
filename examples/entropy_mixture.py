"""Certify a stable algorithm of your own.

The functions in `sklearn_stability.bounds` take plain numbers, so they cover any algorithm whose
stability you can prove. This one averages a few fixed forecasting rules, with weights proportional
to exp(−training loss / λ). Mohri and Rostamizadeh close their paper by suggesting such a use.

For targets and forecasts in [0, 1], replacing one of m rows changes the absolute error by at most
β̂ = 1/(2λm). The manual has the [proof](../proofs/entropy-mixture.md).

The series is a simulated switch that keeps its state nine times in ten. So its mixing rate is
known, and so is the true error that the bound must cover.
"""

import matplotlib.pyplot as plt
import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, RegressorMixin

from sklearn_stability import make_lagged
from sklearn_stability.bounds import stability_bound
from sklearn_stability.mixing import MarkovMixing

STAY = 0.9


def rules(X):
    """Return the forecasts of four rules, fixed before seeing data: repeat, flip, 0 and 1."""
    last = np.clip(np.asarray(X)[:, 0], 0, 1)
    return np.column_stack([last, 1 - last, np.zeros_like(last), np.ones_like(last)])


class EntropyMixture(RegressorMixin, BaseEstimator):
    """Average the rules, giving more weight to those with a smaller training error."""

    def __init__(self, lam=0.1):
        self.lam = lam

    def fit(self, X, y):
        y = np.asarray(y)
        if not (self.lam > 0 and np.all((y >= 0) & (y <= 1))):
            raise ValueError("The proof needs lam above 0, and every y between 0 and 1.")
        errors = np.abs(rules(X) - y[:, None]).mean(axis=0)
        self.weights_ = softmax(-errors / self.lam)
        self.beta_hat_ = 1 / (2 * self.lam * len(y))
        return self

    def predict(self, X):
        return rules(X) @ self.weights_


def simulate(n_rows, random):
    """Return rows of the switch, and their mixing rate."""
    flips = random.random(n_rows + 1) > STAY
    rows = make_lagged((random.integers(2) + np.cumsum(flips)) % 2, lags=1)
    return rows.X, rows.y, rows.rate(MarkovMixing([[STAY, 1 - STAY], [1 - STAY, STAY]]))


def true_error(model):
    """Return the expected absolute error. The switch is in each state half of the time."""
    after_0, after_1 = model.predict([[0], [1]])
    wrong_way = (after_0 + 1 - after_1) / 2
    return STAY * wrong_way + (1 - STAY) * (1 - wrong_way)


def bound(model, X, y, mixing, n_candidates=1):
    """Return a 95% bound for a model that was fitted on X and y, as one of so many candidates."""
    return stability_bound(
        empirical_risk=np.abs(model.predict(X) - y).mean(),
        beta_hat=model.beta_hat_,
        loss_bound=1.0,
        n_rows=len(y),
        delta=0.05,
        mixing=mixing,
        n_candidates=n_candidates,
    ).value


def main():
    X, y, mixing = simulate(1_000_000, np.random.default_rng(0))
    lams = np.geomspace(0.03, 1, 9)
    models = [EntropyMixture(lam).fit(X, y) for lam in lams]
    # The bounds hold for all nine models at once, so we may keep the one with the lowest.
    bounds = [bound(model, X, y, mixing, n_candidates=len(lams)) for model in models]
    errors = [true_error(model) for model in models]
    best = np.argmin(bounds)
    print(f"The bound picks lam = {lams[best]:.2f}, with weights {models[best].weights_.round(3)}.")
    print(f"The bound is {bounds[best]:.3f}, and the true error is {errors[best]:.3f}.")

    figure, ax = plt.subplots(figsize=(7, 4), layout="constrained")
    ax.semilogx(lams, bounds, "o-", label="95% bound")
    ax.semilogx(lams, errors, "o-", label="true error")
    ax.axhline(0.5, color="grey", linestyle=":", label="any constant forecast")
    ax.set(xlabel="λ", ylabel="mean absolute error", ylim=(0, None))
    ax.set_title("A small λ fits better, and a large λ is more stable")
    ax.legend()
    figure.savefig("entropy_mixture.png")


if __name__ == "__main__":
    main()
