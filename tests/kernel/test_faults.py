"""Bad input and a broken environment: a short message, the right status, and a usable cache."""

import json
import os
import re
import shutil
import signal
import time
import unittest
from pathlib import Path

from harness import (BROKEN, CACHE, FAILURE, INCONCLUSIVE, ROOT, CommandTest, children_of,
                     is_alive, outputs, wait_for)

DUP = ROOT / "examples/kernel/dup-vs-close.c"


class BadTests(CommandTest):
    def case(self, setup="", first="close(dup(0));", end=""):
        source = f"""
            #include <err.h>
            #include <stdlib.h>
            #include <unistd.h>
            void test_setup(void) {{ {setup} }}
            void test_thread1(void) {{ {first} }}
            void test_thread2(void) {{ close(dup(0)); }}
            void test_end(void) {{ {end} }}
        """
        return self.write("case.c", source)

    def test_one_that_does_not_compile(self):
        message = self.refusal("explore", self.case(setup="not C"))
        self.assertRegex(message, r"(?s)does not compile:.*case.c:5:\d+: error")

    def test_one_without_a_first_thread(self):
        message = self.refusal("explore", self.write("case.c", "void test_thread2(void) {}"))
        self.assertIn("has no test_thread1", message)

    def test_one_that_crashes_in_its_set_up(self):
        message = self.refusal("explore", self.case(setup="*(volatile int *)0 = 1;"))
        self.assertRegex(message, "failed in test_setup.*SIGSEGV")

    def test_one_that_gives_up_in_its_set_up(self):
        message = self.refusal("explore", self.case(setup='errx(1, "no such device");'))
        self.assertIn("test: no such device", message)

    def test_a_set_up_that_never_ends(self):
        message = self.refusal("explore", self.case(setup="pause();"), "--run-timeout", 1)
        self.assertRegex(message, r"(?s)failed in test_setup.*hang.*--run-timeout")

    def test_threads_that_never_end(self):
        for code, kind, title in (("usleep(1); usleep(1); pause();", "deadlock", "lost wake-up"),
                                  ("for (;;);", "hang", "hang in thread 1")):
            result = self.json("explore", self.case(first=code), "--run-timeout", 5, status=FAILURE)
            self.assertEqual(result["failures"][0]["kind"], kind)
            self.assertIn(title, result["failures"][0]["title"])

    def test_a_crash_or_an_exit_in_a_thread_is_a_failure(self):
        for code, kind in (("*(volatile int *)0 = 1;", "signal"), ("exit(7);", "exit")):
            result = self.json("explore", self.case(first=code), status=FAILURE)
            self.assertEqual(result["failures"][0]["kind"], kind)

    def test_an_exit_that_skips_the_end_is_no_pass(self):
        test = self.case(first="getppid(); _exit(0);", end="abort();")
        result = self.json("trace", test, status=INCONCLUSIVE)
        self.assertEqual(result["losses"]["early_exits"], 1)

    def test_a_skip_is_inconclusive(self):
        result = self.json("explore", self.case(setup='errx(4, "no disk");'), status=INCONCLUSIVE)
        self.assertIn("no disk", result["inconclusive_because"])

    def test_threads_that_do_nothing_are_no_pass(self):
        result = self.json("explore", self.case(first=""), status=INCONCLUSIVE)
        self.assertIn("nothing was tested", result["inconclusive_because"])

    def test_a_task_that_the_spin_executor_cannot_follow_is_reported(self):
        test = self.case(first="if (!fork()) _exit(0);")
        result = self.json("explore", test, "--max-runs", 2, "--executor", "spin")
        self.assertEqual(result["losses"]["uncontrolled_tasks"], 2)

    def test_a_flood_of_output_is_counted(self):
        end = "static char text[65536]; for (int n = 0; n < 48; n++) write(1, text, sizeof text);"
        losses = self.json("explore", self.case(end=end), "--max-runs", 2)["losses"]
        self.assertEqual(losses["output_bytes"], 2 * (2 << 20))

    def test_filling_the_memory_is_a_failure(self):
        case = self.case(end="for (;;) *(volatile char *)malloc(4000) = 1;")
        result = self.json("trace", case, "--run-timeout", 300, status=FAILURE)
        self.assertEqual(result["failure"]["kind"], "out-of-memory")

    def test_forks_without_end_are_no_pass(self):
        case = self.case(first="for (;;) if (!fork()) pause();")
        result = self.json("trace", case, "--run-timeout", 3, status=FAILURE)
        self.assertIn(result["failure"]["kind"], ["hang", "out-of-memory"])

    def test_wrong_calls(self):
        self.assertIn("--max-runs", self.refusal("explore", DUP, "--max-runs", "-1"))
        self.assertIn("aba", self.refusal("explore", DUP, "--strategy", "luck"))
        self.assertIn("nowhere", self.refusal("explore", DUP, "--kernel", "nowhere"))
        self.assertIn("regular expression", self.refusal("explore", DUP, "--fail-on-output", "("))
        self.assertIn("cannot write", self.refusal("explore", DUP, "--out", DUP / "below"))
        self.assertIn("not a saved run", self.refusal("show", DUP))
        self.assertIn("cannot read the test", self.refusal("trace", "missing.c"))


