#!/usr/bin/env python3
"""Checks the layering of the host code.

1. Each folder includes only those before it in src/CMakeLists.txt.
2. Only the targets, and the commands that choose one, know which kind of target there is.
3. Only the model and the targets read records as the runtime writes them.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ABI = Path(__file__).resolve().parent.parent / "runtime/abi.h"
INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]+)"')

# The enumerations of abi.h that say what a record means.
RECORD_ENUMS = ("record_kind", "record_flag", "context_kind", "reason", "cause", "result")


@dataclass(frozen=True)
class Rule:
    """Code that only the files under some paths may have."""

    code: str
    owners: tuple[str, ...]
    remedy: str


def raw_record_names() -> str:
    text = ABI.read_text(encoding="utf-8")
    names = ["baton_record", "BATON_NO_CONTEXT"]
    for name in RECORD_ENUMS:
        body = text.split(f"enum baton_{name} {{")[1].split("};")[0]
        names += [f"baton_{name}", *re.findall(r"^\t(BATON_\w+)", body, re.MULTILINE)]
    return rf"\b({'|'.join(names)})\b|(\.|->|::)raw\b"


def rules() -> list[Rule]:
    interface = "go through target/target.h"
    semantics = "go by model/semantics.h"
    return [
        Rule(r'#\s*include "target/(kernel|process)/[^"]*"', ("target/", "cli/"), interface),
        Rule(r'#\s*include "runtime/(linux|posix)/[^"]*"', ("target/",), interface),
        # A result prints these facts, and does nothing else with them.
        Rule(r"\binfo(\(\))?\.(kernel|program|executor)\b",
             ("target/", "cli/", "report/text.cpp", "report/json.cpp"), semantics),
        Rule(r"\bprocess_semantics\b", ("model/", "target/"), "ask for one of its facts"),
        Rule(raw_record_names(), ("model/", "target/"), "use model/record.h"),
    ]


def order_fault(file: str, line: str, layers: list[str]) -> str | None:
    include = INCLUDE.match(line)
    if not include:
        return None

    own, used = file.split("/")[0], include[1].split("/")[0]
    if own not in layers:
        return f"src/CMakeLists.txt does not list {own}/"
    if used in layers and layers.index(used) > layers.index(own):
        return (f"includes {include[1]}, but {own}/ may not use {used}/, "
                "which comes after it in src/CMakeLists.txt")
    return None


def faults(source: Path) -> Iterator[str]:
    layers = re.findall(r"add_subdirectory\((\w+)\)", (source / "CMakeLists.txt").read_text())
    all_rules = rules()

    for path in sorted([*source.rglob("*.h"), *source.rglob("*.cpp")]):
        file = path.relative_to(source).as_posix()
        forbidden = [rule for rule in all_rules if not file.startswith(rule.owners)]

        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if reason := order_fault(file, line, layers):
                yield f"{path}:{number}: {reason}"
            for rule in forbidden:
                if found := re.search(rule.code, line):
                    yield (f"{path}:{number}: `{found[0]}` is only for {', '.join(rule.owners)}; "
                           f"{rule.remedy}")


def main() -> int:
    if len(sys.argv) != 2:
        sys.exit("usage: layers.py SOURCE_FOLDER")

    found = list(faults(Path(sys.argv[1])))
    for line in found:
        print(line, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
