"""What a certificate must check and say when several rows share a time."""

import warnings

from sklearn_stability.certificate import Assumption
from sklearn_stability.exceptions import CertificateError, CertificateWarning
from sklearn_stability.mixing import DerivedMixing, Mixing, PanelMixing, split_panel
from sklearn_stability.timeseries import Clock


def check_panel(mixing: Mixing, clock: Clock | None) -> None:
    """Refuse a panel's rate if the series cannot be told apart. Warn if a rate counts rows."""
    n_series, has_ids = split_panel(mixing)[1], clock is not None and clock.ids is not None
    if n_series > 1 and not has_ids and (clock is not None or _is_ragged(mixing)):
        raise CertificateError(
            f"mixing is for {n_series:,} series, but the model was fitted on rows that do not say "
            "which series they are from. Give X a pandas index of id and time, or fit a "
            "CertifiedRegressor or CertifiedClassifier with groups=rows.groups, where rows is the "
            "result of make_lagged. For a single series, use mixing.windowed(lags, horizon)."
        )
    if clock is not None and has_ids and n_series == 1:
        warnings.warn(
            f"The rows are {clock.n_series:,} series, and {mixing!r} counts rows, not time steps. "
            "To declare the rate in time steps, use rows.rate(mixing) on the result of "
            "make_lagged, or mixing.windowed(lags, horizon), or a duration.",
            CertificateWarning,
            stacklevel=4,
        )


def with_shared_times(assumptions: tuple[Assumption, ...], mixing: Mixing) -> list[Assumption]:
    """Drop the reminder that the rate counts rows, if it counts the time steps of a panel."""
    counts_rows = split_panel(mixing)[1] == 1
    return [item for item in assumptions if counts_rows or item.name != "shared_times"]


def _is_ragged(mixing: object) -> bool:
    if isinstance(mixing, PanelMixing):
        return mixing.ragged
    return isinstance(mixing, DerivedMixing) and _is_ragged(mixing.base)
