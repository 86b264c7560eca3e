#!/usr/bin/env python3
"""Measures what control costs a kernel run, and what a second job gives a program's search.

Run it on a quiet machine. The sides take turns in short rounds, and each figure is the median of
the rounds' ratios, so that a change in the machine's speed falls on both alike.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
KERNEL_TESTS = [
    "examples/kernel/dup-vs-close.c",
    "examples/kernel/fstat-vs-fchown.c",
    "bench/kernel-races/timerfd-cancel.c",
    "bench/kernel-races/mqueue-waiter.c",
    "bench/kernel-races/file-position.c",
    "bench/kernel-races/inotify-vs-rename.c",
]
PROGRAMS = ["bench/programs/small.c", "tests/programs/cases/correct/thread-pool.cpp"]
PLAIN_KERNEL = "plain-kasan"
ENDLESS = "1000000"


def seconds_a_run(arguments: argparse.Namespace, test: str, options: list[str]) -> float:
    """The search's clock starts when its first run ends."""
    command = [arguments.baton, "explore", str(ROOT / test), "--json", *options]
    command += ["--min-runs", ENDLESS, "--timeout", str(arguments.seconds)]

    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output(command, cwd=folder)
    result = json.loads(output)
    return float(result["seconds"]["search"] / (result["runs"] - 1))


def compare(arguments: argparse.Namespace, tests: list[str], sides: dict[str, list[str]]) -> None:
    """Prints the first side's time, and its ratio to each of the others."""
    first, *others = sides
    print(f"| test | {first}, ms a run |", *(f"against {name} |" for name in others))
    ratios = []

    for test in tests:
        rounds = [
            [seconds_a_run(arguments, test, options) for options in sides.values()]
            for _ in range(arguments.rounds)
        ]
        own, *rest = zip(*rounds)
        ratios.append([statistics.median(a / b for a, b in zip(own, times)) for times in rest])
        row = [1000 * statistics.median(own), *ratios[-1]]
        print(f"| {Path(test).name} |", *(f"{figure:.2f} |" for figure in row), flush=True)

    means = map(statistics.geometric_mean, zip(*ratios))
    print("| geometric mean | |", *(f"{mean:.2f} |" for mean in means), end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--baton", default=str(ROOT / "build/baton"))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--seconds", type=float, default=2, help="of each side in each round")
    arguments = parser.parse_args()

    build = [arguments.baton, "kernel", "build"]
    plain = ["--name", PLAIN_KERNEL, "--patch", str(ROOT / "bench/plain-kasan.patch")]
    for command in (build, build + plain):
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    stress = ["--strategy", "stress"]
    unchanged = [*stress, "--kernel", PLAIN_KERNEL]
    compare(arguments, KERNEL_TESTS, {"auto": [], "stress": stress, "plain KASAN": unchanged})
    compare(arguments, PROGRAMS, {"1 job": [], "2 jobs": ["--jobs", "2"]})


if __name__ == "__main__":
    main()
