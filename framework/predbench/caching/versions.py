"""Match code with the versions that a folder has recorded, and add what workers see it use."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..contracts.errors import InputError
from ..contracts.streams import digest
from ..registry.plugin_files import is_plugin_file
from ..store.folder import RunFolder
from ..store.manifest import Dependency, Version, new_id
from .packages import ABSENT_MODULE, BUILT_IN, FILE, LIBRARY, SOURCE, STATE, library_version
from .present import Present
from .subjects import Subject
from .uses import SCRATCH, Report, Use

UNSEEN = "something that it uses"  # the cause of a change that only a second evaluation showed
PATIENCE = 2  # passes that are repeated for one file


class Versions:
    def __init__(self, folder: RunFolder, present: Present) -> None:
        self.folder = folder
        self.present = present
        self.records = folder.manifest.versions
        self.home = digest(str(folder.path.resolve()))
        self.in_use: dict[tuple[str, str], str] = {}  # ids, by title and definition
        self.has_learnt = False  # since the manifest was last saved
        self.scratch: set[str] = set()  # files that the code writes itself
        self.disturbed: dict[str, dict[str, Dependency]] = {}  # by id: what changed under it
        self.passes_disturbed: Counter[str] = Counter()  # by path

    def current(self, subject: Subject) -> str:
        """The id of the version that the subject is now, which is recorded if it is new."""
        key = (subject.title, subject.definition)
        if key not in self.in_use:
            found = next(self._matching(*key), None) or new_id()
            new = Version(subject.title, subject.definition, {}, False, subject.code)
            self.records[found] = self.records.pop(found, new)  # the newest is last
            self.records[found].home = self.home
            self.in_use[key] = found
        version = self.records[self.in_use[key]]
        version.third_party |= subject.third_party
        for use in subject.uses:
            self._add(version, use)
        return self.in_use[key]

    def _matching(self, title: str, definition: str) -> Iterator[str]:
        for found, version in reversed(self.records.items()):
            same = (version.subject, version.definition) == (title, definition)
            if same and not version.outdated and not self.changed(version):
                yield found

    def changed(self, version: Version) -> list[Dependency]:
        """The dependencies that are no longer as they were."""
        return [
            each
            for each in version.dependencies.values()
            if self._now(each) not in (None, each.digest)
        ]

    def _now(self, dependency: Dependency) -> str | None:
        path = str(self.folder.absolute(dependency.path)) if dependency.path else ""
        return self.present.digest(dependency.kind, dependency.name, path)

    def holds(self, found: str, subject: Subject | None = None) -> bool:
        """Whether, as far as can be told here, the version is still the code that it stands for.

        A library's release does not count. Without `subject`, the code is not at hand: it may be a
        co-author's, so only what has changed in this very place counts.
        """
        version = self.records.get(found)
        if version is None or version.outdated:
            return False
        if subject and version.definition:
            if version.definition != subject.definition:
                return False
            changed = self.changed(version)
        elif version.home in (self.home, ""):
            changed = [each for each in version.dependencies.values() if self._edited(each)]
        else:
            changed = []
        ignored = (LIBRARY, BUILT_IN) if version.third_party else (LIBRARY,)
        return all(each.kind in ignored for each in changed)

    def _edited(self, dependency: Dependency) -> bool:
        """By path, since a module that is loaded under the same name may be someone else's."""
        if dependency.kind == SOURCE:
            dependency = Dependency(FILE, dependency.name, dependency.digest, dependency.path)
        if dependency.kind == ABSENT_MODULE:
            return False
        return self._now(dependency) not in (None, "", dependency.digest)

    def causes(self, old: str, new: str, itself: str) -> list[str]:
        """In words, what has changed since the version `old`. `itself` names its definition."""
        if old == new:
            return []
        if old not in self.records or not self.records[old].definition:
            return ["predbench"]
        version = self.records[old]
        words = [self._words(each) for each in self.changed(version)]
        if not words and version.definition != self.records[new].definition:
            return [itself]
        return words or [UNSEEN]

    def _words(self, dependency: Dependency) -> str:
        if dependency.kind == LIBRARY:
            return f"{dependency.title} ({dependency.digest} to {self._now(dependency)})"
        if dependency.kind == FILE:
            return f"file {os.path.relpath(self.folder.absolute(dependency.path))}"
        return "predbench" if dependency.kind == BUILT_IN else dependency.title

    # While a run goes on

    def learn(self, reports: Iterable[Report]) -> None:
        for found, use in reports:
            self.has_learnt = True
            if use.kind == SCRATCH:
                self._forget_file(use.path)
            elif found in self.records and not is_plugin_file(use.name):
                self._learn(found, use)

    def _learn(self, found: str, use: Use) -> None:
        if use.kind == STATE:
            self.present.settle(use.name, list(use.taken))
        stamp = self.present.file(use.path)[0] if use.kind == FILE else None
        if use.kind == FILE and (use.path in self.scratch or (use.stamp and not stamp)):
            return  # a temporary file, or one on another machine
        if use.kind == LIBRARY and use.digest not in ("", here := library_version(use.name)):
            releases = f"{here or 'absent'} here and {use.digest} on a worker"
            raise InputError(f"--scheduler: library {use.name} is {releases}")
        recorded = self._add(self.records[found], use)
        if stamp != use.stamp or use.digest not in ("", recorded.digest):
            self.disturbed.setdefault(found, {})[recorded.title] = recorded

    def _add(self, version: Version, use: Use) -> Dependency:
        """The record of this use, which stays as it is if there is one."""
        path = self._stored(use.path) if use.path and use.kind != BUILT_IN else ""
        dependency = Dependency(use.kind, path if use.kind == FILE else use.name, "", path)
        if dependency.title not in version.dependencies:
            dependency.digest = use.digest or self._now(dependency) or ""
            version.dependencies[dependency.title] = dependency
        return version.dependencies[dependency.title]

    def _stored(self, path: str) -> str:
        """A project's own files move with it; the others stay where they are."""
        file = Path(os.path.normpath(path))
        projects = (Path.cwd(), self.folder.path.resolve().parent)
        if any(file.is_relative_to(each) for each in projects):
            return os.path.relpath(file, self.folder.path.resolve())
        return str(file)

    def _forget_file(self, path: str) -> None:
        if path not in self.scratch:
            self.scratch.add(path)
            title = Dependency(FILE, self._stored(path), "").title
            for found in self.in_use.values():
                self.records[found].dependencies.pop(title, None)
                self.disturbed.get(found, {}).pop(title, None)

    def reconsider(self, wrote_rows: bool) -> bool:
        """Whether anything in use has changed since it was matched. If so, matching starts over.

        Rows that were written meanwhile may be from either state, so their version is given up. A
        file that keeps changing is the code's own output.
        """
        self.present.look_again()
        served = {source.path for source in self.present.snapshot.sources.values()}
        stale = set()
        paths = set()
        for found in list(self.in_use.values()):
            version = self.records[found]
            for each in [*self.changed(version), *self.disturbed.pop(found, {}).values()]:
                path = str(self.folder.absolute(each.path)) if each.path else each.title
                if path in served and each.kind == FILE:
                    continue  # workers got the text that it had at the start
                if self.passes_disturbed[path] >= PATIENCE:
                    version.dependencies.pop(each.title, None)
                    self._forget_file(path)
                else:
                    stale.add(found)
                    paths.add(path)
                    version.outdated |= wrote_rows
                    version.mixed |= wrote_rows
        if wrote_rows:
            self.passes_disturbed.update(paths)
        if stale or any(self.records[each].outdated for each in self.in_use.values()):
            self.in_use.clear()
            return True
        return False

    def libraries(self) -> dict[str, str]:
        """The release of each library that the versions in use depend on."""
        every = [
            x for each in self.in_use.values() for x in self.records[each].dependencies.values()
        ]
        return dict(sorted({x.name: x.digest for x in every if x.kind == LIBRARY}.items()))