class BrokenEnvironment(CommandTest):
    def path_without(self, prefix):
        folder = self.folder / "bin"
        folder.mkdir()
        for program in Path("/usr/bin").iterdir():
            if not program.name.startswith(prefix):
                (folder / program.name).symlink_to(program)
        return {"PATH": str(folder)}

    def test_no_qemu(self):
        message = self.refusal("explore", DUP, status=BROKEN, env=self.path_without("qemu"))
        self.assertIn("apt install qemu-system-x86", message)

    def test_no_clang(self):
        env = {**self.path_without("clang"), "XDG_CACHE_HOME": f"/tmp/baton-{os.getpid()}"}
        self.addCleanup(shutil.rmtree, env["XDG_CACHE_HOME"], ignore_errors=True)
        message = self.refusal("explore", DUP, status=BROKEN, env=env)
        self.assertRegex(message, "apt install.* clang")

    def start_long_search(self):
        search = self.start_until("3 outcomes", "explore", DUP, "--min-runs", 10**9, "--json")
        return search, wait_for(lambda: children_of(search.pid, "qemu"))[0]

    def test_qemu_does_not_outlive_a_killed_baton(self):
        search, qemu = self.start_long_search()
        arguments = Path(f"/proc/{qemu}/cmdline").read_text().replace("\0", " ")
        self.assertIn("-nic none", arguments)
        self.assertNotRegex(arguments, "-netdev|-virtfs|-fsdev|-drive")

        search.kill()
        self.assertTrue(wait_for(lambda: not is_alive(qemu)))

    def test_a_killed_qemu_is_no_failure_of_the_test(self):
        for number in [signal.SIGKILL, signal.SIGTERM]:
            search, qemu = self.start_long_search()
            os.kill(qemu, number)
            self.assertEqual(search.wait(300), BROKEN)
            wait_for(lambda: "QEMU ended because it was killed" in search.said)

    def test_nor_is_it_the_fault_of_the_snapshot_or_the_kernel(self):
        """QEMU is killed as it starts: first to restore, then with a new argument to boot."""
        self.json("trace", DUP)
        for arguments in [(), ("--append", f"BATON_TEST={time.time_ns()}")]:
            search = self.start("explore", DUP, "--min-runs", 10**9, *arguments)
            os.kill(wait_for(lambda: children_of(search.pid, "qemu"))[0], signal.SIGKILL)

            said = search.communicate(timeout=300)[1]
            self.assertIn("QEMU ended because it was killed", said)
            self.assertNotIn("made anew", said)
            self.assertEqual(search.returncode, BROKEN)

    def test_an_interrupted_search_keeps_its_results(self):
        search, _ = self.start_long_search()
        search.terminate()
        result = json.loads(search.communicate()[0])
        self.assertEqual((result["interrupted"], len(result["outcomes"])), (True, 3))
        self.assertEqual(search.returncode, -signal.SIGTERM)


