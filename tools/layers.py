#!/usr/bin/env python3
"""Checks that the folders of the host code include each other in one direction only.

The order of the folders is that of src/CMakeLists.txt: each may use only those before it. The
kernel and process targets are further hidden behind the Target interface.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]+)"')

# The headers that are particular to one kind of target, and the folders that may use them.
PRIVATE = {
    "target/kernel/": ("target/", "cli/"),
    "target/process/": ("target/", "cli/"),
    "runtime/linux/": ("target/",),
    "runtime/posix/": ("target/",),
}


def fault(file: str, header: str, layers: list[str]) -> str | None:
    """Says why the file may not include the header. Both paths start from src/."""
    own, used = file.split("/")[0], header.split("/")[0]
    if own not in layers:
        return f"src/CMakeLists.txt does not list {own}/"
    if used in layers and layers.index(used) > layers.index(own):
        return f"{own}/ may not use {used}/, which comes after it in src/CMakeLists.txt"

    for prefix, users in PRIVATE.items():
        if header.startswith(prefix) and not file.startswith(users):
            return f"only {' and '.join(users)} may use {prefix}; go through target/target.h"
    return None


def faults(source: Path) -> Iterator[str]:
    layers = re.findall(r"add_subdirectory\((\w+)\)", (source / "CMakeLists.txt").read_text())
    for path in sorted([*source.rglob("*.h"), *source.rglob("*.cpp")]):
        file = path.relative_to(source).as_posix()
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            include = INCLUDE.match(line)
            if include and (reason := fault(file, include[1], layers)):
                yield f"{path}:{number}: includes {include[1]}, but {reason}"


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit("usage: layers.py SOURCE_FOLDER")

    found = list(faults(Path(sys.argv[1])))
    for line in found:
        print(line, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
