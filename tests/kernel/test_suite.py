"""`baton test` with the known races' committed schedules, and baton.h in a test case."""

import os
import shlex
import shutil
import unittest
from pathlib import Path

from harness import BROKEN, FAILURE, KERNEL, ROOT, CommandTest

RACES = ROOT / "bench/kernel-races"
MARKS = ROOT / "tests/kernel/cases/marks.c"

# Their whole searches take hundreds of runs or more.
LARGE = {"jbd2-cancel-revoke.c", "key-collector.c", "packet-ring-version.c"}


class CommittedSchedules(CommandTest):
    def suite(self, *options, **expected):
        schedules = [str(schedule) for schedule in sorted(RACES.glob("*.toml"))]
        finished = self.json("test", *schedules, *options, **expected)["tests"]
        self.assertEqual([result["schedule"] for result in finished], schedules)
        return finished

    def test_they_fail_without_the_fixes(self):
        for result in self.suite("--kernel", "races", status=FAILURE):
            with self.subTest(result["test"]):
                self.assertEqual((result["verdict"], result["ordering"]), ("fail", "forced"))
                self.assertFalse(result["explored"])

    def test_they_pass_with_the_fixes_and_say_why(self):
        results = self.suite("--max-runs", 200)
        for result in results:
            with self.subTest(result["test"]):
                self.assertTrue(result["complete"] or Path(result["test"]).name in LARGE)
                self.assertRegex(result["reason"], rf"{result['ordering']}.*found no failure")
        self.assertRegex(results[-1]["reason"], r"prevented: .*ctx->cancel_lock")


class Bisecting(CommandTest):
    def with_qemu_option(self, option):
        """An environment in which the real QEMU gets one more option."""
        qemu = "qemu-system-x86_64"
        script = f'#!/bin/sh\nexec {shutil.which(qemu)} "$@" {option}\n'
        self.write(f"bin/{qemu}", script).chmod(0o755)
        return {"PATH": f"{self.folder}/bin:{os.environ['PATH']}"}

    def test_a_kernel_that_does_not_boot_is_skipped(self):
        without_init = self.with_qemu_option("-initrd " + shlex.quote(str(MARKS)))
        test = ["test", MARKS, "--kernel", KERNEL, "--no-kvm"]
        self.assertIn("did not boot", self.baton(*test, status=BROKEN, env=without_init).stdout)
        self.baton(*test, "--bisect", status=125, env=without_init)

    def test_a_qemu_that_does_not_start_stops_it(self):
        self.baton("test", MARKS, "--kernel", KERNEL, "--bisect", status=128,
                   env=self.with_qemu_option("-no-such-option"))


class Header(CommandTest):
    def test_a_schedule_of_marks_serves_on_a_kernel_and_locally(self):
        self.write(
            "marks.toml",
            """
            format = 1

            [[switch]]
            before = "thread 1: mark checked"
            to = "thread 2"
            """,
        )

        for options in ([], ["--user"]):
            with self.subTest(options):
                suite = self.json("test", MARKS, "--schedules", ".", *options, status=FAILURE)
                (result,) = suite["tests"]
                failure = result["failure"]
                self.assertEqual(result["ordering"], "forced")
                self.assertEqual(failure["title"], "check(owners == 1) failed in test_end")
                self.assertIn("2 threads claimed it", failure["report"])


if __name__ == "__main__":
    unittest.main()
