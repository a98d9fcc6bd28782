"""Random streams and digests, which depend on names and values but never on order or place."""

import hashlib
import json
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

DATA = ""  # the name of the stream that makes the data; no method can have it


def normalised(value: object) -> object:
    """The same JSON-like value for spellings that mean the same, such as `1` and `1.0`."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if isinstance(value, dict):
        return {key: normalised(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [normalised(each) for each in value]
    return value


def digest(value: object) -> str:
    if not isinstance(value, bytes):
        value = json.dumps(normalised(value), sort_keys=True).encode()
    return hashlib.blake2b(value, digest_size=16).hexdigest()


class _Seed(ISpawnableSeedSequence):
    """Seeds a generator from a hash, in a third of the time that `SeedSequence` takes."""

    def __init__(self, key: bytes) -> None:
        self.key, self.children = key, 0

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        return np.frombuffer(
            bytearray(hashlib.shake_128(self.key).digest(8 * n_words)), dtype, n_words
        )

    def spawn(self, n_children: int) -> list[Any]:
        self.children += n_children
        return [_Seed(b"%s/%d" % (self.key, self.children - i)) for i in range(n_children)]


class Stream:
    """The generators of one name in one case: one for each replication."""

    def __init__(self, case_seed: str, name: str) -> None:
        self._key = digest([case_seed, name]).encode()

    def __call__(self, replication: int) -> np.random.Generator:
        seed: Any = _Seed(b"%s %d" % (self._key, replication))
        return np.random.Generator(np.random.SFC64(seed))
