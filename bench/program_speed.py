#!/usr/bin/env python3
"""Compares Baton's runs of a program with plain ones, and with ThreadSanitizer's.

usage: program_speed.py [BATON]

All is kept to one core, and the two sides of each ratio take turns. Run it on a quiet machine.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
BATON = str(Path(sys.argv[1] if len(sys.argv) > 1 else HERE.parent / "build/baton").resolve())
ROUNDS = 3
SMALL_RUNS = 2000
LARGE_RUNS = 10
SHAPES = ["arrays", "calls", "table", "locks", "atomics", "races"]


@dataclass
class Search:
    seconds_per_run: float
    megabytes: float


def build(compiler: list[str], name: str, output: str) -> str:
    source = HERE / "programs" / f"{name}.c"
    subprocess.run([*compiler, "-O1", "-g", "-pthread", source, "-o", output], check=True)
    return f"./{output}"


def seconds_per_plain_run(runs: int, *command: str) -> float:
    return float(subprocess.check_output(["./repeat", str(runs), *command])) / runs


def explore(runs: int, program: str, *arguments: str) -> Search:
    """The time is the whole command's: starting, checks for repeatability and saving included."""
    command = [BATON, "explore", program, "--json", f"--min-runs={runs}", f"--max-runs={runs}"]
    command += ["--strategy=bounded", "--races=warn", "--", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout is not None
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]

    assert result["verdict"] == "pass" and result["runs"] == runs, result
    return Search(result["seconds"]["total"] / runs, usage.ru_maxrss / 1024)


def compare_small() -> None:
    plain = build(["cc"], "small", "small-plain")
    instrumented = build([BATON, "cc"], "small", "small")

    rounds = [
        (seconds_per_plain_run(SMALL_RUNS, plain), explore(SMALL_RUNS, instrumented))
        for _ in range(ROUNDS)
    ]
    theirs = 1 / statistics.median(seconds for seconds, _ in rounds)
    ours = 1 / statistics.median(search.seconds_per_run for _, search in rounds)
    print(f"small: {ours:.0f} controlled runs a second, {theirs:.0f} plain: {ours / theirs:.2f}x")


def compare_large() -> None:
    os.environ["TSAN_OPTIONS"] = "report_bugs=0"
    sanitised = build(["cc", "-fsanitize=thread"], "large", "large-tsan")
    instrumented = build([BATON, "cc"], "large", "large")

    for shape in SHAPES:
        rounds = [
            (seconds_per_plain_run(2, sanitised, shape), explore(LARGE_RUNS, instrumented, shape))
            for _ in range(ROUNDS)
        ]
        theirs = statistics.median(seconds for seconds, _ in rounds)
        ours = statistics.median(search.seconds_per_run for _, search in rounds)
        megabytes = max(search.megabytes for _, search in rounds)
        print(
            f"{shape}: {ours * 1000:.0f} ms a run, ThreadSanitizer {theirs * 1000:.0f} ms: "
            f"{ours / theirs:.2f}x, in {megabytes:.0f} MB",
            flush=True,
        )


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        build(["cc"], "repeat", "repeat")
        compare_small()
        compare_large()


if __name__ == "__main__":
    main()
