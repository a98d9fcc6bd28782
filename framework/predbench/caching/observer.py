"""In a worker: see what code really imports, opens, runs and asks of the environment."""

import builtins
import importlib
import os
import sys
import sysconfig
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import wraps
from importlib.util import resolve_name
from types import FrameType, ModuleType
from typing import Any

from ..contracts.clock import clock
from ..contracts.streams import digest
from ..registry.plugin_files import is_plugin_file
from .assignments import Place
from .definitions import function_key
from .launches import NamedFiles, inputs_of
from .packages import (
    ABSENT_MODULE,
    BUILT_IN,
    FILE,
    LIBRARY,
    SITES,
    SOURCE,
    STATE,
    VARIABLE,
    file_of,
)
from .snapshot import Importer, Snapshot, Source
from .uses import IMPORTS, LISTING, SCRATCH, Ledger, Report, Use, stamp_of

WRITING = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND
NO_INPUTS = ("/proc/", "/sys/", "/dev/", sysconfig.get_path("stdlib") + os.sep)
COMPILED_CACHES = (".pyc", ".nbi", ".nbc")  # Python's and numba's
# Python's own modules through which code asks for a variable, a file or a folder's names.
GO_BETWEENS = ("os", "collections.abc", "posixpath", "genericpath", "pathlib", "glob")
FILE_CLOCK_LAG = 20_000_000  # nanoseconds by which a file's time may trail the system's


