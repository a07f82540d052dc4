"""Threads for elementwise work, which NumPy runs on one core.

They stand in for BLAS's own threads: there are as many as BLAS may use, and BLAS is held to one
thread meanwhile. So `OMP_NUM_THREADS`, threadpoolctl and joblib's workers limit both.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


class _Share(threading.local):
    """What the current thread may use, inside `serial_blas`."""

    threads: int | None = None
    pool: ThreadPoolExecutor | None = None


_share = _Share()
_lock = threading.Lock()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def _blas_threads() -> list[int]:
    return [library.num_threads or 1 for library in _blas().lib_controllers] or [1]


def thread_count() -> int:
    """Return the number of cores that the calling thread may use."""
    return _share.threads or min(_blas_threads())


@contextmanager
def serial_blas(threads: int | None = None) -> Iterator[None]:
    """Hold BLAS to one thread, and leave `threads` (default: all it had) to `map_threads`."""
    if threads is None and _share.threads is not None:
        yield
        return
    before = _share.threads, _share.pool
    with ExitStack() as stack:
        with _lock:
            threads = threads or thread_count()
            # The limit may be global to the process. A thread that finds it in force leaves it
            # alone, or it might later "restore" one thread for good.
            if max(_blas_threads()) > 1:
                stack.enter_context(_blas().limit(limits=1))
        # The pool starts its threads on first use, and none outlives this block.
        pool = ThreadPoolExecutor(threads) if threads > 1 else None
        _share.threads, _share.pool = threads, pool
        try:
            yield
        finally:
            _share.threads, _share.pool = before
            if pool is not None:
                pool.shutdown(cancel_futures=True)


def on_one_core(function: Callable[..., Result], *arguments: Any) -> Result:
    """Call `function` without letting it start threads."""
    with serial_blas(threads=1):
        return function(*arguments)


def map_threads(
    function: Callable[[Item], Result], items: Sequence[Item], *, threaded: bool = True
) -> Iterator[Result]:
    """Yield `function(item)` in order, so that sums do not depend on the number of threads."""
    if len(items) < 2 or not threaded:
        yield from map(function, items)
        return
    with serial_blas():
        pool, threads = _share.pool, thread_count()
        if pool is None:
            yield from map(function, items)
            return
        # A short queue bounds the memory of waiting results, and the wait after Ctrl-C.
        queue: deque[Future[Result]] = deque()
        for item in items:
            queue.append(pool.submit(on_one_core, function, item))
            if len(queue) > 2 * threads:
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()


def spans(stop: int, size: int, start: int = 0) -> list[slice]:
    """Cut `range(start, stop)` into slices of at most `size`."""
    size = max(size, 1)
    return [slice(low, min(low + size, stop)) for low in range(start, stop, size)]
