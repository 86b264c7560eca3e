#!/usr/bin/env python3
"""Makes 100,000 kernel runs in one search, with panics among them, and watches the memory.

A run that is about to panic says so first. So a panic that Baton misses shows as an outcome, and
one that it makes up as another failure. The exit status is 1 for either.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
OUTCOMES = {"-1\n", "3\n", "4\n"}
TITLE = "kernel BUG in press_button"


def megabytes_of(pid: int) -> float:
    """What it has to itself, and what its children have."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    own = sum(int(line.split()[1]) for line in status.splitlines() if line.startswith("RssAnon"))
    return own / 1024 + sum(megabytes_of(int(child)) for child in children)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baton", type=Path, default=HERE.parent / "build/baton")
    parser.add_argument("--runs", type=int, default=100000)
    arguments = parser.parse_args()

    command = [arguments.baton.resolve(), "explore", HERE / "endurance/rare-panic.c", "--json"]
    command += ["--module", HERE / "endurance/panic_button", "--strategy", "aba", "--keep-going"]
    command += ["--min-runs", str(arguments.runs), "--max-runs", str(arguments.runs)]

    samples = []
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as answer:
        with subprocess.Popen(command, cwd=folder, stdout=answer) as search:
            while search.poll() is None:
                samples.append(megabytes_of(search.pid))
                time.sleep(0.2)
        answer.seek(0)
        result = json.load(answer)

    if "error" in result:
        return 1

    failures = {failure["title"]: failure["runs"] for failure in result["failures"]}
    outcomes = {outcome["output"]: outcome["runs"] for outcome in result["outcomes"]}
    step = max(len(samples) // 5, 1)
    peaks = [round(max(samples[start:start + step])) for start in range(0, len(samples), step)]

    print(f"{result['runs']:,} runs in {result['seconds']['total']:.0f} s")
    print(f"failures: {failures}\noutcomes: {outcomes}")
    print(f"peak MB of Baton and QEMU in each fifth of the time: {peaks[:5]}")
    return 0 if set(failures) == {TITLE} and set(outcomes) == OUTCOMES else 1


if __name__ == "__main__":
    sys.exit(main())
