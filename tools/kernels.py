#!/usr/bin/env python3
"""Runs the kernel tests on each supported version of Linux. This is `./dev kernels`.

The tests name the kernels "default" and "races", so each version other than the stock one gets a
cache of its own in which those are built from its source. apt downloads the sources with a private
list, which leaves the system's alone.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import tomllib
import unittest
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TESTS = ROOT / "tests/kernel"
COMPAT = ROOT / "runtime/linux/compat"

USUAL_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
FOLDER = USUAL_CACHE / "baton-versions"

STOCK = "6.12"
VERSIONS = ["current", STOCK, "6.1"]

# For each of Debian's archives, the suites that have those sources.
SUITES = {"debian": ["trixie-backports", "bookworm"], "debian-security": ["bookworm-security"]}
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def private_apt_options() -> list[str]:
    """Writes a list of sources with the mirrors that the system uses, and fetches its indexes."""
    known = output_of("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)")
    mirrors = {uri.rstrip("/").rsplit("/", 1)[-1]: uri for uri in sorted(known.split())}
    if "debian" not in mirrors:
        sys.exit("apt has no mirror of Debian among its sources. Add one whose path is /debian.")

    state = FOLDER / "apt"
    (state / "lists/partial").mkdir(parents=True, exist_ok=True)
    (state / "sources.list").write_text("".join(
        f"deb [signed-by={KEYRING}] {mirrors[archive]} {suite} main\n"
        for archive, suites in SUITES.items() if archive in mirrors for suite in suites))

    options = ["-qq", f"-oDir::Etc::SourceList={state}/sources.list", "-oDir::Etc::SourceParts=-",
               f"-oDir::State::Lists={state}/lists", f"-oDir::Cache={state}"]
    subprocess.run(["apt-get", *options, "update"], check=True)
    return options


def download_source(version: str, apt: list[str]) -> Path:
    """Returns the tarball of Debian's newest package of that version."""
    if version == "current":
        found = output_of("apt-cache", *apt, "search", "--names-only", "^linux-source-[0-9]")
        series: list[str] = re.findall(r"^linux-source-(\d+\.\d+) ", found, re.MULTILINE)
        version = max(series, key=lambda one: [int(number) for number in one.split(".")])

    package = f"linux-source-{version}"
    with tempfile.TemporaryDirectory(dir=FOLDER) as folder:
        subprocess.run(["apt-get", *apt, "-oAPT::Sandbox::User=root", "download", package],
                       cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "--extract", *Path(folder).glob("*.deb"), folder], check=True)
        tarball = f"{package}.tar.xz"
        return Path(folder, "usr/src", tarball).replace(FOLDER / tarball)


def cache_of(version: str) -> Path:
    return USUAL_CACHE if version == STOCK else FOLDER / version


def names_in(suite: unittest.TestSuite) -> Iterator[str]:
    for test in suite:
        yield from names_in(test) if isinstance(test, unittest.TestSuite) else [test.id()]


def choose_tests(version: str, patterns: list[str]) -> dict[str, list[str]]:
    """The tests to run, by their file. It prints those that need what this version lacks."""
    lacking: dict[str, list[str]] = tomllib.loads((TESTS / "lacking.toml").read_text())[version]
    sys.path.insert(0, str(ROOT / "tests"))
    loader = unittest.TestLoader()
    names = list(names_in(loader.discover(str(TESTS))))
    if loader.errors:
        sys.exit(str(loader.errors[0]))

    chosen: dict[str, list[str]] = {}
    for name in names:
        reasons = [what for what, tests in lacking.items()
                   if any(fnmatchcase(name, test) for test in tests)]
        if not any(fnmatchcase(name, pattern) for pattern in patterns):
            continue

        if reasons:
            print(f"{version}: not run, for lack of {reasons[0]}: {name}", flush=True)
        else:
            file, test = name.split(".", 1)
            chosen.setdefault(file, []).append(test)
    return chosen


def run_tests(version: str, patterns: list[str], environment: dict[str, str]) -> list[str]:
    """Returns the logs of the files in which a test failed."""
    logs = FOLDER / "logs" / version
    logs.mkdir(parents=True, exist_ok=True)

    def passes(file: str) -> bool:
        with (logs / f"{file}.log").open("w") as log:
            status = subprocess.call(
                [sys.executable, "-B", TESTS / f"{file}.py", "-v", *chosen[file]],
                env=environment, stdout=log, stderr=log)
        print(f"{version}: {file}: {'FAILED' if status else 'passed'}", flush=True)
        return status == 0

    chosen = choose_tests(version, patterns)
    if not chosen:
        sys.exit(f"No test for {version} matches {' or '.join(patterns)}.")
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = dict(zip(chosen, pool.map(passes, chosen)))
    return [str(logs / f"{file}.log") for file, passed in results.items() if not passed]


def names_that_no_version_has() -> set[str]:
    trees = [cache_of(version) / "baton/kernels/default/tree" for version in VERSIONS]
    unknown = [output_of("sh", COMPAT / "unknown-names.sh", tree, COMPAT / "names.h")
               for tree in trees]
    return set.intersection(*(set(names.split()) for names in unknown))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev kernels", description=__doc__.splitlines()[0])
    parser.add_argument("versions", nargs="*", metavar="VERSION", default=VERSIONS,
                        help=f"{', '.join(VERSIONS)} (default: all)")
    parser.add_argument("--only", action="append", metavar="PATTERN",
                        help="run only these tests, as in 'test_races.KnownRaces.*'")
    arguments = parser.parse_args()
    if unknown := set(arguments.versions) - set(VERSIONS):
        parser.error(f"{unknown.pop()} is none of {', '.join(VERSIONS)}")

    baton = os.environ.get("BATON", str(ROOT / "build/baton"))
    apt = private_apt_options()
    faults = []
    for version in arguments.versions:
        source = [] if version == STOCK else [str(download_source(version, apt))]
        environment = {**os.environ, "BATON": baton, "PYTHONPATH": str(ROOT / "tests"),
                       "XDG_CACHE_HOME": str(cache_of(version))}
        build = [str(ROOT / "bench/kernel-races/build-kernel.sh"), baton, *source]
        if subprocess.call(build, env=environment):
            faults.append(f"{version}: the kernels do not build")
        else:
            logs = run_tests(version, arguments.only or ["*"], environment)
            faults += [f"{version}: see {log}" for log in logs]

    if not faults and set(arguments.versions) == set(VERSIONS):
        faults = [f"no supported version has {name}, which {COMPAT / 'names.h'} lists"
                  for name in sorted(names_that_no_version_has())]

    print("\n".join(faults) or "All passed.")
    return 1 if faults else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.cmd[0]} failed; its own message is above.")
