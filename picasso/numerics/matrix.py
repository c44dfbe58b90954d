"""Matrix products in float32, on the calling thread.

BLAS hands even a take's small products to its threads, and on a busy machine waits many times as long
for them as the sums take. Here a row's result also depends on neither the threads nor the other rows.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from picasso.numerics.kernel import inlined, kernel
from picasso.numerics.simd import LANES, full, load, multiply_add, spread, store

# Rows at a time: their sums fill 12 of the 16 registers of AVX2.
_ROWS = 6


class Matrix:
    """The right side of `values @ matrix`, laid out once for many products."""

    __array_ufunc__ = None  # numpy then leaves `@` to this class

    def __init__(self, weights: NDArray) -> None:
        self._inputs, self._outputs = weights.shape
        self._panels = _lay_out(np.array(weights, np.float32, order="C"))

    def __rmatmul__(self, values: NDArray) -> NDArray[np.float32]:
        """(T, inputs) to (T, outputs), or (inputs,) to (outputs,)."""
        if values.ndim == 1:
            return self.__rmatmul__(values[None])[0]
        if values.ndim != 2 or values.shape[1] != self._inputs:
            raise ValueError(f"values {values.shape} do not fit weights for {self._inputs} inputs")
        sums = _multiply(np.ascontiguousarray(values, np.float32), self._panels)
        return np.ascontiguousarray(sums[: len(values), : self._outputs])


@kernel
def _lay_out(weights: NDArray) -> NDArray:
    """(⌈outputs / 16⌉, inputs, 16), so that a product reads its weights in order."""
    inputs, outputs = weights.shape
    panels = np.empty((-(-outputs // LANES), inputs, LANES), np.float32)
    for panel in range(len(panels)):
        first = panel * LANES
        for i in range(inputs):
            if first + LANES <= outputs:
                store(panels, (panel, i, 0), load(weights, (i, first)))
            else:
                store(panels, (panel, i, 0), full(0.0))
                for lane in range(outputs - first):
                    panels[panel, i, lane] = weights[i, first + lane]
    return panels


@kernel
def _multiply(rows: NDArray, panels: NDArray) -> NDArray:
    """The products, padded to whole blocks of rows and of columns."""
    sums = np.empty((-(-len(rows) // _ROWS) * _ROWS, len(panels) * LANES), np.float32)
    last = len(rows) - 1
    for panel in range(len(panels)):
        for t in range(0, len(rows), _ROWS):
            a = b = c = d = e = f = full(0.0)
            for i in range(panels.shape[1]):
                weights = load(panels, (panel, i, 0))
                a = _step(a, weights, rows, t, last, i)
                b = _step(b, weights, rows, t + 1, last, i)
                c = _step(c, weights, rows, t + 2, last, i)
                d = _step(d, weights, rows, t + 3, last, i)
                e = _step(e, weights, rows, t + 4, last, i)
                f = _step(f, weights, rows, t + 5, last, i)
            column = panel * LANES
            store(sums, (t, column), a)
            store(sums, (t + 1, column), b)
            store(sums, (t + 2, column), c)
            store(sums, (t + 3, column), d)
            store(sums, (t + 4, column), e)
            store(sums, (t + 5, column), f)
    return sums


@inlined
def _step(sums: Any, weights: Any, rows: NDArray, row: int, end: int, i: int) -> Any:
    """A block that runs past the row `end` reads that row again."""
    return multiply_add(spread(rows, (row if row < end else end, i)), weights, sums)
