"""The thin SVD of a design, accurate also when its columns differ greatly in size.

X = U diag(√d) V' and z = U'y. A matrix with an entry for each row of data, such as U, is stored
transposed, so that loops over the rows run along memory.
"""

import sys
from functools import cache, lru_cache
from types import ModuleType
from typing import NamedTuple

import numpy as np
from numpy import ndarray

import predbench

EPS = sys.float_info.epsilon
WELL_CONDITIONED = 1e-4  # d_min/d_max above which the Gram matrix loses no digit that matters
RANK_MARGIN = 8  # singular values within this many rounding errors of 0 are 0
NOISE_MARGIN = 30  # and so are residuals within this many


@cache
def _lapack() -> ModuleType:
    with predbench.untimed():
        from scipy.linalg import lapack
    return lapack


class _Factors(NamedTuple):
    d: ndarray
    root: ndarray
    V: ndarray
    U: ndarray | None  # left for later, where it is not needed for the others
    rounding: float  # the relative error to expect in U


class Spectrum:
    """The decomposition of a regression.

    Attributes:
        d: The positive eigenvalues of X'X, rising.
        root: Their square roots.
        V: Their eigenvectors, as columns, each in one piece of memory.
        z: U'y.
        rank: How many there are.
        coordinates: Of the least-squares fit, along V.
        noise: The relative size below which a residual is only rounding.
    """

    def __init__(self, X: ndarray, y: ndarray) -> None:
        self.X = X
        self.y = y
        self.d, self.root, self.V, self._U, rounding = _factors(X)
        self.rank = len(self.d)
        self.noise = NOISE_MARGIN * rounding
        if self._U is None:
            self.z = y.dot(X).dot(self.V) / self.root
        else:
            self.z = self._U.dot(y)
        self.coordinates = self.z / self.root

    @predbench.shared_property
    def U(self) -> ndarray:
        """Transposed."""
        if self._U is None:
            return (self.V / self.root).T.dot(self.X.T)
        return self._U

    @property
    def least_squares(self) -> ndarray:
        """The coefficients of least norm."""
        return self.V.dot(self.coordinates)

    def residuals(self) -> ndarray:
        """Of least squares; exactly 0 where they would be nothing but rounding."""
        return self._residuals.copy()

    @predbench.shared_property
    def _residuals(self) -> ndarray:
        e = self.y - self.z.dot(self.U)
        if self.rank == len(e) or e.dot(e) <= self.noise**2 * self.z.dot(self.z):
            e[:] = 0
        # At large α, a loss's slope rests on U'e = 0, more closely than U is orthonormal.
        return e - self.U.dot(e).dot(self.U)

    @property
    def span(self) -> tuple[float, float]:
        """The α between which the posterior moves from the prior to least squares."""
        if not self.rank:
            return 1.0, 1.0
        return 1 / self.d.item(-1), 1 / self.d.item(0)


def triangular_factor(tall: ndarray) -> ndarray:
    """R with R'R = X'X, for an X with at least as many rows as columns."""
    packed, *_ = _lapack().dgeqrf(tall)
    return packed[: tall.shape[1]] * _upper(tall.shape[1])


@lru_cache(maxsize=4)
def _upper(size: int) -> ndarray:
    return np.tri(size, dtype=bool).T


def _factors(X: ndarray) -> _Factors:
    """From the smaller Gram matrix, unless the design is too ill-conditioned for that."""
    if X.shape[0] < X.shape[1]:
        if of_rows := _of_gram_matrix(X.dot(X.T)):
            U = np.ascontiguousarray(of_rows.V.T)
            V = (U @ X).T / of_rows.root
            return _Factors(of_rows.d, of_rows.root, V, U, EPS / WELL_CONDITIONED)
        return _by_svd(X)
    gram = X.T.dot(X)
    return _of_gram_matrix(gram) or _by_correlations(X, gram) or _by_svd(X)


def _of_gram_matrix(gram: ndarray) -> _Factors | None:
    d, vectors, failed = _lapack().dsyevd(gram)
    smallest = d.item(0)
    largest = d.item(-1)
    if failed or not smallest > WELL_CONDITIONED * largest:
        return None
    return _Factors(d, np.sqrt(d), vectors, None, EPS * largest / smallest)


def _by_correlations(X: ndarray, gram: ndarray) -> _Factors | None:
    """For a design that would be well conditioned if its columns had equal lengths."""
    lengths = np.sqrt(gram.diagonal())[:, None]
    equal = _of_gram_matrix(gram / lengths / lengths.T) if lengths.all() else None
    if equal is None:
        return None
    root, V, rotation = _jacobi(equal.V * equal.root * lengths)
    to_U = rotation.dot((equal.V / equal.root / lengths).T)
    return _Factors(root**2, root, V, to_U.dot(X.T), equal.rounding)


def _by_svd(X: ndarray) -> _Factors:
    """For any design. Its rank is decided on columns of equal length."""
    lengths = np.sqrt(np.einsum("ij,ij->j", X, X))
    empty = lengths == 0
    lengths[empty] = 1
    equal = np.divide(X.T, lengths[:, None], order="C").T  # NumPy is slow along short rows
    Q, sizes, Wt = np.linalg.svd(equal, full_matrices=False)
    rank = int(np.sum(sizes > RANK_MARGIN * EPS * np.sqrt(X.size) * sizes[0]))
    Qt = Q[:, :rank].T
    if not rank:
        none = np.empty(0)
        return _Factors(none, none, np.empty((X.shape[1], 0)), Qt, EPS)
    core = (sizes[:rank, None] * Wt[:rank] * lengths).T
    core[empty] = 0
    root, V, rotation = _jacobi(core)
    return _Factors(root**2, root, V, rotation @ Qt, EPS * sizes[0] / sizes[rank - 1])


def _jacobi(core: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """For X = Q core' with orthonormal Q: √d, V, and the rotation that turns Q' into U'.

    Jacobi's SVD keeps small d accurate, however much the rows of `core` differ in size.
    """
    scaled_root, V, rotation, work, _, failed = _lapack().dgejsv(core, joba=2, jobr=0, jobp=0)
    if failed:
        raise np.linalg.LinAlgError("the design's SVD did not converge")
    root = scaled_root[::-1] * (work[0] / work[1])
    return root, np.array(V[:, ::-1], order="F"), np.ascontiguousarray(rotation.T[::-1])
