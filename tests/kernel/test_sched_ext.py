"""The sched_ext executor: one task at a time, where it may stop, and what it says if it fails."""

import re
import tomllib
import unittest

from harness import BAD_INPUT, FAILURE, INCONCLUSIVE, KERNEL, ROOT, CommandTest, outputs, repeats

MANY_TASKS = ROOT / "tests/kernel/cases/many-tasks.c"
DUP = ROOT / "examples/kernel/dup-vs-close.c"
RACES = ROOT / "bench/kernel-races"
SCHED_EXT = ["--kernel", KERNEL, "--executor", "sched-ext"]
SWITCH = re.compile(
    r"\[(\d+)\].* sched_switch: prev_comm=(.*) prev_pid=(\d+) .* next_comm=(.*) next_pid=(\d+) "
)


def crowd_in(output):
    """The most tasks under test that were on CPUs at once, all such tasks, and their CPUs."""
    running, most, tasks, cpus = set(), 0, set(), set()
    for cpu, _, leaving, name, coming in SWITCH.findall(output):
        running.discard(leaving)
        if name == "crowd":
            running.add(coming)
            tasks.add(coming)
            cpus.add(cpu)
        most = max(most, len(running))
    return most, len(tasks), len(cpus)


class OneAtATime(CommandTest):
    def crowds(self, *options):
        # Printing the kernel's trace alone takes seconds.
        test = [MANY_TASKS, "--kernel", KERNEL, "--run-timeout", 300]
        result = self.json("explore", *test, *options)
        self.assertEqual(len(result["outcomes"]), result["runs"])
        return result, [crowd_in(one["output"]) for one in result["outcomes"]]

    def test_no_two_tasks_under_test_run_at_once(self):
        result, crowds = self.crowds("--strategy", "pos", "--max-runs", repeats(4, 50))
        self.assertEqual(result["executor"], "sched-ext")
        self.assertEqual(set(crowds), {(1, 17, 5)})
        self.assertGreater(result["hand_overs"]["switch"], 0)
        self.assertEqual(result["losses"]["uncontrolled_tasks"], 0)

    def test_they_do_with_control_off(self):
        _, crowds = self.crowds("--strategy", "stress", "--max-runs", 4)
        self.assertGreater(max(most for most, _, _ in crowds), 1)


class Admissibility(CommandTest):
    def test_no_point_under_a_spinlock_is_admissible(self):
        points = self.json("trace", DUP, *SCHED_EXT, "--all")["points"]
        locked = [one for one in points if any("file_lock" in held for held in one["locks_held"])]
        self.assertTrue(locked)
        self.assertFalse([one["name"] for one in locked if one["admissible"]])
        self.assertTrue(any(one["admissible"] for one in points))

    def test_every_yield_of_a_random_run_is_at_an_admissible_point(self):
        test = ROOT / "tests/kernel/cases/contention.c"
        search = ["--strategy", "random-walk", "--max-runs", 50]
        result = self.json("explore", test, *SCHED_EXT, *search)
        self.assertGreater(result["losses"]["put_off_switches"], 0)
        self.assertGreater(result["hand_overs"]["switch"], 100)

        # Yielding in an atomic section loses control, and one in an RCU section fails the run.
        self.assertEqual((result["losses"]["lost_control"], result["hand_overs"]["lock"]), (0, 0))

    def test_a_switch_inside_a_spinlock_is_put_off_and_says_so(self):
        test = RACES / "foreground-group.c"
        replay = [test, "--kernel", "races", "--schedule", test.with_suffix(".toml")]
        result = self.json("replay", *replay, "--executor", "sched-ext", status=INCONCLUSIVE)
        self.assertEqual((result["ordering"], result["losses"]["put_off_switches"]), ("stale", 1))
        self.assertRegex(result["ordering_reason"], "tiocspgrp.* no place where a task can yield")

    def test_a_schedule_replays_under_either_executor(self):
        test = [RACES / "key-read-vs-revoke.c", "--kernel", "races"]
        for finder, other in (("spin", "sched-ext"), ("sched-ext", "spin")):
            found = self.json("explore", *test, "--executor", finder, status=FAILURE)
            replay = ["--schedule", found["failures"][0]["schedule"], "--executor", other]
            again = self.json("replay", *test, *replay, "--repeat", 2, status=FAILURE)
            self.assertEqual(
                (again["executor"], again["ordering"], again["failed_runs"]), (other, "forced", 2)
            )

    def test_the_grain_limits_where_a_search_switches(self):
        for points, kinds in (("syscalls", {"call"}), ("locks", {"call", "lock", "unlock"})):
            result = self.json("explore", DUP, "--kernel", KERNEL, "--points", points)
            self.assertTrue(result["complete"])
            self.assertIn(" at system calls", result["bound"])

            listed = self.json("trace", DUP, "--kernel", KERNEL, "--points", points, "--all")
            admissible = {one["name"].split(": ")[-1].split()[0]
                          for one in listed["points"] if one["admissible"]}
            self.assertEqual(admissible - {"end", "begin", "unlock"}, kinds - {"unlock"})

            saved = tomllib.loads((self.folder / result["outcomes"][0]["schedule"]).read_text())
            self.assertEqual(saved["points"], points)


