"""The terminal interface on real kernels."""

import os
import shutil
import signal
import unittest

from harness import KERNEL, ROOT, children_of, is_alive, outputs, wait_for
from terminal import TerminalTest

FSTAT = [ROOT / "examples/kernel/fstat-vs-fchown.c", "--kernel", KERNEL]
TIMERFD = ROOT / "bench/kernel-races/timerfd-cancel.c"
SCENARIO = [ROOT / "tests/kernel/cases/run-scenario.c", "--kernel", KERNEL]
SCENARIO += ["--module", ROOT / "tests/kernel/planted_bugs"]


class OnAKernel(TerminalTest):
    def test_two_constraints_tear_the_owner_and_the_schedule_replays(self):
        self.assertIn("run 1  pass  uid=0 gid=0", self.open(*FSTAT))
        self.order("read inode->i_uid")
        self.order("write inode->i_gid")
        self.sees("Constraint 2 is added")

        self.press("r")
        screen = self.sees(r"run 2  pass  uid=0 gid=1 +order: 2 forced")
        self.assertRegex(screen, r"(?m)^>.*read inode->i_gid = 1")

        self.answer("w", "torn.toml")
        self.sees("Saved torn.toml")
        again = self.json("replay", *FSTAT, "--schedule", "torn.toml", "--repeat", 20)
        self.assertEqual((outputs(again), again["ordering"]), ({"uid=0 gid=1"}, "forced"))

    def test_a_panic_is_a_result(self):
        self.open(TIMERFD, "--kernel", "races")
        self.press("e")
        self.sees(r"run 2  fail  list corruption in __timerfd")
        self.press("5")
        self.sees("list_del corruption")

        self.press("D", "r")
        self.sees(r"run \d+  pass")

    def test_a_killed_vm_is_a_result(self):
        self.open(*FSTAT)
        [vm] = children_of(self.pid(), "qemu")
        os.kill(vm, signal.SIGKILL)
        wait_for(lambda: not is_alive(vm))

        self.press("r")
        self.sees(r"2 error +QEMU ended")
        self.press("r")
        self.sees(r"run 3  pass  uid=0 gid=0")

        [vm] = children_of(self.pid(), "qemu")
        self.press("q")
        self.sees("status 0\nrestored")
        self.assertFalse(is_alive(vm))

    def test_a_module_and_a_script_are_taken_up_after_an_edit(self):
        module = shutil.copytree(ROOT / "tests/kernel/modules/tally", self.folder / "tally")
        self.write("setup.sh", "true\n")
        screen = self.open(module / "use-tally.c", "--module", module, "--setup", "setup.sh",
                           "--kernel", KERNEL)
        self.assertIn("run 1  pass  total 2", screen)

        source = (module / "tally.c").read_text()
        (module / "tally.c").write_text(source.replace("total + step", "total + 10 * step"))
        self.press("r")
        self.sees("run 2  pass  total 20")

        self.write("setup.sh", "exit 7\n")
        self.press("r")
        self.sees(r"3 error +the set-up script")

    def test_a_switch_lets_deferred_work_in(self):
        test = [*SCENARIO, "--cflag=-DSCENARIO=time_out"]
        self.open(*test)
        self.find("modem_reply")
        self.find("lock x->wait.lock")
        self.press("s")
        self.sees(r"Switch to thread 1, thread 2, timer (\d),")

        self.press(self.screen().split("timer ")[-1][0], "Enter", "r")
        self.sees("run 2  fail  use-after-free in modem_reply")
        self.press("!")
        self.sees("^>.*<==")

        self.answer("w", "late.toml")
        self.sees("Saved late.toml")
        again = self.json("replay", *test, "--schedule", "late.toml", status=1)
        self.assertEqual(again["ordering"], "forced")


if __name__ == "__main__":
    unittest.main()
