"""Dataclasses whose pickles say what they are, and nothing of how they have been used."""

from dataclasses import Field, fields
from typing import ClassVar


class Settings:
    """Pickled as its fields alone, since a case is recognised by its pickle."""

    __dataclass_fields__: ClassVar[dict[str, Field[object]]]

    def __getstate__(self) -> dict[str, object]:
        return {each.name: getattr(self, each.name) for each in fields(self)}
