"""Threads for elementwise work, which NumPy runs on one core.

They stand in for BLAS's own threads: there are as many as BLAS may use, and BLAS is held to one
thread meanwhile. So `OMP_NUM_THREADS`, threadpoolctl and joblib's workers limit both.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


class _Hold:
    """The BLAS limit is global to the process, so overlapping holders share one."""

    lock = threading.Lock()
    holders = 0
    limiter: Any = None


class _Share(threading.local):
    #: How many threads the current one may keep busy, while it holds BLAS.
    threads: int | None = None
    pool: ThreadPoolExecutor | None = None


_share = _Share()


def thread_count() -> int:
    """Return the number of cores that the calling thread may use."""
    if _share.threads is not None:
        return _share.threads
    return int(min((library.num_threads for library in _blas().lib_controllers), default=1))


@contextmanager
def serial_blas(threads: int | None = None) -> Iterator[None]:
    """Hold BLAS to one thread, and leave `threads` (default: all it had) to `map_threads`."""
    before = _share.threads, _share.pool
    if threads is None and _share.threads is not None:
        yield
        return
    with _Hold.lock:
        threads = threads or thread_count()
        if _Hold.holders == 0:
            _Hold.limiter = _blas().limit(limits=1)
        _Hold.holders += 1
    # The pool starts its threads on first use, and none outlives this block.
    pool = ThreadPoolExecutor(threads, initializer=_take_one_core) if threads > 1 else None
    _share.threads, _share.pool = threads, pool
    try:
        yield
    finally:
        _share.threads, _share.pool = before
        if pool is not None:
            pool.shutdown(cancel_futures=True)
        with _Hold.lock:
            _Hold.holders -= 1
            if _Hold.holders == 0:
                _Hold.limiter.restore_original_limits()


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
            queue.append(pool.submit(function, item))
            if len(queue) > 2 * threads:
                yield queue.popleft().result()
        while queue:
            yield queue.popleft().result()


def _take_one_core() -> None:
    _share.threads = 1


def spans(stop: int, size: int, start: int = 0) -> list[slice]:
    """Cut `range(start, stop)` into slices of at most `size`."""
    size = max(size, 1)
    return [slice(low, min(low + size, stop)) for low in range(start, stop, size)]
