"""What plugins provide, by name and with its origin."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..contracts.errors import InputError, suggestion


class Origin(NamedTuple):
    """Where a plugin comes from: a distribution, or a file."""

    package: str
    version: str = ""
    file: Path | None = None

    def __str__(self) -> str:
        return f"{self.package} {self.version}".strip()


class Catalog[T]:
    """Things of one kind by name. A name that two plugins claim is an error when it is used."""

    def __init__(self, kind: str, entries: Iterable[tuple[str, T, Origin]]) -> None:
        self.kind = kind
        self.entries: dict[str, list[tuple[T, Origin]]] = {}
        for name, item, origin in entries:
            rivals = self.entries.setdefault(name, [])
            if all(item is not other for other, _ in rivals):
                rivals.append((item, origin))

    def __contains__(self, name: object) -> bool:
        return name in self.entries

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(self.entries))

    def __getitem__(self, name: str) -> T:
        if name not in self.entries:
            raise InputError(f"unknown {self.kind} '{name}'; {suggestion(name, self.entries)}")
        rivals = self.entries[name]
        if len(rivals) > 1:
            origins = " and ".join(str(origin.file or origin) for _, origin in rivals)
            raise InputError(f"the {self.kind} '{name}' is provided by both {origins}; rename one")
        return rivals[0][0]

    def get(self, name: str) -> T | None:
        return self[name] if name in self.entries else None

    def values(self) -> list[T]:
        return [self[name] for name in self]
