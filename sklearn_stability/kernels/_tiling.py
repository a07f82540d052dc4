"""Blocks and products of a kernel matrix, from a function that gives its tiles."""

from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from sklearn_stability._utils import FloatArray, Matrix

#: Entries in a tile: few enough to stay in cache, enough to hide the interpreter's overhead.
TILE = 2**16
#: Runs of rows with their kernel values, without the offset. A tile may overwrite the one before.
Tiles: TypeAlias = Iterator[tuple[slice, FloatArray]]


class Tiling:
    """K(X, Z) for fixed rows Z and any rows X."""

    #: The fewest entries that are worth a thread.
    least_task = 4 * TILE

    def __init__(self, tiles: Callable[[Matrix], Tiles]) -> None:
        self._tiles = tiles

    def tiles(self, X: Matrix) -> Tiles:
        """Yield the tiles of K(X, Z)."""
        return self._tiles(X)

    def fill(self, X: Matrix, offset: float, out: FloatArray) -> None:
        """Write K(X, Z) + offset."""
        for rows, tile in self.tiles(X):
            np.add(tile, offset, out=out[rows])

    def multiply(
        self, X: Matrix, coef: FloatArray, row_coef: FloatArray | None, out: FloatArray
    ) -> FloatArray | float:
        """Write K(X, Z) @ coef, and return K(X, Z).T @ row_coef."""
        mirrored: FloatArray | float = 0.0
        for rows, tile in self.tiles(X):
            out[rows] = tile @ coef.astype(tile.dtype, copy=False)
            if row_coef is not None:
                mirrored += tile.T @ row_coef[rows]
        return mirrored
