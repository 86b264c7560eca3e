"""Runs build/baton as a user would, each test in a folder of its own."""

import contextlib
import faulthandler
import json
import os
import pty
import re
import shlex
import signal
import subprocess
import tempfile
import textwrap
import threading
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BATON = os.environ.get("BATON", str(ROOT / "build/baton"))

# To try a change to the runtime while other Batons use the default kernel.
KERNEL = os.environ.get("BATON_TEST_KERNEL", "default")

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "baton"

PASS, FAILURE, BAD_INPUT, BROKEN, INCONCLUSIVE = range(5)

# A shell's `&` makes a command ignore Ctrl-C, and Baton would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

# CTest ends a file's tests after 1,500 seconds, and would not say where they were.
faulthandler.dump_traceback_later(1400)


def repeats(usual, thorough):
    """BATON_THOROUGH=1 gives the counts that the docs cite, which take several times as long."""
    return thorough if os.environ.get("BATON_THOROUGH") else usual


def up_to(preemptions):
    """For a large search that has to be complete. By default a slow machine would cut it short."""
    return "--preemptions", preemptions, "--timeout", 1200


def outputs(result):
    return {outcome["output"].strip() for outcome in result["outcomes"]}


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def fill(folder):
    """Takes all the room that is left, with the file that it returns."""
    with contextlib.suppress(OSError), (folder / "ballast").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 16))
    return folder / "ballast"


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def children_of(pid, name):
    found, lists = [], []
    with contextlib.suppress(OSError):
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    for child in " ".join(lists).split():
        try:
            if Path(f"/proc/{child}/comm").read_text().startswith(name):
                found.append(int(child))
        except OSError:
            continue
    return found


def freeze(pid, seconds):
    """Stops a process with all its descendants for a while, as pausing their container would."""
    stopped, waiting = [], [pid]
    while waiting:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process := waiting.pop(), signal.SIGSTOP)
            stopped.append(process)
            waiting += children_of(process, "")

    time.sleep(seconds)
    for process in stopped:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, signal.SIGCONT)


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] != "Z"
    except OSError:
        return False


class CommandTest(unittest.TestCase):
    maxDiff = None
    launcher = ()

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="baton tést ")))

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def fifo(self, name, contents):
        """Unlike a file, it keeps what one run has done to it for the next."""
        os.mkfifo(self.folder / name)
        end = self.enterContext((self.folder / name).open("r+b", buffering=0))
        end.write(contents)
        return end

    def small_disk(self, size):
        """A folder on a tmpfs for the later commands of this test, and the test's own way to it."""
        folder = self.folder / "disk"
        folder.mkdir()

        # A chroot allows no user namespace, nor do some distributions. There it takes root.
        namespace = ["unshare", "--map-root-user", "--mount"]
        is_private = subprocess.run([*namespace, "true"], capture_output=True).returncode == 0
        as_root = ["sudo", "--non-interactive"] if os.geteuid() != 0 else []

        script = 'mount -t tmpfs -o size=$1 none "$2" && echo && { read -r; umount --lazy "$2"; }'
        holder = self.enterContext(subprocess.Popen(
            [*(namespace if is_private else as_root), "bash", "-c", script, "", size, folder],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE))
        self.assertEqual(holder.stdout.readline(), b"\n",
                         "this test mounts a tmpfs: it needs user namespaces, root or sudo")
        if not is_private:
            return folder, folder

        self.launcher = ["nsenter", f"--target={holder.pid}", "--user", "--mount",
                         "--preserve-credentials", f"--wd={self.folder}"]
        return folder, Path(f"/proc/{holder.pid}/root{folder}")

    def start(self, *arguments, env=None, stderr=subprocess.PIPE):
        process = subprocess.Popen(
            [*self.launcher, BATON, *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=stderr,
            text=True,
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def start_until(self, progress, *arguments):
        """Returns the process once its progress line has matched a regular expression.

        Only a terminal gets that line often. What the process has said there is in its `said`.
        """
        ours, theirs = pty.openpty()
        process = self.start(*arguments, env={"TERM": "xterm"}, stderr=theirs)
        os.close(theirs)
        process.said = ""

        def listen():
            with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as terminal:
                while text := terminal.read(4096):
                    process.said += text.decode(errors="replace")

        listener = threading.Thread(target=listen, daemon=True)
        listener.start()
        wait_for(lambda: re.search(progress, process.said) or not listener.is_alive())
        self.assertRegex(process.said, progress)
        return process

    def baton(self, *arguments, status=PASS, env=None):
        process = self.start(*arguments, env=env)
        stdout, stderr = process.communicate()
        self.assertEqual(process.returncode, status, f"{stderr}\n{stdout[:20000]}")
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def json(self, command, *arguments, status=PASS, env=None):
        finished = self.baton(command, "--json", *arguments, status=status, env=env)
        result = json.loads(finished.stdout)
        self.assertEqual(result["format"], 1)
        return result

    def source_options(self):
        """For `kernel build`: the source of the default kernel, which `./dev kernels` changes."""
        kernels = json.loads(self.baton("kernel", "list", "--json").stdout)["kernels"]
        return ["--source", *(one["source"] for one in kernels if one["name"] == "default")]

    def printed_replay(self, text):
        """The arguments of the last replay command that Baton printed in `text`."""
        return shlex.split(re.findall(r"Replay: (.*)", text)[-1])[1:]

    def refusal(self, *arguments, status=BAD_INPUT, env=None):
        result = self.baton(*arguments, status=status, env=env)
        self.assertEqual(result.stdout, "")
        return result.stderr