class Snapshots(CommandTest):
    def test_one_is_shared_and_made_anew_when_damaged(self):
        """A boot argument of its own gives this test a snapshot that no other uses."""
        # The kernel's first use boots it once more, for the self-test.
        self.json("trace", DUP)

        mark = f"BATON_TEST={os.getpid()}-{time.time_ns()}"
        explore = ["explore", DUP, "--append", mark, "--json"]

        both = [self.start(*explore, "--out", name) for name in ["one", "other"]]
        answers = [process.communicate() for process in both]
        self.assertEqual([len(outputs(json.loads(out))) for out, _ in answers], [3, 3])
        self.assertEqual(sum("Booting" in said for _, said in answers), 1)

        search = self.start(*explore, "--min-runs", 10**9)
        qemu = wait_for(lambda: children_of(search.pid, "qemu"))[0]
        maps = Path(f"/proc/{qemu}/maps")
        snapshot = Path(wait_for(lambda: re.search(f"{CACHE}/.*snapshot-.*", maps.read_text()))[0])
        self.addCleanup(snapshot.unlink)
        self.addCleanup(Path(f"{snapshot}.lock").unlink)
        search.kill()

        # The kernel's text is at 16 MiB. No run would notice this byte.
        with snapshot.open("r+b") as file:
            file.seek(16 << 20)
            file.write(b"\xcc")
        mended = self.baton(*explore)
        self.assertIn("is made anew", mended.stderr)
        self.assertEqual(len(outputs(json.loads(mended.stdout))), 3)


class BrokenKernels(CommandTest):
    """One kernel of its own goes through all, as each build takes a minute."""

    def patch(self, line):
        text = "--- /dev/null\n+++ b/init/planted.c\n@@ -0,0 +1,2 @@\n+#include <linux/kernel.h>\n"
        text += f"+{line}\n--- /dev/null\n+++ b/init/Kbuild\n@@ -0,0 +1,2 @@\n"
        text += "+include $(src)/Makefile\n+obj-y += planted.o\n"
        return self.write("planted.patch", text)

    def build_arguments(self, line):
        return ["kernel", "build", "--name", self.name, *self.source_options(),
                "--patch", self.patch(line)]

    def build(self, line, **expected):
        return self.baton(*self.build_arguments(line), **expected)

    def test_a_kernel_that_does_not_build_or_boot_leaves_the_cache_usable(self):
        self.name = f"broken-{os.getpid()}"
        self.addCleanup(self.baton, "kernel", "remove", self.name)

        arguments = self.build_arguments("this is not C")
        for number in [signal.SIGINT, signal.SIGKILL]:
            build = self.start(*arguments)
            make = wait_for(lambda: [pid for shell in children_of(build.pid, "sh")
                                     for pid in children_of(shell, "make")])[0]
            build.send_signal(number)
            build.communicate()
            self.assertEqual(build.returncode, -number)
            wait_for(lambda: not is_alive(make))

        self.assertRegex(self.build("this is not C", status=2).stderr, "planted.c:2:.*error")

        crash = "static int crash(void) { __builtin_trap(); } late_initcall(crash);"
        self.build(crash)
        message = self.refusal("explore", DUP, "--kernel", self.name, status=BROKEN)
        self.assertRegex(message, r"(?s)did not boot.*crash.*boot.log")

        self.assertIn(self.name, self.baton("kernel", "list").stdout)
        self.assertEqual(len(outputs(self.json("explore", DUP))), 3)


if __name__ == "__main__":
    unittest.main()
