"""Shuffles, and the counts of bootstrap resamples."""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray

from ..compiling import compiled

STACK = 1 << 19  # counts that are held at once, so that they stay in the processor's cache
LEAST_STACK = 12  # resamples; with fewer, a product with the counts waits for memory


@compiled
def shuffled_order(uniforms: ndarray) -> ndarray:
    """A random permutation, by Fisher and Yates's method."""
    order = np.empty(len(uniforms), np.int64)
    for i in range(len(uniforms)):
        k = np.uint64(uniforms[i] * (i + 1))
        order[i] = order[k]
        order[k] = i
    return order


def resample_counts(n: int, resamples: int, rng: np.random.Generator) -> Iterator[ndarray]:
    """How often each of n rows is drawn: a row for each resample, and a stack of them at a time."""
    step = max(LEAST_STACK, STACK // n)
    for start in range(0, resamples, step):
        counts = np.empty((min(step, resamples - start), n), np.uint8)  # none comes near 256
        if isinstance(rng.bit_generator, np.random.SFC64):  # the generator of scenarios
            state = rng.bit_generator.state
            _count_from_state(state["state"]["state"], n.bit_length(), counts)
            rng.bit_generator.state = state
        else:
            _count(rng.random(counts.shape), counts)
        yield counts


@compiled
def _count(uniforms: ndarray, counts: ndarray) -> None:
    resamples, n = counts.shape
    for b in range(resamples):
        counts[b] = 0
        for i in range(n):
            counts[b, np.uint32(uniforms[b, i] * n)] += 1


@compiled
def _count_from_state(state: ndarray, length_of_n: int, counts: ndarray) -> None:
    """The same counts, in a third of the time, with SFC64's step written into the loop.

    A uniform is its 64 bits as a fraction. As many are kept as leave room to multiply by n.
    """
    a, b, c, counter = state[0], state[1], state[2], state[3]
    n = np.uint64(counts.shape[1])
    dropped = np.uint64(length_of_n)
    kept = np.uint64(64) - dropped
    for resample in range(len(counts)):
        tally = counts[resample]
        tally[:] = 0  # only now, which also brings it into the cache
        for _ in range(len(tally)):
            bits = a + b + counter
            counter += np.uint64(1)
            a = b ^ (b >> np.uint64(11))
            b = c + (c << np.uint64(3))
            c = ((c << np.uint64(24)) | (c >> np.uint64(40))) + bits
            tally[((bits >> dropped) * n) >> kept] += 1
    state[0], state[1], state[2], state[3] = a, b, c, counter