class Observer:
    def __init__(self, snapshot: Snapshot, send: Callable[[Report], None]) -> None:
        self.packages = snapshot.packages
        self.ledger = Ledger(send)
        self.importer = Importer(snapshot, self._source_found, self._state_assigned)
        self.functions: set[str] = set()  # those that came whole, outside any module
        self.kinds: dict[str, str | None] = {}  # of modules, by name
        self.statements: set[tuple[object, ...]] = set()  # imports that are booked already
        self.launched = (-1, 0)  # the latest program's evaluation, and its time in nanoseconds
        self.named = NamedFiles(self.ledger)
        self.is_busy = False  # with looking at files on its own account
        self.handlers: dict[str, Callable[..., None]] = {
            "open": self._opened,
            "os.rename": lambda old, new, *_: self._written(new),
            "os.listdir": self._listed,
            "os.scandir": self._listed,
            "sqlite3.connect": self._read,
            "ctypes.dlopen": self._read,
            "subprocess.Popen": lambda _, words, folder, __: self._ran(words, folder),
            "os.system": self._ran,
            "os.posix_spawn": lambda _, words, __: self._ran(words),
        }

    def install(self) -> None:
        sys.meta_path.insert(0, self.importer)
        self._wrap_imports()
        self._wrap_environment()
        self._wrap_stat()
        handlers = self.handlers

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers and not self.is_busy:
                handlers[event](*arguments)

        sys.addaudithook(audit)

    def watch(self, version: str, modules: Iterable[str], functions: Iterable[str]) -> None:
        self.functions.update(functions)
        self.ledger.watch(version, [*modules, *functions])

    # Who is asking

    def _kind(self, module: str) -> str | None:
        if module not in self.kinds:
            self.kinds[module] = self.packages.kind_of_loaded(module)
        return self.kinds[module]

    def _code_of(self, frame: FrameType) -> str | None:
        """The module or function that a frame belongs to, if it is a plugin's."""
        module = frame.f_globals.get("__name__", "")
        if getattr(sys.modules.get(module), "__dict__", None) is frame.f_globals:
            return module if self._kind(module) in (SOURCE, BUILT_IN) else None
        key = function_key(frame.f_code)
        return key if key in self.functions else None

    def _caller(self) -> str | None:
        """The nearest plugin code on the stack. What the import of a library does is not its."""
        frame: FrameType | None = sys._getframe(1)
        while frame:
            if code := self._code_of(frame):
                return code
            if frame.f_code.co_filename.startswith("<frozen importlib"):
                return None
            frame = frame.f_back
        return None

    def _third_party_caller(self) -> str | None:
        """Built-in code reads nothing but caches of its own."""
        code = self._caller()
        return None if code is None or self.kinds.get(code) == BUILT_IN else code

    def _direct_caller(self) -> str | None:
        """Libraries look up much that decides no value, so there only a third party's own count."""
        frame: FrameType | None = sys._getframe(1)
        while frame and _is_go_between(frame.f_globals.get("__name__", "")):
            frame = frame.f_back
        code = self._code_of(frame) if frame else None
        return None if code is None or self.kinds.get(code) == BUILT_IN else code

    # Modules

    def _source_found(self, name: str, source: Source) -> None:
        kind = self.kinds[name] = self.packages.kind(name, source.path) or SOURCE
        self.ledger.book(name, Use(kind, name, source.path, digest(source.text)))
        if parent := name.rpartition(".")[0]:
            self.ledger.book(name, Use(IMPORTS, parent))

    def _state_assigned(self, name: str, taken: list[Place]) -> None:
        if self.kinds[name] == SOURCE:
            self.ledger.book(name, Use(STATE, name, taken=tuple(taken)))

    def _wrap_imports(self) -> None:
        """The audit hook tells only of a module's first import."""
        by_statement = builtins.__import__
        by_name = importlib.import_module

        def import_statement(
            name: str,
            globals: Mapping[str, Any] | None = None,
            locals: Mapping[str, Any] | None = None,
            fromlist: Sequence[str] | None = (),
            level: int = 0,
        ) -> ModuleType:
            code = self._code_of(sys._getframe(1)) if globals else self._caller()
            statement = (code, name, level, *(fromlist or ()))
            if code is None or statement in self.statements:
                return by_statement(name, globals, locals, fromlist or (), level)
            self.statements.add(statement)
            full = _absolute("." * level + name, (globals or {}).get("__package__"))
            self.ledger.book(code, Use(IMPORTS, full))
            try:
                return by_statement(name, globals, locals, fromlist or (), level)
            finally:
                self._imported(code, full, fromlist or ())

        def import_module(name: str, package: str | None = None) -> ModuleType:
            code = self._caller()
            try:
                return by_name(name, package)
            finally:
                if code is not None:
                    self._imported(code, _absolute(name, package), ())

        builtins.__import__ = import_statement
        importlib.import_module = import_module
        sys.set_lazy_imports_filter(self._deferred)

    def _deferred(self, importer: str | None, name: str, members: Sequence[str] | None) -> bool:
        """A user's lazy import counts for its own module, whichever is the first to use it."""
        if importer and (self.kinds.get(importer) == SOURCE or is_plugin_file(importer)):
            for each in (name, *(f"{name}.{member}" for member in members or ())):
                self.ledger.book(importer, Use(IMPORTS, each))
        return True

    def _imported(self, code: str, name: str, members: Sequence[str]) -> None:
        top = name.partition(".")[0]
        if top not in sys.modules and top not in self.kinds:
            self.ledger.book(code, Use(ABSENT_MODULE, top))
        self._reached(code, name)
        # A member may be a module, or come from one that a lazy package imported for another.
        found = getattr(sys.modules.get(name), "__dict__", {})
        for member in members if self.packages.kind_of_loaded(name) != LIBRARY else ():
            value = found.get(member)
            if isinstance(value, ModuleType):
                self._reached(code, value.__name__)
            elif callable(value) and isinstance(getattr(value, "__module__", None), str):
                self._reached(code, value.__module__)

    def _reached(self, code: str, name: str) -> None:
        file = file_of(name)
        kind = self.packages.kind(name, file)
        if kind == LIBRARY:
            self.ledger.book(code, Use(LIBRARY, name.partition(".")[0]))
            return
        self.ledger.book(code, Use(IMPORTS, name))
        if kind and file and not self.ledger.uses[name]:  # compiled, or found by another finder
            self.ledger.book(name, Use(FILE, file, file, stamp=stamp_of(file)))

    # Files

    def _opened(self, file: object, mode: object, flags: int) -> None:
        if flags & WRITING:
            self._written(file)
        else:
            self._read(file)

    def _written(self, file: object) -> None:
        if (path := self._input_path(file)) and self._third_party_caller():
            self.ledger.report(Report("", Use(SCRATCH, path, path)))

    def _read(self, file: object) -> None:
        path = self._input_path(file)
        if not path or not (code := self._third_party_caller()):
            return
        stamp = stamp_of(path)
        turn, started = self.launched
        if stamp and turn == clock.turn and stamp[1] > started - FILE_CLOCK_LAG:
            self._written(path)  # by the program that this evaluation has just run
        elif stamp or not os.path.lexists(path):
            self.ledger.book(code, Use(FILE, path, path, stamp=stamp))

    def _wrap_stat(self) -> None:
        """No audit event tells that code has asked whether a file exists."""
        unwatched = os.stat

        @wraps(unwatched)
        def stat(path: Any, **options: Any) -> os.stat_result:
            try:
                return unwatched(path, **options)
            finally:
                if not self.is_busy and self._direct_caller():
                    self._read(path)

        for supporting in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if unwatched in supporting:
                supporting.add(stat)
        os.stat = stat

    def _listed(self, folder: object) -> None:
        if (code := self._direct_caller()) and (path := self._input_path(folder or ".")):
            path += LISTING
            self.ledger.book(code, Use(FILE, path, path, stamp=stamp_of(path)))

    def _ran(self, command: Any, folder: Any = None) -> None:
        if not (code := self._third_party_caller()):
            return
        is_one_line = isinstance(command, str | bytes | os.PathLike)
        arguments = [os.fsdecode(each) for each in ([command] if is_one_line else command)]
        self.is_busy = True
        try:
            inputs = inputs_of(arguments, os.fsdecode(folder or ""), self._input_path)
        finally:
            self.is_busy = False
        for name in inputs.variables:
            self.ledger.book(code, Use(VARIABLE, name))
        for path, stamp in inputs.files.items():
            self.named.add(code, path, stamp)
        if self.launched[0] != clock.turn:
            self.launched = (clock.turn, time.time_ns())

    def _input_path(self, file: object) -> str | None:
        """The absolute path, unless it is no place for a user's input."""
        if not isinstance(file, str | bytes | os.PathLike):
            return None
        path = os.path.abspath(os.fsdecode(file))
        if path.endswith(COMPILED_CACHES) or "__pycache__" in path or path == sys.executable:
            return None
        for site in SITES:
            if inside := path.partition(site + os.sep)[2]:
                return path if inside.partition(os.sep)[0] in self.packages.users else None
        return None if path.startswith(NO_INPUTS) else path

    # The environment

    def _wrap_environment(self) -> None:
        observer = self
        uncopied: deque[str] = deque()  # a copy asks for each name in turn, and depends on none

        class Environment(type(os.environ)):  # type: ignore[misc]
            def __iter__(self) -> Iterator[str]:
                names = list(super().__iter__())
                uncopied.clear()
                uncopied.extend(names)
                return iter(names)

            def __getitem__(self, name: str) -> str:
                if uncopied and uncopied[0] == name:
                    uncopied.popleft()
                else:
                    observer._variable_read(name)
                return super().__getitem__(name)

            def copy(self) -> dict[str, str]:
                return Copy(self)

        class Copy(dict[str, str]):
            def __getitem__(self, name: str) -> str:
                observer._variable_read(name)
                return super().__getitem__(name)

            def get(self, name: str, default: Any = None) -> Any:
                observer._variable_read(name)
                return super().get(name, default)

            def __reduce__(self) -> tuple[Any, ...]:
                return dict, (dict(self),)

        os.environ.__class__ = Environment

    def _variable_read(self, name: str) -> None:
        if (code := self._direct_caller()) and isinstance(name, str):
            self.ledger.book(code, Use(VARIABLE, name))


def _is_go_between(module: str) -> bool:
    return module in GO_BETWEENS or module == __name__ or module.startswith("pathlib.")


def _absolute(name: str, package: str | None) -> str:
    with suppress(ImportError):
        return resolve_name(name, package)
    return name
