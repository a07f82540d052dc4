"""Warnings about an argument: one for each call from outside, pointing at the caller's line."""

import inspect
import warnings
from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def warn_of_argument(name: str, message: str, category: type[Warning]) -> None:
    """Warn once, if the function that the user called, or its estimator, was given `name`.

    Searches, scorers and joblib's workers check the same value again and again. They stay silent,
    because the call that was handed the value has already warned.
    """
    frame, depth, entry, entry_depth = inspect.currentframe(), 1, None, 0
    while frame is not None:
        if Path(frame.f_code.co_filename).is_relative_to(_PACKAGE):
            entry, entry_depth = frame, depth
        frame, depth = frame.f_back, depth + 1
    if entry is None:
        return
    # A mark among the call's own variables lasts exactly as long as the call, in any thread.
    variables, mark = entry.f_locals, f"warned of {name}"
    if mark not in variables and (name in variables or hasattr(variables.get("self"), name)):
        variables[mark] = True
        warnings.warn(message, category, stacklevel=entry_depth + 1)
