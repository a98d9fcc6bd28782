"""Read a TOML file, within limits that keep every later step quick and shallow."""

import re
import tomllib
import unicodedata
from pathlib import Path
from typing import Any

from ..contracts.errors import InputError
from ..contracts.limits import MAX_DIGITS, MAX_NESTING, MAX_SCENARIO_BYTES

TOO_DEEP = f"the values are nested too deeply; the limit is {MAX_NESTING} levels"
# The parser takes time that grows as the square of a key's parts, so these are found before it.
_PART = r"""(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')"""
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+{_PART}[ \t]*+){{{10 * MAX_NESTING}}}")
_LONG_NUMBER = re.compile(rf"(?<![\w.])\d[\d_]{{{MAX_DIGITS}}}")


def read_toml(path: Path) -> tuple[str, dict[str, Any]]:
    """Its text, and its content."""
    try:
        if path.stat().st_size > MAX_SCENARIO_BYTES:
            raise InputError(f"a scenario file may hold at most {MAX_SCENARIO_BYTES:,} bytes")
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(error.strerror) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: TOML must be UTF-8 text; save the file as UTF-8") from None
    if found := _DEEP_KEY.search(text):
        raise InputError(f"line {_line(text, found)}: {TOO_DEEP}")
    try:
        content = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}{_what_is_there(text, str(error))}") from None
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except ValueError:  # Python refuses to read an integer of thousands of digits
        found = _LONG_NUMBER.search(text)
        place = f"line {_line(text, found)}: " if found else ""
        raise InputError(f"{place}a number may have at most {MAX_DIGITS} digits") from None
    _check(content, [], 0)
    return text, content


def _what_is_there(text: str, message: str) -> str:
    """The parser gives only a place, where pasted text may have a character that is hard to see."""
    place = re.search(r"line (\d+), column (\d+)", message)
    if not place:
        return ""
    line = text.split("\n")[int(place[1]) - 1]
    rest = line[int(place[2]) - 1 :]
    if rest.startswith("```"):
        return "; remove the lines of backticks"
    if rest[:1].isascii():
        return ""
    return f", which has the character {unicodedata.name(rest[0], ascii(rest[0]))}"


def _line(text: str, found: re.Match[str]) -> int:
    return text.count("\n", 0, found.start()) + 1


def _check(value: object, keys: list[str], depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(TOO_DEEP)
    if isinstance(value, dict):
        for key, each in value.items():
            _check(each, [*keys, key], depth + 1 + key.count("."))
    elif isinstance(value, list):
        for each in value:
            _check(each, keys, depth + 1)
    elif isinstance(value, int) and abs(value) >= 10**MAX_DIGITS:
        raise InputError(f"{'.'.join(keys)}: a number may have at most {MAX_DIGITS} digits")
