"""The compiled matrix products, against NumPy's, at shapes that end within tiles and blocks."""

import numpy as np
import pytest

from predbench_selectors import products

pytestmark = pytest.mark.parametrize(("p", "n"), [(1, 1), (2, 7), (3, 512), (4, 513), (11, 1300)])


def test_column_sums(p, n):
    rng = np.random.default_rng(0)
    columns = rng.standard_normal((p, n))
    weights, values = rng.random((2, n))
    matrix, vector = products.column_sums(columns, weights, values)
    np.testing.assert_allclose(matrix, columns @ np.diag(weights) @ columns.T, atol=1e-11)
    np.testing.assert_allclose(vector, columns @ values, atol=1e-11)


def test_row_forms(p, n):
    rng = np.random.default_rng(0)
    columns = rng.standard_normal((p, n))
    m = rng.standard_normal(p)
    S = rng.standard_normal((p, p))
    linear, forms = np.zeros((2, n))
    products.row_forms(columns, m, S, linear, forms)
    np.testing.assert_allclose(linear, m @ columns, atol=1e-12)
    np.testing.assert_allclose(forms, [x @ S @ x for x in columns.T], atol=1e-12)


def test_counted_grams(p, n):
    rng = np.random.default_rng(0)
    columns = rng.standard_normal((p, n))
    counts = rng.poisson(1, (5, n)).astype(np.uint8)
    resamples = [columns.repeat(each, axis=1) for each in counts]
    expected = [(each @ each.T)[np.tril_indices(p)] for each in resamples]
    np.testing.assert_allclose(products.counted_grams(columns, counts), expected, atol=1e-11)
