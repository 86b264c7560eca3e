"""What the diagrams of real programs show, and the other forms of `baton show`."""

import json
import os
import re
import subprocess
import unittest
from collections import defaultdict

from harness import FAILURE, ROOT, CommandTest

EXAMPLES = ROOT / "examples/programs"
FAULTY = ROOT / "tests/programs/cases/faulty"

AWKWARD_NAMES = """
    #include <cassert>
    #include <thread>

    namespace a_namespace_with_quite_a_long_name {
    template <typename First, typename Second>
    struct AccountWithAnUnreasonablyLongNameThatGoesOnAndOnAndOnAndOn {
        volatile int größe_of_the_balance_in_the_smallest_unit_of_its_currency = 0;

        void einzahlen_für_später() {
            int old = größe_of_the_balance_in_the_smallest_unit_of_its_currency;
            größe_of_the_balance_in_the_smallest_unit_of_its_currency = old + 1;
        }
    };
    }

    using namespace a_namespace_with_quite_a_long_name;
    AccountWithAnUnreasonablyLongNameThatGoesOnAndOnAndOnAndOn<long, unsigned char> account;

    void diff() { account.einzahlen_für_später(); }
    void From() { account.einzahlen_für_später(); }

    int main() {
        std::thread first(diff), second(From);
        first.join();
        second.join();
        assert(account.größe_of_the_balance_in_the_smallest_unit_of_its_currency == 2);
    }
"""

IDLE_WORKERS = """
    #include <pthread.h>
    #include <semaphore.h>

    static sem_t work;

    static void *idle(void *unused)
    {
        sem_wait(&work);
        return unused;
    }

    int main(void)
    {
        pthread_t worker;

        sem_init(&work, 0, 0);
        for (int count = 0; count < 255; count++)
            pthread_create(&worker, NULL, idle, NULL);
        pthread_join(worker, NULL);
    }
"""


class Diagrams(CommandTest):
    def failure_of(self, test, *options):
        failure = self.json("explore", test, *options, status=FAILURE)["failures"][0]
        for line in failure["diagram"].splitlines():
            self.assertRegex(line, r"\A(.{0,71}\S)?\Z")
            self.assertTrue(line.isprintable(), line)
        return failure

    def check(self, test, threads, *rows, options=()):
        """The rows come in this order, and only these threads have a column."""
        diagram = self.failure_of(test, *options)["diagram"]
        self.assertEqual(re.findall(r"\d+", diagram.splitlines()[0]), threads.split(), diagram)
        self.assertRegex(" ".join(diagram.split()), ".*".join(map(re.escape, rows)), diagram)
        self.assertNotRegex(diagram, r"\bblock\b|sleeps in main")

    def test_a_deadlock_shows_who_took_which_lock(self):
        rows = ["lock checking.mutex", "lock savings.mutex"]
        rows += ["(waits for checking.mutex, held by thread 2)"]
        rows += ["(waits for savings.mutex, held by thread 3) *** deadlock ***"]
        self.check(EXAMPLES / "lock-order.cpp", "2 3", *rows)

    def test_a_lost_update_shows_both_reads(self):
        rows = ["= 100", "= 100", "= 150 (was 100)", "= 150 (was 150)", "= 150 *** assert ***"]
        self.check(EXAMPLES / "lost-update.c", "1 2 3", *rows)

    def test_a_lost_notify_without_the_heartbeat(self):
        rows = ["read ready = 0 [holds lock]", "write ready", "notify changed (wakes nobody)"]
        rows += ["(waits on changed for ever) *** deadlock ***"]
        self.check(FAULTY / "heartbeat-lost-wakeup.c", "3 4", *rows)

    def test_a_time_out_and_the_read_that_fails_an_assert(self):
        rows = ["(times out)", "(wakes thread 3)", "read reason = 0", "*** assert ***"]
        self.check(EXAMPLES / "one-hour-timeout.cpp", "2 3", *rows)

    def test_the_faulty_access_is_marked(self):
        self.check(FAULTY / "double-free.c", "2 3", "free ", "free ", "<== *** double-free ***")

    def test_a_spurious_wake_up(self):
        rows = ["(waits on changed)", "(wakes up spuriously)", "read ready = 0"]
        self.check(FAULTY / "spurious-wakeup.c", "2", *rows, options=["--spurious-wakeups"])

    def test_many_threads(self):
        diagram = self.failure_of(self.write("idle.c", IDLE_WORKERS))["diagram"]
        self.assertLess(len(diagram.splitlines()), 12, diagram)

    def git(self, *arguments, text=None):
        names = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        return subprocess.run(
            ["git", *names, *arguments],
            cwd=self.folder,
            env={"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"},
            input=text,
            check=True,
            capture_output=True,
            text=True,
        ).stdout

    def test_git_keeps_it(self):
        test = self.write("awkward.cpp", AWKWARD_NAMES)
        message = f"Fix a race\n\n{self.failure_of(test)['diagram']}\nThe end.\n"

        self.git("init")
        self.git("commit", "--allow-empty", "-m", "Begin")
        self.git("add", test)
        self.git("commit", "--cleanup=strip", "--file=-", text=message)
        patch = self.git("format-patch", "--stdout", "-1")
        self.git("reset", "--hard", "HEAD^")
        self.git("am", "--scissors", text=patch)
        self.assertEqual(self.git("log", "-1", "--format=%B"), message + "\n")

    def test_formats(self):
        failure = self.failure_of(EXAMPLES / "lost-update.c")
        show = ["show", failure["run"], "--format"]
        self.assertIn(failure["diagram"], self.baton(*show, "text").stdout)
        self.assertEqual(json.loads(self.baton(*show, "json").stdout), self.json(*show[:2]))
        self.assertIn("svg", self.refusal(*show, "svg"))

        events = json.loads(self.baton(*show, "perfetto").stdout)["traceEvents"]
        tracks = {one["args"]["name"] for one in events if one["name"] == "thread_name"}
        self.assertEqual(tracks, {"thread 1", "thread 2", "thread 3"})
        self.assertIn(failure["title"], [one["name"] for one in events if one["ph"] == "I"])
        self.check_slices_and_flows([one for one in events if one["ph"] != "M"])

    def check_slices_and_flows(self, events):
        """As a viewer reads them: by time, with a stack of open slices for each track."""
        ends = [{**one, "ph": "E", "ts": one["ts"] + one["dur"]} for one in events if "dur" in one]
        stacks = defaultdict(list)
        flows = defaultdict(list)

        for event in sorted(events + ends, key=lambda one: one["ts"]):
            stack = stacks[event["tid"]]
            if event["ph"] in "BX":
                stack.append(event)
            elif event["ph"] == "E":
                self.assertEqual(stack.pop()["name"], event["name"])
            elif event["ph"] in "sf":
                self.assertEqual([one["name"] for one in stack[:-1]], ["teller", "deposit"])
                self.assertEqual(stack[-1]["cat"], "point")
                flows[event["id"]].append((event["ph"], event.get("bp")))

        self.assertFalse(any(stacks.values()))
        self.assertEqual(set(map(tuple, flows.values())), {(("s", None), ("f", "e"))})
        self.assertIn("is preempted", [one["name"] for one in events if one["cat"] == "hand-over"])


if __name__ == "__main__":
    unittest.main()
