"""Matrix products in float32, on the calling thread.

BLAS hands even a take's small products to its threads, and on a busy machine waits many times as long
for them as the sums take. Here a row's result also depends on neither the threads nor the other rows.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from picasso.numerics.kernel import inlined, kernel
from picasso.numerics.simd import LANES, full, load, multiply_add, prefetch, spread, store

# Rows at a time: their sums fill 12 of the 16 registers of AVX2.
_ROWS = 6


class Matrix:
    """The right side of `values @ matrix`, laid out once for many products.

    Weights (taps, inputs, outputs), in place of (inputs, outputs), are those of a convolution.
    """

    __array_ufunc__ = None  # numpy then leaves `@` to this class

    def __init__(self, weights: NDArray) -> None:
        weights = np.array(weights, np.float32, order="C", ndmin=3)
        self._taps, self._inputs, self._outputs = weights.shape
        self._panels = _lay_out(weights)

    def __rmatmul__(self, values: NDArray) -> NDArray[np.float32]:
        """(T, inputs) to (T, outputs), or (inputs,) to (outputs,)."""
        return self.convolve(values[None])[0] if values.ndim == 1 else self.convolve(values)

    def convolve(self, values: NDArray, *, dilation: int = 1, stride: int = 1) -> NDArray[np.float32]:
        """(⌈T / stride⌉, outputs): the taps centred on every `stride`th row, with zeros beyond both ends."""
        if values.ndim != 2 or values.shape[1] != self._inputs or min(dilation, stride) < 1:
            raise ValueError(f"values {values.shape} do not fit weights for {self._inputs} inputs")
        count = -(-len(values) // stride)
        if reach := dilation * (self._taps // 2):
            rows = np.zeros((len(values) + 2 * reach, self._inputs), np.float32)
            rows[reach:-reach] = values
        else:
            rows = np.ascontiguousarray(values, np.float32)
        sums = _multiply(rows, self._panels, count, dilation, stride)
        return np.ascontiguousarray(sums[:count, : self._outputs])


@kernel
def _lay_out(weights: NDArray) -> NDArray:
    """(⌈outputs / 16⌉, taps, inputs, 16), so that a product reads its weights in order."""
    taps, inputs, outputs = weights.shape
    panels = np.empty((-(-outputs // LANES), taps, inputs, LANES), np.float32)
    for panel in range(len(panels)):
        first = panel * LANES
        for tap in range(taps):
            for i in range(inputs):
                if first + LANES <= outputs:
                    store(panels, (panel, tap, i, 0), load(weights, (tap, i, first)))
                else:
                    store(panels, (panel, tap, i, 0), full(0.0))
                    for lane in range(outputs - first):
                        panels[panel, tap, i, lane] = weights[tap, i, first + lane]
    return panels


@kernel
def _multiply(rows: NDArray, panels: NDArray, count: int, dilation: int, stride: int) -> NDArray:
    """The first `count` rows of the result hold the sums. It is padded to whole blocks."""
    sums = np.empty((-(-count // _ROWS) * _ROWS, len(panels) * LANES), np.float32)
    last = (count - 1) * stride
    for panel in range(len(panels)):
        # All the networks' weights do not fit the cache, and a take has too few rows to hide the wait.
        coming = min(panel + 1, len(panels) - 1)
        for t in range(0, count, _ROWS):
            a = b = c = d = e = f = full(0.0)
            for tap in range(panels.shape[1]):
                first, end = t * stride + tap * dilation, last + tap * dilation
                for i in range(panels.shape[2]):
                    weights = load(panels, (panel, tap, i, 0))
                    prefetch(panels, (coming, tap, i, 0))
                    a = _step(a, weights, rows, first, end, i)
                    b = _step(b, weights, rows, first + stride, end, i)
                    c = _step(c, weights, rows, first + 2 * stride, end, i)
                    d = _step(d, weights, rows, first + 3 * stride, end, i)
                    e = _step(e, weights, rows, first + 4 * stride, end, i)
                    f = _step(f, weights, rows, first + 5 * stride, end, i)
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