class Defaults(CommandTest):
    def test_more_threads_than_cpus(self):
        threads = "".join(f"void test_thread{n}(void) {{ add(); }}\n" for n in range(1, 21))
        test = self.write("twenty.c", """
            #include <stdio.h>
            #include <sys/eventfd.h>
            static int counter;
            static void add(void) { eventfd_write(counter, 1); }
            void test_setup(void) { counter = eventfd(0, 0); }
            void test_end(void) { eventfd_t n; eventfd_read(counter, &n); printf("%d", (int)n); }
        """ + threads)

        result = self.json("explore", test, "--kernel", KERNEL, "--max-runs", 30)
        self.assertEqual((result["executor"], outputs(result)), ("sched-ext", {"20"}))
        self.assertIn("has 20 threads", self.refusal("explore", test, "--executor", "spin"))

    def test_a_fork_in_the_set_up_needs_no_scheduler(self):
        test = self.write("set-up.c", """
            #include <stdlib.h>
            #include <unistd.h>
            void test_setup(void) { system("true"); }
            void test_thread1(void) { dup(0); }
            void test_thread2(void) { dup(0); }
        """)
        result = self.json("explore", test, "--kernel", KERNEL, "--max-runs", 2)
        self.assertEqual(result["executor"], "spin")


class LostControl(CommandTest):
    def lose(self, body, *options):
        test = self.write("lose.c", f"""
            #include <sched.h>
            #include <time.h>
            #include <unistd.h>
            void test_thread1(void) {{ {body} }}
            void test_thread2(void) {{ getppid(); }}
        """)
        result = self.json("explore", test, *SCHED_EXT, *options, status=INCONCLUSIVE)
        self.assertEqual(result["inconclusive_because"], "control was lost in every run")
        self.assertEqual(result["losses"]["lost_control"], result["runs"])
        self.assertEqual((result["outcomes"], result["complete"]), ([], False))
        return "\n".join(result["warnings"])

    def test_the_watchdog(self):
        hog = "for (int n = 0;; n++) if (n % 100000 == 0) lseek(0, n, SEEK_SET);"
        options = ["--append", "BATON_WATCHDOG_MS=300", "--max-runs", 1, "--run-timeout", 60]
        self.assertIn("watchdog", self.lose(hog, *options))

    def test_a_real_time_policy(self):
        body = "sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){1}); usleep(1000);"
        self.assertIn("real-time", self.lose(body, "--max-runs", 1))

    def test_a_scheduler_that_the_kernel_rejects(self):
        too_long = ["--append", "BATON_WATCHDOG_MS=99000"]
        message = self.refusal("trace", DUP, *SCHED_EXT, *too_long, status=BAD_INPUT)
        self.assertIn("could not load the BPF scheduler", message)
        self.assertIn("cannot enable the BPF scheduler", message)


if __name__ == "__main__":
    unittest.main()
