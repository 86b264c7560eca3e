#!/usr/bin/env python3
"""Runs clang-tidy on every file of a CMake build, but for those that it has passed as they are.

A pass is remembered in the user's cache, by the contents of the file and of all that it includes.
Given some files, it checks only those, and a header only through one source that includes it.

usage: tidy.py TOOL BUILD_FOLDER [FILE...]
"""

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "baton-dev" / "tidy"


@dataclass
class Unit:
    """What one call of the compiler gets: a source file, or a batch of them."""

    sources: list[Path]
    compiler: str
    flags: list[str]


def read_units(build: Path) -> list[Unit]:
    units = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        sources = [file]
        if file.parent.name == "Unity":
            sources = [Path(name) for name in re.findall(r'#include "(.*)"', file.read_text())]

        words = shlex.split(entry["command"])
        if build not in sources[0].parents:
            units[file] = Unit(sources, words[0], words[1:words.index("-o")])
    return sorted(units.values(), key=lambda unit: -len(unit.sources))


def narrowed(units: list[Unit], files: list[Path]) -> list[Unit]:
    singles = {source: Unit([source], unit.compiler, unit.flags)
               for unit in units for source in unit.sources}

    chosen = {file for file in files if file in singles}
    for header in (file for file in files if file.suffix == ".h"):
        users = [source for source in singles if f'{header.name}"' in source.read_text()]
        users.sort(key=lambda source: source.with_suffix(".h") != header)
        chosen.update(users[:1])
    return [singles[source] for source in sorted(chosen)]


def joined(sources: list[Path]) -> str:
    """The analyzer and several checks look only at the main file, so including would not do."""
    text = ""
    for source in sources:
        piece = source.read_text()
        for line in set(re.findall(r"^#include .*\n", text, re.MULTILINE)):
            piece = piece.replace(line, "", 1)
        text += piece
    return text


def fingerprint(unit: Unit, file: Path, tool_version: bytes) -> str:
    rule = subprocess.check_output([unit.compiler, *unit.flags, "-M", file], text=True)
    digest = hashlib.sha256(tool_version + " ".join(unit.flags).replace(str(ROOT), "").encode())
    configurations = [folder / ".clang-tidy" for folder in file.parents]
    for path in [*configurations, *map(Path, shlex.split(rule.replace("\\\n", " "))[1:])]:
        if path.exists():
            digest.update(path.read_bytes())
    return digest.hexdigest()


def complaints(tool: str, unit: Unit, file: Path) -> str:
    command = [tool, "--quiet", str(file), "--", *unit.flags]
    result = subprocess.run(command, capture_output=True, text=True)
    return "" if result.returncode == 0 else result.stdout or result.stderr or f"{tool} failed"


def check(tool: str, tool_version: bytes, build: Path, unit: Unit) -> bool:
    with tempfile.TemporaryDirectory(dir=build) as folder:
        file = unit.sources[0]
        if len(unit.sources) > 1:
            unit.flags += sorted({f"-iquote{source.parent}" for source in unit.sources})
            file = Path(folder) / "batch.cpp"
            file.write_text(joined(unit.sources))

        stamp = PASSES / fingerprint(unit, file, tool_version)
        if stamp.exists():
            return True
        found = complaints(tool, unit, file)

    # Single files give the places to mend, unless the fault shows only in the batch.
    if found and len(unit.sources) > 1:
        found = "".join(complaints(tool, unit, source) for source in unit.sources) or found
    if found:
        print(found, flush=True)
        return False

    stamp.touch()
    return True


def main() -> int:
    tool, build = sys.argv[1], Path(sys.argv[2]).resolve()
    tool_version = subprocess.check_output([tool, "--version"])
    units = read_units(build)
    if sys.argv[3:]:
        units = narrowed(units, [Path(name).resolve() for name in sys.argv[3:]])
    PASSES.mkdir(parents=True, exist_ok=True)

    print(f"{tool}: {sum(len(unit.sources) for unit in units)} files", flush=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda unit: check(tool, tool_version, build, unit), units)
        return 0 if all(list(results)) else 1


if __name__ == "__main__":
    sys.exit(main())
