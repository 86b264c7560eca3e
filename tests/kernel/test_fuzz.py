"""Campaigns of system calls on a real kernel."""

import json
import shlex
import unittest

from harness import FAILURE, INCONCLUSIVE, KERNEL, PASS, ROOT, CommandTest, outputs, repeats

MODULE = ROOT / "tests/kernel/planted_bugs"
ON_KERNEL = ("--kernel", KERNEL)
SHELF = (*ON_KERNEL, "--descriptions", MODULE / "shelf.calls")
UNTIL_FOUND = ("--max-findings", 1, "--max-runs", 200000)


class Campaigns(CommandTest):
    def test_it_finds_a_planted_race_and_hands_back_a_test(self):
        result = self.json("fuzz", *SHELF, "--module", MODULE, *UNTIL_FOUND, status=FAILURE)
        [found] = result["failures"]
        self.assertEqual(found["title"], "use-after-free in shelf_measure")
        self.assertEqual(found["calls"], "ioctl.measure against ioctl.take")
        self.assertEqual(found["preemptions"], 1)

        source = (self.folder / found["test"]).read_text()
        self.assertIn("SHELF_LEND", source)
        self.assertNotIn("SHELF_RESIZE", source)

        count = repeats(3, 100)
        again = self.json("replay", found["test"], "--schedule", found["schedule"], *ON_KERNEL,
                          "--module", MODULE, "--repeat", count, status=FAILURE)
        self.assertEqual((again["ordering"], again["failed_runs"]), ("forced", count))
        self.baton(*shlex.split(found["replay"])[1:], status=FAILURE)

        suite = ("test", "baton-campaign/findings", *ON_KERNEL)
        self.baton(*suite, "--module", MODULE, status=FAILURE)
        self.baton(*suite, "--module", f"{MODULE} fixed_shelf=1")

    def test_the_shipped_descriptions_run_without_a_finding(self):
        result = self.json("fuzz", *ON_KERNEL, "--max-runs", 600)
        self.assertEqual(result["runs"], 600)
        self.assertGreater(result["inputs"], 100)
        self.assertGreater(result["branches"], 3000)
        self.assertGreater(result["race_only_branches"], 0)
        self.assertGreater(result["pairs"], 0)

    def test_a_seed_is_raced_as_it_stands(self):
        seed = ROOT / "bench/kernel-races/timerfd-cancel.c"
        fuzzer = self.baton("fuzz", seed, "--kernel", "races", "--only", "timerfd",
                            *UNTIL_FOUND, status=FAILURE)
        self.assertIn("Took 4 calls from", fuzzer.stderr)
        self.assertIn("timerfd_settime against timerfd_settime", fuzzer.stdout)
        self.assertRegex(fuzzer.stdout, r"^1?\d runs")

        message = self.refusal("fuzz", seed, *ON_KERNEL, "--only", "keys", "--out", "other")
        self.assertIn("no description fits", message)

    def test_calls_that_wreck_the_guest_do_not_end_the_campaign(self):
        """Each has a campaign to itself, since the clock has a say in which calls get a turn."""
        for call, spoilt_runs in (("exit_group(0..3)", 4), ("kill(0, SIGSEGV)", 4),
                                  ("munmap(0, 0x7f0000000000)", 4), ("close_range(0, 9, 0)", 0),
                                  ('mount("none", ".", "tmpfs", 0, 0)', 0)):
            name = call.partition("(")[0]
            calls = self.write(f"{name}.calls", f"include <sys/mount.h>\n{call}\n")
            fuzzer = self.start("fuzz", *ON_KERNEL, "--descriptions", calls, "--max-runs", 4,
                                "--out", name, "--json")
            result = json.loads(fuzzer.communicate()[0])

            self.assertEqual((result["runs"], result["spoilt_runs"]), (4, spoilt_runs), call)
            self.assertEqual(result["failures"] + result["unconfirmed_failures"], [], call)
            self.assertEqual(fuzzer.returncode, PASS if result["races"] else INCONCLUSIVE, call)


class TestCases(CommandTest):
    def test_a_sleep_that_nothing_ends_is_interrupted_if_that_is_asked_for(self):
        test = self.write("sleeper.c", """
            #include <errno.h>
            #include <stdio.h>
            #include <unistd.h>

            static int ends[2], results[2];
            static int take(void) { char byte; return read(ends[0], &byte, 1) < 0 ? errno : 0; }

            void test_setup(void) { pipe(ends); take(); }
            void test_thread1(void) { results[0] = take(); results[1] = take(); }
            void test_thread2(void) { write(ends[1], "", 1); }
            void test_end(void) { printf("%d %d %d", results[0], results[1], take()); }
            """)
        result = self.json("explore", test, *ON_KERNEL, "--interrupt-sleeps", "--max-runs", 10)
        self.assertEqual(outputs(result), {"0 4 4"})
        self.assertIn("was interrupted", " ".join(result["warnings"]))

    def test_a_slow_set_up_leaves_the_threads_their_time(self):
        test = self.write("slow.c", """
            #include <stdio.h>
            #include <time.h>
            #include <unistd.h>

            static int slept;

            void test_setup(void) { for (time_t start = time(NULL); time(NULL) < start + 4;); }
            void test_thread1(void) { slept = usleep(1000); }
            void test_thread2(void) {}
            void test_end(void) { printf("%d", slept); }
            """)
        result = self.json("trace", test, *ON_KERNEL, "--interrupt-sleeps")
        self.assertEqual(result["output"], "0")

    def test_a_call_that_only_runs_on_is_no_hang(self):
        test = self.write("creeper.c", """
            #include <fcntl.h>
            #include <stdio.h>
            #include <sys/sendfile.h>
            #include <unistd.h>

            static int file;
            static long copied;
            static off_t from;

            void test_setup(void) { write(file = open("a", O_CREAT | O_RDWR, 0600), "", 1); }
            void test_thread1(void) { copied = sendfile(file, file, &from, 1 << 30); }
            void test_thread2(void) { fsync(file); }
            void test_end(void) { printf("%d", copied > 1 && copied < 1 << 30); }
            """)
        options = ("--interrupt-sleeps", "--run-timeout", 60, "--max-runs", 1)
        result = self.json("explore", test, *ON_KERNEL, *options)
        self.assertEqual(outputs(result), {"1"})

    def test_one_that_reads_bytes_gets_them_from_the_fuzzer(self):
        test = self.write("reader.c", """
            #include <baton.h>
            #include <unistd.h>

            static unsigned char byte;

            void test_thread1(void) { baton_input(&byte, 1, 0); getpid(); }
            void test_thread2(void) { getppid(); }
            void test_end(void) { BATON_CHECK(byte % 16 != 9, "%d", byte); }
            """)
        [found] = self.json("fuzz", test, *ON_KERNEL, *UNTIL_FOUND, status=FAILURE)["failures"]
        self.baton("replay", test, *ON_KERNEL, "--schedule", found["schedule"], status=FAILURE)


if __name__ == "__main__":
    unittest.main()
