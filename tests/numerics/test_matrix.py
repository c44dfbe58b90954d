import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from picasso.numerics.matrix import Matrix

sizes = st.integers(1, 40)


def numbers(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


@given(st.integers(0, 20), sizes, sizes)
def test_a_product_is_numpys(rows, inputs, outputs):
    left, right = numbers(rows, inputs), numbers(outputs, inputs).T
    assert_allclose(left @ Matrix(right), left.astype(float) @ right, atol=1e-4)


def test_a_rows_result_does_not_depend_on_the_other_rows():
    left, right = numbers(20, 300), Matrix(numbers(300, 50))
    assert_array_equal(left @ right, [row @ right for row in left])


def test_shapes_that_do_not_fit_are_refused():
    with pytest.raises(ValueError, match="4 inputs"):
        numbers(2, 3) @ Matrix(numbers(4, 5))
