"""What every theorem returns."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sklearn_stability._compat import stored
from sklearn_stability._utils import freeze
from sklearn_stability.exceptions import CertificateError


@stored
@dataclass(frozen=True)
class Bound:
    """An upper bound on a risk. ``float(bound)`` is its value.

    Attributes
    ----------
    empirical_risk : float
        The measured loss that the theorem starts from.
    terms : mapping of str to float
        The amounts that the theorem adds to the measured loss.
    parameters : mapping
        The theorem's inputs, and the gaps, lags and bets that it chose.

    See Also
    --------
    Certificate : A bound on a model's expected loss that holds with probability at least 1 − δ.
    stability_bound : Bound the risk of any uniformly stable algorithm that is symmetric in its
        rows.
    """

    empirical_risk: float
    terms: Mapping[str, float]
    parameters: Mapping[str, Any] = field(repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "terms", freeze(self.terms))
        object.__setattr__(self, "parameters", freeze(self.parameters))
        if math.isnan(self.value):
            raise CertificateError(
                f"The bound left the range of float64 (its terms are {dict(self.terms)}). "
                "Rescale the target and the features, or use a less extreme lam."
            )

    @property
    def slack(self) -> float:
        """The sum of the terms."""
        return sum(self.terms.values())

    @property
    def value(self) -> float:
        """The bound."""
        return float(self.empirical_risk + self.slack)

    def __float__(self) -> float:
        return self.value

    def with_parameters(self, **parameters: Any) -> "Bound":
        """Return a copy of the bound with further entries in `parameters`.

        Parameters
        ----------
        **parameters : dict
            The entries to add, by name.
        """
        return Bound(self.empirical_risk, self.terms, parameters | dict(self.parameters))
