"""With pandas output, scikit-learn joins branches by their index, which can mix rows."""

from collections.abc import Iterator
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion

from sklearn_stability.certificate import DECLARED, FROM_DATA, Assumption
from sklearn_stability.certification._wrappers._contents import fitted_parts, name_of
from sklearn_stability.certification._wrappers._row_probe import depends_on_index, drops_index

_KEEPS_INDEX = Assumption(
    "joined_rows",
    DECLARED,
    "Branches that are joined as pandas tables keep the index of their input.",
    proviso="joined branches keep their rows' index, if there is one",
)


def join_assumptions(steps: list[Any], core: Any) -> Iterator[Assumption]:
    """Yield an assumption if the steps before a model hold a union or a `ColumnTransformer`."""
    joins = [
        part
        for part, _ in fitted_parts(steps)
        if isinstance(part, ColumnTransformer | FeatureUnion)
    ]
    # One branch that rejects made-up rows stops the whole, so each is also tried on its own.
    got_a_table = hasattr(core, "feature_names_in_")
    broken = [
        join for join in joins if depends_on_index(join) or (got_a_table and _loses_index(join))
    ]
    if broken:
        yield Assumption(
            "joined_rows",
            FROM_DATA,
            f"The output of a {name_of(broken[0])} changes with the index of its rows. If a branch "
            "drops the index, features from different rows are joined.",
            "Make every branch keep the index, as in pd.DataFrame(values, index=X.index), or call "
            "set_output(transform='default') on the pipeline.",
        )
    elif joins:
        yield _KEEPS_INDEX


def _loses_index(join: Any) -> bool:
    branches = getattr(join, "transformers_", None) or getattr(join, "transformer_list", ())
    used = [branch[1] for branch in branches if branch[1] != "drop"]
    return len(used) > 1 and any(map(drops_index, used))
