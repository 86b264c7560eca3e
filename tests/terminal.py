"""Drives `baton tui` through a tmux server of the test's own."""

import os
import re
import shlex
import subprocess
import time

from harness import BATON, CommandTest, children_of, wait_for

# A first run may have to boot a kernel, on a busy machine.
PATIENCE = float(os.environ.get("BATON_TEST_PATIENCE", 300))


class TerminalTest(CommandTest):
    servers = 0

    def tmux(self, *words, server=None):
        socket = self.folder / f"socket-{server or self.servers}"
        command = ["tmux", "-u", "-f", "/dev/null", "-S", socket, *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    def open(self, *arguments, variables=(), size=(80, 24)):
        """A shell says what Baton left behind: its status, and whether the modes are as before."""
        words = ["env", "LC_ALL=C.UTF-8", *variables, BATON, "tui", *arguments]
        baton = shlex.join(map(str, words))
        script = f"""ulimit -c 0; modes=$(stty -g); echo before; {baton}; echo "status $?"
                     [ "$modes" = "$(stty -g)" ] && echo restored; exec sleep 1000"""

        window = ["-x", size[0], "-y", size[1], "-c", self.folder]
        self.servers += 1
        self.tmux("new-session", "-d", *window, "sh", "-c", script)
        self.addCleanup(self.tmux, "kill-server", server=self.servers)
        self.tmux("set", "-g", "set-clipboard", "on", ";", "set", "-s", "escape-time", "0")
        return self.sees(r"7 Diagram|status \d")

    def pid(self):
        shell = int(self.tmux("display", "-p", "#{pane_pid}"))
        return wait_for(lambda: children_of(shell, "baton"))[0]

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def sees(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, screen := self.screen(), re.MULTILINE):
            self.assertLess(time.monotonic(), deadline, f"no {pattern!r} in:\n{screen}")
            time.sleep(0.02)
        return screen

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def answer(self, key, text):
        self.press(key, "C-u")
        self.press("-l", text)
        self.press("Enter")

    def find(self, text):
        self.answer("/", text)
        return self.sees(f"^>.*{re.escape(text)}")

    def order(self, text):
        """Makes the access with this text come before the next that it conflicts with."""
        self.find(text)
        self.press("Enter", "c", "Enter")
