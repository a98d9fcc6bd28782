"""The present code of methods that a folder holds, where this run can see it."""

import sys
from collections.abc import Sequence

from ..caching.versions import Versions
from ..contracts.errors import InputError
from ..contracts.method import Method
from ..registry.discovery import Registry
from ..store.manifest import MethodRecord
from .plan import Entrant, Plan


class AtHand:
    def __init__(self, plans: Sequence[Plan], registry: Registry, versions: Versions) -> None:
        self.registry = registry
        self.versions = versions
        self.entered = {
            (each.method.task, each.method.name): each
            for plan in plans
            for each in plan.entrants
            if each.method
        }
        self._others: dict[tuple[str, str, str], Entrant | None] = {}

    def entrant(self, task: str, record: MethodRecord) -> Entrant | None:
        """The method of that name, whatever its options. None if it is someone else's."""
        if record.merged_from:
            return None
        if (task, record.name) in self.entered:
            return self.entered[task, record.name]
        key = (task, record.name, record.origin)
        if key not in self._others:
            self._others[key] = self.entrant_of(self._method(task, record))
        return self._others[key]

    def can_run(self, task: str, record: MethodRecord) -> bool:
        """Also if its plugin file is here, but was not loaded."""
        if record.file and not record.merged_from:
            return self.versions.folder.absolute(record.file).exists()
        return self.entrant(task, record) is not None

    def entrant_of(self, method: Method | None) -> Entrant | None:
        try:
            return Entrant.of(method, self.versions.present) if method else None
        except InputError:  # a file that it depends on is missing here
            return None

    def _method(self, task: str, record: MethodRecord) -> Method | None:
        for method, origin in self.registry.methods(task).entries.get(record.name, []):
            if record.origin in (origin.package, str(origin)) or record.origin.startswith(
                f"{origin.package} "
            ):
                return method
        if record.origin == "__main__":
            for value in list(vars(sys.modules["__main__"]).values()):
                if isinstance(value, Method) and (value.task, value.name) == (task, record.name):
                    return value
        return None
