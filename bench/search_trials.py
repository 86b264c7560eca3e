"""Runs the trials of the search benchmark, and keeps each in a file of its own."""

import ctypes
import json
import os
import shutil
import signal
import subprocess
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from search_cases import BadInput

FORMAT = 1
PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Request:
    """A stored trial stands for as long as all of this is the same."""

    test: str
    digest: str
    strategy: str
    seed: int
    max_runs: int
    timeout: float
    options: list[str]

    def __str__(self) -> str:
        return f"{self.test}, {self.strategy}, seed {self.seed}"


@dataclass(frozen=True)
class Result:
    # Baton's verdict, or "error" if it gave none.
    verdict: str
    # The failure's title, or the reason for an error or for being inconclusive.
    detail: str = ""
    # Up to the failure, or else all that were made.
    runs: int = 0
    search_seconds: float = 0
    total_seconds: float = 0

    @property
    def found(self) -> bool:
        return self.verdict == "fail"


@dataclass(frozen=True)
class Trial:
    request: Request
    result: Result


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, request: Request) -> Path:
        return self.folder / request.strategy / f"{request.test}.{request.seed}.json"

    def load(self, request: Request) -> Result | None:
        """An error is no measurement, so its trial counts as missing."""
        path = self.path(request)
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise BadInput(f"{path} is of a later format than {FORMAT}; use another --out")
            result = Result(**stored["result"])
            is_current = stored["format"] == FORMAT and stored["request"] == asdict(request)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return None
        return result if is_current and result.verdict != "error" else None

    def save(self, trial: Trial) -> None:
        text = json.dumps({"format": FORMAT, **asdict(trial)}, indent=2)
        write_atomically(self.path(trial.request), text + "\n")

    def discard(self, strategy: str) -> None:
        for path in (self.folder / strategy).glob("*.json"):
            path.unlink()


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(path.name + ".partial")
    with partial.open("w", encoding="utf-8", errors="replace") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def end_with_parent() -> None:
    """A search that outlived a SIGKILL would slow down the trials of the resumed command."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def result_of(answer: Any) -> Result:
    if answer["interrupted"]:
        raise KeyboardInterrupt

    runs, detail = answer["runs"], answer["inconclusive_because"] or ""
    if answer["verdict"] == "fail":
        runs, detail = answer["failures"][0]["first_run"], answer["failures"][0]["title"]

    seconds = answer["seconds"]
    return Result(answer["verdict"], detail, runs, seconds["search"], seconds["total"])


def read_answer(status: int, output: str, errors: str) -> Result:
    if -status in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        raise KeyboardInterrupt

    try:
        answer = json.loads(output)
        if status in (0, 1, 4):
            return result_of(answer)
        cause = f"{answer['error']} {answer['remedy'] or ''}"
    except (ValueError, LookupError, TypeError):
        cause = errors[-1000:] or "no result was printed"

    ending = f"signal {-status}" if status < 0 else f"status {status}"
    return Result("error", f"{ending}: {cause.strip()}")


def run_trial(baton: str, test: Path, request: Request, scratch: Path) -> Result:
    command = [baton, "explore", str(test), "--json", "--out", str(scratch)]
    strategy, _, points = request.strategy.partition("@")
    command += ["--strategy", strategy, "--seed", str(request.seed)]
    command += ["--points", points] if points else []
    command += ["--max-runs", str(request.max_runs), "--timeout", str(request.timeout)]

    with subprocess.Popen(
        command + request.options,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        preexec_fn=end_with_parent,
    ) as process:
        try:
            output, errors = process.communicate()
        except KeyboardInterrupt:
            process.terminate()
            process.communicate()
            raise
        finally:
            shutil.rmtree(scratch, ignore_errors=True)

    return read_answer(process.returncode, output, errors)
