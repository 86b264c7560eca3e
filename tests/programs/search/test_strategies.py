"""The strategies on programs, and the options that steer a search."""

import json
import os
import pty
import re
import signal
import subprocess
import unittest
from pathlib import Path

from harness import BATON, FAILURE, INCONCLUSIVE, ROOT, CommandTest, outputs

LOST_UPDATE = ROOT / "examples/programs/lost-update.c"
RANDOM = ["random-walk", "random-priority", "pct", "pos"]

# Two counters that each lose updates, for as many laps as the argument says.
COUNTERS = """
    #include <pthread.h>
    #include <stdio.h>
    #include <stdlib.h>
    static _Atomic int left, right;
    static int laps;
    static __attribute__((noinline)) void raise_left(void) { left = left + 1; }
    static __attribute__((noinline)) void raise_right(void) { right = right + 1; }
    static void *count(void *unused) {
        for (int lap = 0; lap < laps; lap++) {
            raise_left();
            raise_right();
        }
        return unused;
    }
    int main(int words, char **word) {
        pthread_t one, other;
        laps = words > 1 ? atoi(word[1]) : 1;
        pthread_create(&one, NULL, count, NULL);
        pthread_create(&other, NULL, count, NULL);
        pthread_join(one, NULL);
        pthread_join(other, NULL);
        printf("%d %d", left, right);
    }
"""

# Only a reader that comes between the two halves of the first update sees them differ.
CROWD = """
    #include <assert.h>
    #include <pthread.h>
    static volatile int opened, ready;
    static void *update(void *unused) { opened = 1; ready = 1; return unused; }
    static void *check(void *unused) { assert(!opened || ready); return unused; }
    int main(void) {
        pthread_t threads[101];
        for (int index = 0; index <= 100; index++)
            pthread_create(&threads[index], NULL, index < 100 ? update : check, NULL);
        for (int index = 0; index <= 100; index++)
            pthread_join(threads[index], NULL);
    }
"""


def tally(result):
    return {outcome["output"]: outcome["runs"] for outcome in result["outcomes"]}


class Strategies(CommandTest):
    def setUp(self):
        super().setUp()
        self.counters = self.write("counters.c", COUNTERS)

    def test_a_random_failure_becomes_a_minimal_schedule(self):
        for strategy in RANDOM:
            with self.subTest(strategy):
                result = self.json("explore", LOST_UPDATE, "--strategy", strategy, status=FAILURE)
                (failure,) = result["failures"]
                self.assertEqual(failure["preemptions"], 1)
                self.assertFalse(result["complete"])

                options = ["--schedule", failure["schedule"], "--repeat", 20]
                replay = self.json("replay", LOST_UPDATE, *options, status=FAILURE)
                self.assertEqual(replay["failed_runs"], 20)

    def test_a_seed_repeats_a_search_and_each_outcome_replays(self):
        def search(strategy, seed):
            options = ["--strategy", strategy, "--seed", seed, "--max-runs", 150]
            return self.json("explore", self.counters, *options, "--", 3)

        for strategy in RANDOM:
            with self.subTest(strategy):
                other, first, again = search(strategy, 2), search(strategy, 1), search(strategy, 1)
                self.assertEqual(tally(first), tally(again))
                self.assertNotEqual(tally(first), tally(other))

                for outcome in again["outcomes"][:4]:
                    replay = self.json("replay", self.counters, "--schedule", outcome["schedule"])
                    self.assertEqual(outputs(replay), {outcome["output"]})

    def test_pct_of_depth_1_loses_no_update(self):
        options = ["explore", self.counters, "--strategy", "pct", "--max-runs", 200, "--depth"]
        self.assertEqual(outputs(self.json(*options, 1)), {"2 2"})
        self.assertLess({"1 2", "2 1"}, outputs(self.json(*options, 2)))

    def test_a_hundred_like_threads_cost_no_more_runs_than_a_few(self):
        result = self.json("explore", self.write("crowd.c", CROWD), status=FAILURE)
        self.assertLessEqual(result["failures"][0]["first_run"], 10)

    def test_the_default_search_ends_by_itself(self):
        result = self.json("explore", self.counters)
        self.assertEqual(outputs(result), {"2 2", "1 2", "2 1", "1 1"})
        self.assertEqual((result["complete"], result["bound"]), (True, "every schedule"))

    def test_jobs_cover_the_same(self):
        options = ["explore", self.counters, "--strategy", "bounded", "--jobs"]
        one, three, again = (self.json(*options, jobs, "--", 3) for jobs in (1, 3, 3))
        self.assertEqual(outputs(one), outputs(three))
        self.assertEqual(tally(three), tally(again))
        self.assertTrue(three["complete"])

        self.assertEqual(self.json(*options, 0, "--max-runs", 7, "--", 3)["runs"], 7)
        found = self.json("explore", LOST_UPDATE, "--jobs", 2, status=FAILURE)["failures"][0]
        self.baton("replay", LOST_UPDATE, "--schedule", found["schedule"], status=FAILURE)

    def test_focus(self):
        for strategy in ["auto", "bounded", "pos"]:
            with self.subTest(strategy):
                options = ["--strategy", strategy, "--max-runs", 200, "--focus", "raise_left"]
                result = self.json("explore", self.counters, *options)
                self.assertEqual(outputs(result), {"2 2", "1 2"})
                self.assertIn("in the focus", result["bound"])

        result = self.json("explore", self.counters, "--focus", "counters.c")
        self.assertEqual(len(outputs(result)), 4)

        nowhere = ["--focus", "nowhere"]
        text = self.baton("explore", self.counters, *nowhere, status=INCONCLUSIVE).stdout
        self.assertIn("fits --focus nowhere", text)

    def test_require_complete(self):
        options = ["explore", self.counters, "--require-complete"]
        self.assertTrue(self.json(*options)["complete"])

        result = self.json(*options, "--max-runs", 3, status=INCONCLUSIVE)
        self.assertIn("required to be complete", result["inconclusive_because"])

    def test_progress_and_ctrl_c(self):
        for jobs in ("1", "2"):
            with self.subTest(jobs=jobs):
                terminal, far_end = pty.openpty()
                self.addCleanup(os.close, terminal)
                command = [BATON, "explore", self.counters, "--json", "--timeout", "600"]
                process = subprocess.Popen(
                    [*command, "--jobs", jobs, "--", "30"],
                    cwd=self.folder,
                    env={**os.environ, "TERM": "xterm"},
                    stdout=subprocess.PIPE,
                    stderr=far_end,
                )
                os.close(far_end)
                self.enterContext(process)
                self.addCleanup(process.kill)

                shown = b""
                line = rb"runs, \d+ a second, \d+ outcomes, 0 failures; .* to go"
                while not re.search(line, shown):
                    shown += os.read(terminal, 4096)
                process.send_signal(signal.SIGINT)

                result = json.loads(process.communicate()[0])
                self.assertTrue(result["interrupted"])
                self.assertTrue((self.folder / Path(result["outcomes"][0]["schedule"])).is_file())

    def test_options_that_do_not_fit_are_refused(self):
        for options, cause in [
            (["--depth", 2], "--depth is for the strategy pct"),
            (["--strategy", "pos", "--preemptions", 1], "no bound on preemptions"),
            (["--strategy", "stress", "--focus", "count"], "cannot have a focus"),
            (["--jobs", "-1"], "--jobs"),
        ]:
            with self.subTest(options):
                self.assertIn(cause, self.refusal("explore", self.counters, *options))


if __name__ == "__main__":
    unittest.main()
