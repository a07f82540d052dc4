"""Tasks through joblib, on any back end."""

import multiprocessing
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from sklearn_stability._utils._progress import progress_bar
from sklearn_stability._utils._threads import on_one_core, serial_blas

Result = TypeVar("Result")


def run_parallel(
    function: Callable[..., Result],
    argument_tuples: Iterable[tuple[Any, ...]],
    *,
    n_jobs: int | None,
    verbose: bool = False,
    description: str = "",
) -> list[Result]:
    """Call `function` on each tuple of arguments, without oversubscribing the cores.

    The results are in order. `n_jobs=None` means one, unless `joblib.parallel_config` says
    otherwise; its back end is used too. `verbose` shows a bar labelled `description`.

    Examples
    --------
    >>> run_parallel(pow, [(2, 3), (3, 2)], n_jobs=1)
    [8, 9]
    """
    tasks = list(argument_tuples)
    results = []
    with progress_bar(description, total=len(tasks), verbose=verbose) as bar:
        for result in iterate_parallel(function, tasks, n_jobs):
            results.append(result)
            bar.update()
    return results


def iterate_parallel(
    function: Callable[..., Result], tasks: list[tuple[Any, ...]], n_jobs: int | None
) -> Iterator[Result]:
    """Yield the results of `run_parallel` in order, as they arrive."""
    backend, configured = get_active_backend()
    default = backend.default_n_jobs if configured is None else configured
    if effective_n_jobs(default if n_jobs is None else n_jobs) == 1:
        yield from (function(*task) for task in tasks)
        return
    start_method = multiprocessing.get_start_method(allow_none=True)
    parallel = Parallel(
        n_jobs=n_jobs, return_as="generator" if backend.supports_return_generator else "list"
    )
    if start_method is None:  # joblib has just fixed it, though that choice is the user's
        multiprocessing.set_start_method(None, force=True)
    # loky shares the cores out among its workers. Threads and Dask workers all see every core.
    if backend.supports_inner_max_num_threads:
        yield from parallel(delayed(function)(*task) for task in tasks)
    else:
        with serial_blas():
            yield from parallel(delayed(on_one_core)(function, *task) for task in tasks)
