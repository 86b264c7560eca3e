"""Control holds when the VM's CPUs really run at once, as they do under KVM."""

import os
import unittest
from pathlib import Path

from harness import FAILURE, KERNEL, ROOT, CommandTest, outputs, repeats

DUP = ROOT / "examples/kernel/dup-vs-close.c"
RACES = ROOT / "bench/kernel-races"
SCENARIO = [ROOT / "tests/kernel/cases/run-scenario.c", "--kernel", KERNEL,
            "--module", ROOT / "tests/kernel/planted_bugs"]


class ParallelCpus(CommandTest):
    def start(self, *arguments, env=None):
        path = f"{Path(__file__).resolve().parent}/parallel_cpus:{os.environ['PATH']}"
        return super().start(*arguments, "--no-kvm", env={"PATH": path, **(env or {})})

    def check_replays(self, *test):
        [failure] = self.json("explore", *test, status=FAILURE)["failures"]
        count = repeats(3, 100)
        again = self.json("replay", *test, "--schedule", failure["schedule"], "--repeat", count,
                          status=FAILURE)
        self.assertEqual((again["failed_runs"], again["ordering"]), (count, "forced"))
        return failure["title"]

    def check_repeats(self, *test):
        result = self.json("explore", *test, "--min-runs", repeats(300, 10000))
        self.assertEqual((result["complete"], result["warnings"]), (True, []))
        self.assertEqual(result["kernel"]["accelerator"], "emulation")
        return outputs(result)

    def test_runs_repeat(self):
        self.assertEqual(len(self.check_repeats(DUP, "--kernel", KERNEL)), 3)

    def test_runs_with_deferred_work_repeat(self):
        twin = [*SCENARIO, "--cflag=-DFIXED"]
        self.assertEqual(self.check_repeats(*twin, "--cflag=-DSCENARIO=work"), {"sent", "not sent"})

    def test_a_race_with_a_kernel_thread(self):
        title = self.check_replays(*SCENARIO, "--cflag=-DSCENARIO=kthread")
        self.assertEqual(title, "use-after-free in logger_write")

    def test_a_race_with_interrupts_off(self):
        title = self.check_replays(RACES / "foreground-group.c", "--kernel", "races")
        self.assertEqual(title, "use-after-free in put_pid")


if __name__ == "__main__":
    unittest.main()
