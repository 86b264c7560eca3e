#!/usr/bin/env python3
"""Measures Baton's time and memory on a test, and on one of ten times the size.

usage: scale.py [BATON]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
BATON = str(Path(sys.argv[1] if len(sys.argv) > 1 else HERE.parent / "build/baton").resolve())
RUNS = 20

# What grows, the test, its macro, and the smaller size.
CASES = [
    ("threads", "sized.c", "THREADS", 25),
    ("depth of calls", "sized.c", "DEPTH", 25),
    ("lines of output", "sized.c", "LINES", 1000),
    ("rounds of a lock", "sized.c", "ROUNDS", 1000),
    ("rounds of system calls", "sized-case.c", "ROUNDS", 100),
]


def measure(*arguments: str) -> str:
    """The memory is the peak of the largest process, which may be the compiler or QEMU."""
    start = time.monotonic()
    with open("answer", "wb") as answer:
        process = subprocess.Popen([BATON, *arguments], stdout=answer)
        _, status, usage = os.wait4(process.pid, 0)

    if status != 0:
        sys.exit(f"{arguments} ended with the wait status {status}")
    return f"{time.monotonic() - start:.2f} s, {usage.ru_maxrss // 1024} MB"


def measure_search(test: list[str]) -> str:
    cost = measure("explore", *test, f"--min-runs={RUNS}", f"--max-runs={RUNS}", "--json")
    losses = json.loads(Path("answer").read_text())["losses"]
    if losses["records"] or losses["names"] or losses["output_bytes"]:
        sys.exit(f"{test} is beyond a limit: {losses}")
    return cost


def main() -> None:
    print(f"| what grows | to | `explore`, {RUNS} runs | `trace --save` | `show` | run file |")
    print("|---" * 6 + "|")

    for what, name, macro, usual in CASES:
        for size in (usual, 10 * usual):
            test = [str(HERE / "programs" / name), f"--cflag=-D{macro}={size}"]
            costs = [measure_search(test),
                     measure("trace", *test, "--save", "saved.run"),
                     measure("show", "saved.run"),
                     f"{os.path.getsize('saved.run') // 1024:,} kB"]
            print(f"| {what} | {size:,} | {' | '.join(costs)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main()
