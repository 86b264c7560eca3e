"""Long output, long timers, exit statuses and pauses leave the verdict on a kernel right."""

import errno
import json
import os
import subprocess
import unittest

from harness import FAILURE, INCONCLUSIVE, KERNEL, CommandTest, children_of, freeze, outputs

HEAD = """
    #define _GNU_SOURCE
    #include <assert.h>
    #include <baton.h>
    #include <errno.h>
    #include <fcntl.h>
    #include <signal.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/timerfd.h>
    #include <time.h>
    #include <unistd.h>
    static int file, copy;
    static void flood(int lines) { while (lines--) printf("%01023d\\n", 0); }
"""


class VerdictTest(CommandTest):
    def case(self, first="close(dup(0));", second="close(dup(0));", setup="", end=""):
        test = self.write("case.c", f"""{HEAD}
            void test_setup(void) {{ {setup} }}
            void test_thread1(void) {{ {first} }}
            void test_thread2(void) {{ {second} }}
            void test_end(void) {{ {end} }}
        """)
        return [test, "--kernel", KERNEL]

    def racing_dup(self, end):
        return self.case("copy = dup(file);", "close(file);", 'file = open("/", O_PATH);', end)


class LongOutput(VerdictTest):
    def test_a_line_in_the_part_that_is_dropped_is_matched(self):
        test = self.case(end='flood(1100); puts("CORRUPT"); flood(1100);')
        [failure] = self.json("explore", *test, "--fail-on-output", "CORRUPT",
                              status=FAILURE)["failures"]
        self.assertEqual(failure["report"], "CORRUPT\n")

    def test_the_end_is_kept_and_names_the_failure(self):
        test = self.case(first="flood(1100); assert(file);")
        result = self.json("trace", *test, status=FAILURE)
        self.assertIn("assert(file) failed", result["failure"]["title"])


class ExitStatus4(VerdictTest):
    def test_in_a_later_run_it_is_a_failure(self):
        test = self.racing_dup("if (copy == file) exit(4);")
        [failure] = self.json("explore", *test, status=FAILURE)["failures"]
        self.assertEqual(failure["title"], "exit status 4")
        self.baton("replay", *test, "--schedule", failure["schedule"], status=FAILURE)


class LongTimers(VerdictTest):
    LEASE = {"setup": '''signal(SIGIO, SIG_IGN);
                         dprintf(open("/proc/sys/fs/lease-break-time", O_WRONLY), "5");''',
             "first": """fcntl(open("leased", O_CREAT | O_WRONLY, 0600), F_SETLEASE, F_WRLCK);
                         copy = open("leased", O_RDONLY) < 0 ? errno : 0;""",
             "end": 'printf("%d", copy);'}

    def test_a_wait_for_one_is_waited_out(self):
        timer = """struct itimerspec once = {.it_value = {4}}; long ticks;
                   timerfd_settime(file = timerfd_create(CLOCK_MONOTONIC, 0), 0, &once, NULL);
                   copy = read(file, &ticks, 8);"""
        test = self.case(first=timer, end='printf("%d", copy);')
        result = self.json("trace", *test, "--run-timeout", 3, "--isolation", "snapshot")
        self.assertEqual(result["output"], "8")

    def test_so_is_a_lease_for_which_the_kernel_polls(self):
        result = self.json("trace", *self.case(**self.LEASE), "--run-timeout", 4, "--isolation",
                           "snapshot", "--max-records", 10000)
        self.assertEqual(result["output"], "0")

    def test_one_that_is_too_long_for_that_is_no_hang_and_no_pass(self):
        result = self.json("explore", *self.case(first="sleep(1000);"), "--run-timeout", 3,
                           "--max-runs", 1, status=INCONCLUSIVE)
        self.assertEqual((result["unconfirmed_failures"], result["outcomes"]), ([], []))
        self.assertEqual(result["losses"]["unfinished_runs"], 1)

    def test_the_signal_that_the_fuzzer_asks_for_ends_each_such_wait(self):
        again = 'for (int n = 0; n < 20; n++) copy += open("leased", O_RDONLY) < 0 ? errno : 0;'
        lease = {**self.LEASE, "setup": "signal(SIGIO, SIG_IGN);",
                 "first": self.LEASE["first"] + again}
        result = self.json("trace", *self.case(**lease), "--interrupt-sleeps")
        self.assertEqual(result["output"], str(21 * errno.EINTR))

    def test_short_sleeps_without_end_are_still_a_hang(self):
        result = self.json("trace", *self.case(first="for (;;) usleep(100000);"),
                           "--run-timeout", 3, status=FAILURE)
        self.assertEqual(result["failure"]["kind"], "hang")

    def test_a_sleep_does_not_prevent_a_constraint(self):
        test = self.case(first='BATON_MARK("one"); copy = 1;',
                         second='usleep(1500000); BATON_MARK("two"); copy = 2;',
                         end='printf("%d", copy);')
        result = self.json("replay", *test, "--before", "thread 2: mark two", "thread 1: mark one")
        self.assertEqual((result["ordering"], outputs(result)), ("forced", {"1"}))


class HeldThreads(VerdictTest):
    def test_polling_for_a_thread_that_is_held_back_is_no_hang(self):
        test = self.case(first='BATON_MARK("one"); copy = 1;',
                         second='while (!*(volatile int *)&copy) usleep(1000); BATON_MARK("two");')
        result = self.json("replay", *test, "--before", "thread 2: mark two", "thread 1: mark one",
                           "--run-timeout", 3, "--max-runs", 5, status=INCONCLUSIVE)
        self.assertEqual((result["ordering"], result["failures"]), ("undecided", []))
        self.assertEqual(result["losses"]["unfinished_runs"], 1)


class Pause(VerdictTest):
    def test_a_frozen_machine_is_no_hang_and_its_clock_fails_no_test(self):
        test = self.case(first="""time_t start = time(NULL);
                                  for (int n = 0; n < 5; n++) usleep(100000);
                                  assert(time(NULL) - start < 6);""")
        search = self.start_until(r"\b[1-9]\d* runs?,", "explore", *test, "--run-timeout", 6,
                                  "--min-runs", 24, "--max-runs", 24, "--json")
        self.assertIsNone(search.poll())
        freeze(search.pid, 7)

        result = json.loads(search.communicate()[0])
        self.assertEqual(result["failures"] + result["unconfirmed_failures"], [])
        self.assertEqual((result["verdict"], result["runs"]), ("pass", 24))

    def test_a_starved_emulator_is_no_hang(self):
        """The last run needs a second of a CPU, of which it then gets an eighth."""
        test = self.case(end="""static volatile long count;
                                for (count = 0; count < 100000000; count++);""")
        search = self.start_until(r"\b1 run,", "explore", *test, "--run-timeout", 5,
                                  "--min-runs", 2, "--max-runs", 2, "--json")
        cpu = {min(os.sched_getaffinity(0))}
        (qemu,) = children_of(search.pid, "qemu")
        for thread in os.listdir(f"/proc/{qemu}/task"):
            os.sched_setaffinity(int(thread), cpu)
        for _ in range(7):
            hog = self.enterContext(subprocess.Popen(["sh", "-c", "while :; do :; done"]))
            self.addCleanup(hog.kill)
            os.sched_setaffinity(hog.pid, cpu)

        result = json.loads(search.communicate()[0])
        self.assertEqual(result["failures"] + result["unconfirmed_failures"], [])


if __name__ == "__main__":
    unittest.main()
