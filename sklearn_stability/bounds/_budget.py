"""How δ is spent on selection, the horizon and dependence, for every theorem alike."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sklearn_stability._utils import (
    FloatArray,
    IntArray,
    brief,
    check_count,
    check_delta,
    check_horizon,
    check_number,
)
from sklearn_stability.bounds._grids import lag_grid
from sklearn_stability.bounds._result import Bound
from sklearn_stability.mixing import Mixing, check_mixing, split_panel


@dataclass
class Budget:
    """The part of δ that is still unspent, and a record of where the rest went."""

    delta: float
    mixing: Mixing
    cap: float
    terms: dict[str, float] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def open(
        cls, delta: float, mixing: Mixing, cap: float, horizon: int | None, n_candidates: int
    ) -> "Budget":
        """Check the shared arguments, and set aside δ for model selection and the horizon."""
        n_candidates = check_count(n_candidates, "n_candidates")
        share = check_delta(delta) / n_candidates
        if share < 1e-305:
            raise ValueError(
                f"delta={delta:g} over n_candidates={brief(n_candidates)} is too small for "
                "float64. Use a larger delta, or fewer candidates."
            )
        cap = check_number(cap, "cap", at_least=0, allow_infinite=True)
        budget = cls(share, check_mixing(mixing), cap)
        budget.parameters.update(
            cap=cap, n_candidates=n_candidates, delta_per_candidate=share, horizon=horizon
        )
        if horizon is not None:
            horizon = check_horizon(horizon)
            if horizon % mixing.period:
                if (n_series := split_panel(mixing)[1]) > 1:
                    raise ValueError(
                        f"A window must hold all {n_series:,} series for whole periods, so a "
                        f"multiple of {mixing.period:,} rows, got {horizon:,}. Use "
                        f"{horizon + -horizon % mixing.period:,}, or give a duration."
                    )
                raise ValueError(
                    f"With a period of {mixing.period:,} steps, window must be a whole number of "
                    f"periods, got {horizon:,} rows. Use {horizon + -horizon % mixing.period:,}."
                )
            lags = lag_grid(horizon)
            weights = np.diff(lags, append=horizon + 1) / horizon
            budget._charge("horizon", min(float(budget._coefficients(lags) @ weights), 1.0))
        return budget

    def choose_lag(self, n_rows: Callable[[IntArray], FloatArray], last: int, price: float) -> int:
        """Pick the lag q from row counts and the rate alone, so that it costs nothing in δ.

        It minimises ``q * price / n_rows(q)`` plus the dependence term over the cap.
        """
        lags = lag_grid(last)
        dependence = self._cost(self._coefficients(lags))
        score = lags * price / n_rows(lags) + dependence
        # A lag whose dependence term alone reaches the cap is sure to give a vacuous bound.
        if dependence.min() < 1:
            score[dependence >= 1] = np.inf
        return int(lags[np.argmin(score)])

    def charge_dependence(self, lag: int) -> None:
        """Add the term that links losses conditional on the past at `lag` to the long-run risk."""
        self.parameters["lag"] = check_count(lag, "lag")
        self._charge("dependence", float(self._coefficients(np.array([lag]))[0]))

    def close(self, empirical_risk: float, terms: dict[str, float], **parameters: Any) -> Bound:
        """Return the theorem's own terms and parameters, together with those added here."""
        spent = self.parameters | {"delta_theorem": self.delta}
        return Bound(float(empirical_risk), terms | self.terms, parameters | spent)

    def _coefficients(self, lags: IntArray) -> FloatArray:
        return self.mixing.phi(lags) if self.mixing.is_phi_mixing else self.mixing.beta(lags)

    def _cost(self, coefficients: FloatArray) -> FloatArray:
        """Bound the total variation: by φ always, or by β/δ′ except with probability δ′."""
        if self.mixing.is_phi_mixing:
            return coefficients
        return np.minimum(coefficients / (self.delta / 2), 1.0)

    def _charge(self, name: str, coefficient: float) -> None:
        cost = float(self._cost(np.array(coefficient)))
        share = 0.0 if self.mixing.is_phi_mixing or coefficient == 0 else self.delta / 2
        self.delta -= share
        self.terms[name] = self.cap * cost if cost else 0.0
        self.parameters.update({f"{name}_coefficient": coefficient, f"delta_{name}": share})
