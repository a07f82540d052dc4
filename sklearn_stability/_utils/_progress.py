"""One progress bar for every long loop."""

import threading
from typing import NoReturn

from tqdm import tqdm


def progress_bar(
    description: str, *, total: int | None = None, verbose: bool = False
) -> "tqdm[NoReturn]":
    """Return a bar on stderr, silent unless `verbose`. Use it in `with` and call `update()`."""
    return _Bar(desc=description, total=total, disable=not verbose)


class _Bar(tqdm):  # type: ignore[type-arg]
    # tqdm would otherwise start a watchdog thread that outlives the fit, even for a silent bar.
    monitor_interval = 0


# tqdm's own lock is a multiprocessing one, and making it fixes the start method for good.
_Bar.set_lock(threading.RLock())
