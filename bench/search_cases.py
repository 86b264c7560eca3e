"""Finds the tests of the search benchmark, and the options that their schedules ask for."""

import hashlib
import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCES = (".c", ".cc", ".cpp")

# The keys of a schedule that say how to run its test, each with its type and its option.
SETTINGS: dict[str, tuple[type, str]] = {
    "modules": (list, "--module"),
    "disks": (list, "--disk"),
    "devices": (list, "--device"),
    "append": (str, "--append"),
    "setup": (str, "--setup"),
    "fail-allocations": (list, "--fail-allocation"),
    "fail-on-output": (str, "--fail-on-output"),
    "timeouts": (str, "--timeouts"),
    "fail-on-race": (bool, "--fail-on-race"),
    "spurious-wakeups": (bool, "--spurious-wakeups"),
    "executor": (str, "--executor"),
    "points": (str, "--points"),
    "environment": (list, "--env"),
    "laps": (int, "--laps"),
    "max-syscalls": (int, "--max-syscalls"),
    "arguments": (list, "--"),
}
TYPE_NAMES = {list: "a list of strings", str: "a string", bool: "true or false", int: "a number"}


class BadInput(Exception):
    """The cause, and what to do about it."""


@dataclass(frozen=True)
class Case:
    path: Path
    # For the end of the command line, as a program's arguments come last.
    options: list[str]
    digest: str

    @property
    def name(self) -> str:
        return self.path.name


def option_names(options: list[str]) -> set[str]:
    """With "--" itself, but not what follows it."""
    end = options.index("--") + 1 if "--" in options else len(options)
    return {word.partition("=")[0] for word in options[:end] if word.startswith("--")}


def is_test(path: Path) -> bool:
    """Set-up scripts and libraries are executable too, and are no tests."""
    if not path.is_file() or ".so" in path.suffixes:
        return False
    if path.suffix in SOURCES:
        return True
    if not os.access(path, os.X_OK):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def read_settings(schedule: Path) -> dict[str, Any]:
    if not schedule.is_file():
        return {}
    try:
        table = tomllib.loads(schedule.read_text(encoding="utf-8"))
    except ValueError as error:
        raise BadInput(f"{schedule} is not TOML: {error}") from error

    settings = {key: table[key] for key in SETTINGS if key in table}
    for key, value in settings.items():
        kind = SETTINGS[key][0]
        items = value if isinstance(value, list) else []
        if not isinstance(value, kind) or not all(isinstance(item, str) for item in items):
            raise BadInput(f"{schedule}: {key} must be {TYPE_NAMES[kind]}")
    return settings


def find_from(folder: Path, written: str) -> Path:
    """As Baton finds the files of a schedule; see docs/drivers.md."""
    parts = Path(written).parts
    places = [folder / written]
    if parts[:1] == ("..",):
        rest = [part for part in parts if part != ".."]
        places += [above.joinpath(*rest) for above in (folder, *folder.parents)]
    return next((place for place in places if place.exists()), places[0]).resolve()


def anchored(key: str, value: str, folder: Path, files: list[Path]) -> str:
    """The value with its path, if it has one, made absolute and added to `files`."""
    parameters = re.search(r" +[^ =]+=.*", value) if key == "modules" else None
    word = value[: parameters.start()] if parameters else value

    is_path = key in ("modules", "disks") and ("/" in word or word in (".", ".."))
    if not is_path and key != "setup":
        return value
    files.append(find_from(folder, word))
    return str(files[-1]) + value.removeprefix(word)


def with_headers(source: Path) -> list[Path]:
    files = [source]
    for file in files:
        for name in re.findall(rb'^[ \t]*#[ \t]*include[ \t]*"(.+?)"', file.read_bytes(), re.M):
            header = (file.parent / os.fsdecode(name)).resolve()
            if header.is_file() and header not in files:
                files.append(header)
    return files


def digest_of(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        for file in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
            with file.open("rb") as contents:
                digest.update(hashlib.file_digest(contents, "sha256").digest())
    return digest.hexdigest()


def load_case(path: Path, extra: list[str]) -> Case:
    """As in a replay, an option in `extra` replaces the schedule's key of that kind."""
    files = with_headers(path) if path.suffix in SOURCES else [path]
    options: list[str] = []
    arguments: list[str] = []

    for key, value in read_settings(path.with_suffix(".toml")).items():
        option = SETTINGS[key][1]
        if not value or option in option_names(extra):
            continue
        if key == "arguments":
            arguments = ["--", *value]
        elif value is True:
            options.append(option)
        else:
            for item in value if isinstance(value, list) else [value]:
                options.append(f"{option}={anchored(key, str(item), path.parent, files)}")

    return Case(path, options + extra + arguments, digest_of(files))


def find_cases(places: list[Path], extra: list[str]) -> list[Case]:
    paths: dict[str, Path] = {}
    for place in places:
        if not place.exists():
            raise BadInput(f"{place} does not exist")

        found = list(filter(is_test, sorted(place.iterdir()) if place.is_dir() else [place]))
        if not found:
            raise BadInput(f"no test at {place}: expected .c, .cc or .cpp files, or executables")

        for path in found:
            path = path.parent.resolve() / path.name
            if paths.setdefault(path.name, path) != path:
                raise BadInput(f"{paths[path.name]} and {path} have the same name; rename one")

    return [load_case(path, extra) for path in paths.values()]
