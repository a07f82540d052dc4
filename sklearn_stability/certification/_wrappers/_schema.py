"""A table's column types and categories are inferred from all its rows, the tested ones too."""

from collections.abc import Iterator
from typing import Any

from sklearn.compose import ColumnTransformer, make_column_selector

from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._wrappers._contents import fitted_parts

_FIXED = Assumption(
    "schema",
    DECLARED,
    "No step relies on a column type or a list of categories that was inferred from these rows.",
    proviso="no step relies on a column type or a list of categories (such as their codes) that "
    "was inferred from these rows",
)
_PICKS_INTEGERS = Assumption(
    "schema",
    FROM_DATA,
    "A make_column_selector tells integer columns from floats. A column is read as integers only "
    "if no row is blank or has a fraction, so the tested rows have helped to choose the features.",
    "List the columns, or select them by pattern or with dtype_include='number'.",
)


def schema_assumptions(fitted: Any, has_custom_code: bool) -> Iterator[Assumption]:
    """Yield an assumption if some part of a model may read the types of the columns."""
    selectors = [
        columns
        for part, _ in fitted_parts(fitted)
        if isinstance(part, ColumnTransformer)
        for *_, columns in part.transformers
        if isinstance(columns, make_column_selector)
        and not (columns.dtype_include is None and columns.dtype_exclude is None)
    ]
    if any(map(_tells_integers_from_floats, selectors)):
        yield _PICKS_INTEGERS
    elif selectors or has_custom_code:
        yield _FIXED


def _tells_integers_from_floats(selector: Any) -> bool:
    import pandas as pd  # the selector takes no other table

    table = pd.DataFrame({"whole": [1], "fraction": [0.5]})
    chosen = table.select_dtypes(selector.dtype_include, selector.dtype_exclude)
    return len(chosen.columns) == 1
