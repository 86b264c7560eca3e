#!/usr/bin/env python3
"""Measures how soon each strategy finds the bugs of some tests, and writes a table and a plot.

A trial is one `baton explore` of one test, with one strategy and one seed. Each is stored as it
ends, so the same command goes on where it stopped, and tries errors again. A new Baton or kernel
does not make a stored trial stale: use --redo for that. Options after -- go to `baton explore`.
A strategy such as pos@syscalls runs with that value of --points.

Exit status: 1 for a failure and 4 for an inconclusive trial, both only with --expect-pass; 2 for
bad input; 3 if a trial ended in an error.
"""

import argparse
import fcntl
import itertools
import math
import re
import shutil
import signal
import sys
from pathlib import Path

from search_cases import BadInput, Case, find_cases, option_names
from search_plot import plot_text
from search_table import table_text
from search_trials import Request, Store, Trial, run_trial, write_atomically

ROOT = Path(__file__).resolve().parent.parent
PASS, FAILURE, BAD_INPUT, BROKEN, INCONCLUSIVE = range(5)
OWN_OPTIONS = {"--strategy", "--seed", "--max-runs", "--timeout", "--json", "--out"}


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number from 1, not '{text}'")
    return int(text)


def seconds(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a number of seconds above 0, not '{text}'")
    return float(text)


def strategies(text: str) -> list[str]:
    if not re.fullmatch(r"\w[\w@-]*(,\w[\w@-]*)*", text):
        raise argparse.ArgumentTypeError(f"expected names such as auto,stress, not '{text}'")
    return list(dict.fromkeys(text.split(",")))


def parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        usage="%(prog)s FOLDER_OR_TEST... --out DIR [OPTION...] [-- EXPLORE_OPTION...]",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("tests", nargs="+", type=Path, metavar="FOLDER_OR_TEST", help="sources or executables")
    add("--out", required=True, type=Path, metavar="DIR", help="for the trials, table and plot")
    add("--strategies", type=strategies, default="auto,stress", metavar="A,B", help="%(default)s")
    add("--seeds", type=count, default=3, metavar="N", help="try seeds 1 to N (%(default)s)")
    add("--kernel", metavar="NAME", help="the kernel to run test cases on")
    add("--baton", default=str(ROOT / "build/baton"), metavar="PATH", help="build/baton")
    add("--max-runs", type=count, default=20000, metavar="N", help="of a trial (%(default)s)")
    add("--timeout", type=seconds, default=120.0, metavar="SECONDS", help="of a trial (120)")
    add("--expect-pass", action="store_true", help="list any failure, and exit with 1")
    add("--redo", type=strategies, action="extend", metavar="STRATEGY", help="discard its trials")

    end = words.index("--") if "--" in words else len(words)
    arguments = parser.parse_intermixed_args(words[:end])
    kernel = ["--kernel", arguments.kernel] if arguments.kernel else []
    arguments.extra = kernel + words[end:][1:]
    arguments.redo = arguments.redo or []
    return arguments


def check(arguments: argparse.Namespace) -> None:
    if not shutil.which(arguments.baton):
        raise BadInput(f"cannot run {arguments.baton}; build it with ./dev build, or use --baton")
    if arguments.out.exists() and not arguments.out.is_dir():
        raise BadInput(f"--out {arguments.out} is not a folder")
    if taken := sorted(OWN_OPTIONS & option_names(arguments.extra)):
        raise BadInput(f"{taken[0]} cannot follow --, since the benchmark sets it; see --help")
    if unknown := sorted(set(arguments.redo) - set(arguments.strategies)):
        raise BadInput(f"--redo {unknown[0]} is not among --strategies")


def run_trials(cases: list[Case], arguments: argparse.Namespace) -> list[Trial]:
    store = Store(arguments.out / "trials")
    for strategy in arguments.redo:
        store.discard(strategy)

    # Strategies take turns, so that a change in the machine's load falls on all alike.
    plan = list(itertools.product(range(1, arguments.seeds + 1), cases, arguments.strategies))
    caps = (arguments.max_runs, arguments.timeout)
    scratch = arguments.out / "trials/.running"

    trials = []
    for number, (seed, case, strategy) in enumerate(plan, 1):
        request = Request(case.name, case.digest, strategy, seed, *caps, case.options)
        result = store.load(request)
        if result is None:
            result = run_trial(arguments.baton, case.path, request, scratch)
            store.save(Trial(request, result))

            state = result.detail if result.verdict == "error" else f"run {result.runs:,}"
            print(f"[{number}/{len(plan)}] {request}: {result.verdict}, {state}", file=sys.stderr)
        trials.append(Trial(request, result))
    return trials


def exit_status(trials: list[Trial], expect_pass: bool) -> int:
    verdicts = {trial.result.verdict for trial in trials}
    if expect_pass and "fail" in verdicts:
        return FAILURE
    if "error" in verdicts:
        return BROKEN
    return INCONCLUSIVE if expect_pass and "inconclusive" in verdicts else PASS


def benchmark(arguments: argparse.Namespace) -> int:
    check(arguments)
    cases = find_cases(arguments.tests, arguments.extra)

    (arguments.out / "trials").mkdir(parents=True, exist_ok=True)
    with (arguments.out / "trials/.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise BadInput(f"another benchmark is using {arguments.out}") from error

        trials = run_trials(cases, arguments)
        table = table_text(trials, arguments.expect_pass)
        write_atomically(arguments.out / "table.md", table)
        write_atomically(arguments.out / "plot.svg", plot_text(trials))

    print(table, end="")
    return exit_status(trials, arguments.expect_pass)


def main() -> int:
    try:
        return benchmark(parse(sys.argv[1:]))
    except (BadInput, OSError) as error:
        print(f"search.py: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        print("Interrupted. The same command, without --redo, goes on from here.", file=sys.stderr)
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main())
