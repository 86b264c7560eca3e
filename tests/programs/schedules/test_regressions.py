"""Committed schedules against real fixes, wrong fixes, and a history to bisect."""

import shutil
import subprocess
import unittest

from harness import BATON, FAILURE, ROOT, CommandTest

EXAMPLES = ROOT / "examples/programs"
SKIP, STOP = 125, 128


class ExampleTest(CommandTest):
    def commit_schedule(self, name):
        """Returns the copy of the example, which has its failing schedule beside it."""
        source = self.folder / name
        shutil.copy(EXAMPLES / name, source)
        (failure,) = self.json("explore", name, status=FAILURE)["failures"]
        shutil.copy(self.folder / failure["schedule"], source.with_suffix(".toml"))
        return source

    def patch(self, folder, source):
        patch = ROOT / "tests/programs/cases" / folder / source.with_suffix(".patch").name
        subprocess.run(["patch", "-s", "-p1", "-i", patch], cwd=self.folder, check=True)


class Fixes(ExampleTest):
    def test_a_wrong_fix_is_caught_and_the_real_one_passes(self):
        for example in sorted(EXAMPLES.glob("*.c*")):
            if example.name.startswith("."):
                continue

            with self.subTest(example.name):
                source = self.commit_schedule(example.name)
                self.patch("wrong-fixes", source)
                (wrong,) = self.json("test", source, status=FAILURE)["tests"]
                self.assertIsNotNone(wrong["schedule"])

                shutil.copy(example, source)
                self.patch("fixes", source)
                (real,) = self.json("test", source)["tests"]
                self.assertTrue(real["complete"])
                self.assertRegex(real["reason"], r"forced|prevented|stale")


class Bisect(ExampleTest):
    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
        command = ["git", *identity, "-c", "commit.gpgsign=false", *arguments]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def test_it_finds_the_commit_that_brought_in_the_race(self):
        source = self.commit_schedule("lost-update.c")
        racy = source.read_text()
        self.patch("fixes", source)
        locked = source.read_text()
        renamed = racy.replace("deposit", "pay_in")

        self.git("init", "-q")
        history = [locked] * 3 + ["int main(", locked, racy, renamed, renamed]
        for number, text in enumerate(history):
            source.write_text(f"// Version {number}\n{text}")
            self.git("add", source.name)
            self.git("commit", "-q", "-m", f"Version {number}")

        self.git("bisect", "start", "HEAD", "HEAD~7")
        self.git("bisect", "run", BATON, "test", "--bisect", source.name)
        self.assertEqual(self.git("log", "-1", "--format=%s", "bisect/bad"), "Version 5\n")
        self.assertRegex(self.git("bisect", "log"), r"# skip: \S+ Version 3")

    def test_only_a_failure_marks_a_commit_as_bad(self):
        self.write("alone.c", "int main(void) { return 0; }")
        self.baton("test", "--bisect", "alone.c", status=SKIP)
        self.baton("test", "--bisect", "not-built", status=SKIP)
        self.baton("test", "--bisect", "alone.c", "--misspelt", status=STOP)
        self.baton("test", "--bisect", "alone.c", "--input", "missing", status=STOP)
        self.baton("test", "--bisect", "alone.c", status=STOP, env={"PATH": str(self.folder)})


if __name__ == "__main__":
    unittest.main()
