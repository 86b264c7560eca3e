"""Follows docs/walk-through.md: writes its files, runs its commands, and compares their output."""

import os
import re
import subprocess
import unittest
from pathlib import Path

from harness import BATON, ROOT, CommandTest

BLOCK = re.compile(r"(?:`(?P<file>[^`\n]+)`:\n\n)?```(?P<kind>\w+)\n(?P<text>.*?)```", re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)


def pattern_for(shown):
    """A line of "..." stands for any lines, and a number of runs for any number."""
    lines = [r"(?:.*\n)*?" if line == "..." else re.escape(line) + r"\n" for line in shown]
    return re.sub(r"(?<=of\\ )\d+(?=\\ runs)|(?<=Run\\ )\d+", r"\\d+", "".join(lines))


class WalkThrough(CommandTest):
    def shell(self, command):
        identity = {
            f"GIT_{role}_{part}": value
            for role in ("AUTHOR", "COMMITTER")
            for part, value in (("NAME", "Test"), ("EMAIL", "test@example.org"))
        }
        path = f"{Path(BATON).parent}:{os.environ['PATH']}"
        return subprocess.run(
            ["sh", "-c", command],
            cwd=self.folder,
            env={**os.environ, **identity, "PATH": path, "GIT_CONFIG_GLOBAL": os.devnull},
            capture_output=True,
            text=True,
        )

    def run_session(self, text):
        """Returns the exit statuses."""
        parts = COMMAND.split(text)[1:]
        statuses = []
        for command, shown in zip(parts[::2], parts[1::2]):
            done = self.shell(command)
            matches = re.fullmatch(pattern_for(shown.splitlines()), done.stdout)
            self.assertTrue(matches, f"{command}\n{done.stderr}{done.stdout}")
            statuses.append(done.returncode)
        return statuses

    def test_every_step_goes_as_written(self):
        self.shell("git init -q && mkdir tests")
        statuses = []
        for block in BLOCK.finditer((ROOT / "docs/walk-through.md").read_text()):
            if block["kind"] == "console":
                statuses += self.run_session(block["text"])
            else:
                (self.folder / block["file"]).write_text(block["text"])

        self.assertEqual(statuses, [1, 0, 1, 1, 0, 0, 0, 0])
        self.assertIn("tests/last-item.toml", self.shell("git ls-tree -r HEAD").stdout)


if __name__ == "__main__":
    unittest.main()
