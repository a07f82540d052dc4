"""What a certificate must check and say when several rows share a time."""

import warnings
from collections.abc import Iterator

from sklearn_stability.certificate import DECLARED, Assumption
from sklearn_stability.certification._pooling import ALIKE, pool_assumptions
from sklearn_stability.exceptions import CertificateError, CertificateWarning
from sklearn_stability.mixing import DerivedMixing, Mixing, PanelMixing, is_windowed, split_panel
from sklearn_stability.timeseries import Clock


def check_panel(asked: Mixing, counted: Mixing, clock: Clock | None) -> None:
    """Refuse a panel's rate if the series cannot be told apart, and warn of likely mistakes.

    `counted` is the rate that the user `asked` for, as it was put on the clock.
    """
    n_asked, n_series = split_panel(asked)[1], split_panel(counted)[1]
    has_ids = clock is not None and clock.ids is not None
    if n_series > 1 and not has_ids and (clock is not None or _is_ragged(counted)):
        raise CertificateError(
            f"mixing is for {n_series:,} series, but the rows that the model was fitted on do not "
            "show several series at once. Give X and y a pandas index of id and time, or fit a "
            "CertifiedRegressor or CertifiedClassifier with groups=rows.groups, where rows is the "
            "result of make_lagged. If a step before the model drops the index, call "
            "set_output(transform='pandas') on the pipeline. "
            "A search hands groups on to its model only through metadata "
            "routing. If the model was fitted on one series, or on series that never share a time, "
            "declare a rate that counts rows."
        )
    doubt = ""
    if n_asked > n_series:
        doubt = (
            f"mixing is for {n_asked:,} series, but the model was fitted on {n_series:,} of them. "
            "The bound says nothing of the others."
        )
    elif n_series > n_asked and (n_asked > 1 or not _shares_times(clock)):
        doubt = (
            f"mixing is for {n_asked:,} series, but the ids in the rows' index or groups make "
            f"{n_series:,}, and the bound weights these alike. If a level of the index is a label "
            "and not the id of a series, remove it with droplevel."
        )
    elif n_series == 1 and (has_ids or (is_windowed(counted) and _shares_times(clock))):
        doubt = (
            f"The rows seem to be several series, and {counted!r} counts rows, not time steps. To "
            "count time steps, take the rate from rows.rate(mixing), where rows is the result of "
            "make_lagged, or declare it with a duration."
        )
    if doubt:
        warnings.warn(doubt, CertificateWarning, stacklevel=4)


def _shares_times(clock: Clock | None) -> bool:
    return clock is not None and clock.shares_times


def with_shared_times(
    assumptions: tuple[Assumption, ...], mixing: Mixing, clock: Clock | None
) -> list[Assumption]:
    """Say what pooling several series rests on, unless the rate counts their time steps."""
    if split_panel(mixing)[1] > 1:
        return [item for item in assumptions if item.name != "shared_times"]
    has_ids = clock is not None and clock.ids is not None
    is_pooled = has_ids or any(item.name == "shared_times" for item in assumptions)
    return [*assumptions, *pool_assumptions(clock)] if is_pooled else list(assumptions)


def layout_assumptions(mixing: Mixing, clock: Clock | None) -> Iterator[Assumption]:
    """Say which series the rows are taken to be. Not even distinct times prove that it is one."""
    n_series = split_panel(mixing)[1]
    clause = f"the rows are one series, or pool several that have {ALIKE}"
    if clock is not None:
        if n_series > 1:
            clause = f"the rows hold just {n_series:,} series, with no id that stands for several"
        elif clock.ids is not None or _shares_times(clock):
            return  # `with_shared_times` speaks of these
    elif n_series > 1:
        clause = (
            f"the rows were sorted by time, not by series, with all {n_series:,} series in the "
            "same order at every step (unchecked, as no times or ids reached the model)"
        )
    elif is_windowed(mixing) or mixing.period > 1:
        clause = (
            "the rows are a single series (unchecked: no times or ids reached the model, so the "
            "rate counts rows, not time steps)"
        )
    yield Assumption("layout", DECLARED, f"{clause.capitalize()}.", proviso=clause)


def _is_ragged(mixing: object) -> bool:
    if isinstance(mixing, PanelMixing):
        return mixing.ragged
    return isinstance(mixing, DerivedMixing) and _is_ragged(mixing.base)
