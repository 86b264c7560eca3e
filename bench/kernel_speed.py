#!/usr/bin/env python3
"""Measures how fast Baton runs tests on the default kernel, under emulation.

Run it on a quiet machine. Each figure is the median of the rounds, which take turns so that a
change in the machine's load falls on all alike.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DUP = str(ROOT / "examples/kernel/dup-vs-close.c")
MANY_THREADS = str(ROOT / "tests/kernel/cases/many-threads.c")
PANICKING = str(ROOT / "bench/kernel-races/timerfd-cancel.c")
# This measures the target, and not the search.
SIMPLEST = ["--strategy", "aba"]
PANICS = 10
SCENARIO = str(ROOT / "tests/kernel/cases/run-scenario.c")
PLANTED_BUGS = str(ROOT / "tests/kernel/planted_bugs")


class Bench:
    def __init__(self, baton: str, folder: str) -> None:
        self.baton = baton
        self.folder = folder

    def run(self, *arguments: str) -> Any:
        command = [self.baton, *arguments, "--no-kvm", "--json"]
        result = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if result.returncode > 1:
            raise SystemExit(result.stderr)
        return json.loads(result.stdout)

    def rate(self, test: str, *options: str) -> float:
        """The search's clock starts when its first run ends."""
        result = self.run("explore", test, *SIMPLEST, *options)
        return float((result["runs"] - 1) / result["seconds"]["search"])

    def whole_command(self) -> float:
        start = time.monotonic()
        self.run("explore", DUP, *SIMPLEST)
        return time.monotonic() - start

    def panic_cycle(self) -> float:
        """From one run to the next, where each ends in a panic: so an upper bound on the pause."""
        return self.failure_cycle(PANICKING, "--kernel", "races")

    def deadlock_cycle(self, name: str) -> float:
        """The same for a deadlock: an upper bound on the time that it takes to report one."""
        return self.failure_cycle(SCENARIO, "--module", PLANTED_BUGS, f"--cflag=-DSCENARIO={name}")

    def failure_cycle(self, *test: str) -> float:
        found = self.run("explore", *test)["failures"][0]
        replay = ["replay", *test, "--schedule", found["schedule"]]

        one = self.run(*replay)
        more = self.run(*replay, "--repeat", str(1 + PANICS))
        assert more["failed_runs"] == 1 + PANICS
        return float(more["seconds"]["total"] - one["seconds"]["total"]) / PANICS


def figures(bench: Bench) -> dict[str, Callable[[], float]]:
    def threads(count: int) -> float:
        return bench.rate(MANY_THREADS, f"--cflag=-DTHREADS={count}", "--min-runs", "1000")

    return {
        "dup/close, one search, runs/s": lambda: bench.rate(DUP),
        "dup/close, one search, forking, runs/s": lambda: bench.rate(DUP, "--isolation", "fork"),
        "dup/close, 2,000 runs, runs/s": lambda: bench.rate(DUP, "--min-runs", "2000"),
        "dup/close, 100 runs, forking, runs/s": lambda: bench.rate(
            DUP, "--isolation", "fork", "--min-runs", "100"
        ),
        "dup/close, the whole command, s": bench.whole_command,
        "from one panic to the next, s": bench.panic_cycle,
        "from one mutex cycle to the next, s": lambda: bench.deadlock_cycle("mutex_cycle"),
        "from one spinlock cycle to the next, s": lambda: bench.deadlock_cycle("spinlock_cycle"),
        "from one lost wake-up to the next, s": lambda: bench.deadlock_cycle("lost_wake_up"),
        "eventfd, 2 threads, runs/s": lambda: threads(2),
        "eventfd, 4 threads, runs/s": lambda: threads(4),
        "eventfd, 8 threads, runs/s": lambda: threads(8),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--baton", default=str(ROOT / "build/baton"))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([ROOT / "bench/kernel-races/build-kernel.sh", arguments.baton], check=True)
        bench = Bench(arguments.baton, folder)
        for count in (2, 4, 8):
            bench.run("trace", MANY_THREADS, f"--cflag=-DTHREADS={count}")

        measures = figures(bench)
        rounds = [[measure() for measure in measures.values()] for _ in range(arguments.rounds)]

    medians = []
    for label, values in zip(measures, zip(*rounds)):
        medians.append(statistics.median(values))
        print(f"{label:42} {medians[-1]:8.2f}   ({min(values):.2f} to {max(values):.2f})")
    print(f"{'reset against fork, one search':42} {medians[0] / medians[1]:8.1f}")
    print(f"{'reset against fork, sustained':42} {medians[2] / medians[3]:8.1f}")


if __name__ == "__main__":
    main()
