"""What the bounded search covers, in short runs and in long ones, and what it says of that."""

import itertools
import unittest

from harness import FAILURE, ROOT, CommandTest, outputs

STEPS = """
    #include <pthread.h>
    #include <stdatomic.h>
    #include <stdio.h>
    #include <stdlib.h>
    static atomic_int next;
    static char order[32];
    static int steps;
    static void *step(void *letter) {
        for (int count = 0; count < steps; count++)
            order[next++] = (char)(long)letter;
        return NULL;
    }
    int main(int count, char **arguments) {
        pthread_t threads[8];
        const int total = atoi(arguments[1]);
        steps = atoi(arguments[2]);
        for (long index = 0; index < total; index++)
            pthread_create(&threads[index], NULL, step, (void *)('a' + index));
        for (int index = 0; index < total; index++)
            pthread_join(threads[index], NULL);
        puts(order);
    }
"""

LONG = """
    #include <assert.h>
    #include <pthread.h>
    #define SIZE 200000
    static volatile long cells[SIZE];
    static __attribute__((noinline)) void raise(int index) { cells[index] = cells[index] + 1; }
    static void *sweep(void *unused) {
        for (int index = 0; index < SIZE; index++)
            raise(index);
        return unused;
    }
    static void *poke(void *unused) {
        raise(150000);
        return unused;
    }
    int main(void) {
        pthread_t one, other;
        pthread_create(&one, NULL, sweep, NULL);
        pthread_create(&other, NULL, poke, NULL);
        pthread_join(one, NULL);
        pthread_join(other, NULL);
        assert(cells[150000] == 2);
    }
"""


def orders(threads, steps, preemptions):
    """Every order of the steps that leaves an unfinished thread at most so often."""
    found = set()
    for order in set(itertools.permutations("abc"[:threads] * steps)):
        left = [one for at, one in enumerate(order[:-1])
                if order[at + 1] != one and one in order[at + 1:]]
        if len(left) <= preemptions:
            found.add("".join(order))
    return found


class Search(CommandTest):
    def test_complete_search_gives_exactly_the_orders_within_its_bound(self):
        self.baton("cc", "-O1", self.write("steps.c", STEPS), "-o", "steps")
        for threads, steps, preemptions in [(2, 4, 0), (2, 4, 1), (2, 4, 3), (3, 2, 1), (3, 2, 2)]:
            with self.subTest(threads=threads, steps=steps, preemptions=preemptions):
                result = self.json("explore", "./steps", "--preemptions", preemptions,
                                   "--max-runs", 100000, "--", threads, steps)
                self.assertTrue(result["complete"])
                self.assertEqual(outputs(result), orders(threads, steps, preemptions))

    def test_spent_budget_is_not_complete(self):
        path = self.write("steps.c", STEPS)
        self.assertFalse(self.json("explore", path, "--max-runs", 5, "--", 3, 2)["complete"])
        self.assertIn("the budget ended", self.baton("explore", path, "--max-runs", 5,
                                                     "--", 3, 2).stdout)

    def test_every_outcome_replays_with_the_arguments_that_its_schedule_keeps(self):
        self.baton("cc", self.write("steps.c", STEPS), "-o", "steps")
        for outcome in self.json("explore", "./steps", "--", 2, 2)["outcomes"]:
            replay = self.json("replay", "./steps", "--schedule", outcome["schedule"])
            self.assertEqual(outputs(replay), {outcome["output"].strip()})

    def test_race_late_in_a_hot_loop_is_found_and_replays(self):
        path = self.write("long.c", LONG)
        result = self.json("explore", path, "--keep-going", status=FAILURE)
        self.assertTrue(result["complete"])
        self.assertEqual(len(result["races"]), 1)

        replay = self.json("replay", path, "--schedule", result["failures"][0]["schedule"],
                           "--repeat", 5, status=FAILURE)
        self.assertEqual((replay["failed_runs"], replay["ordering"]), (5, "forced"))

    def test_ten_million_private_accesses_lose_nothing(self):
        for shape in ["arrays", "calls", "table"]:
            result = self.json("explore", ROOT / "bench/programs/large.c", "--max-runs", 3,
                               "--", shape)
            self.assertEqual((result["losses"]["records"], result["races"]), (0, []))

    def test_thousands_of_locks_hide_no_race(self):
        path = self.write("locks.c", """
            #define _GNU_SOURCE
            #include <pthread.h>
            #define COUNT 10000
            static pthread_mutex_t nested = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
            static pthread_mutex_t locks[2][COUNT];
            static volatile int guarded, racy;
            static void *work(void *own) {
                pthread_mutex_t *mine = own;
                for (int at = 0; at < COUNT; at++) { pthread_mutex_lock(&nested); guarded++; }
                for (int at = 0; at < COUNT; at++) pthread_mutex_unlock(&nested);
                for (int at = 0; at < COUNT; at++) {
                    pthread_mutex_lock(mine + at); racy++; pthread_mutex_unlock(mine + at);
                }
                for (int at = 0; at < COUNT; at++) pthread_mutex_lock(mine + at);
                return NULL;
            }
            int main(void) {
                pthread_t thread;
                pthread_create(&thread, NULL, work, locks[0]);
                work(locks[1]);
                pthread_join(thread, NULL);
            }
        """)
        result = self.json("explore", path, "--max-runs", 2, "--max-records", 2000000,
                           "--races", "warn")
        self.assertEqual([race["title"] for race in result["races"]], ["data race on racy in work"])
        self.assertGreater(result["losses"]["locks"], 0)

    def test_long_loop_is_listed_with_a_name_for_each_point(self):
        path = self.write("loop.c", """
            #include <pthread.h>
            #include <stdatomic.h>
            static atomic_int total;
            static void *add(void *unused) {
                for (int round = 0; round < 30000; round++)
                    total++;
                return unused;
            }
            int main(void) {
                pthread_t thread;
                pthread_create(&thread, NULL, add, NULL);
                add(NULL);
                pthread_join(thread, NULL);
            }
        """)
        names = [point["name"] for point in self.json("trace", path)["points"]]
        self.assertEqual(len(set(names)), 60000)
        self.assertIn("thread 2: add: write total #30000", names)

    def test_other_strategies_run_programs(self):
        path = ROOT / "examples/programs/lost-update.c"
        self.json("explore", path, "--strategy", "aba", status=FAILURE)
        result = self.json("explore", self.write("steps.c", STEPS), "--strategy", "stress",
                           "--max-runs", 20, "--", 1, 2)
        self.assertEqual((result["runs"], outputs(result)), (20, {"aa"}))

    def test_test_case_runs_locally(self):
        path = self.write("case.c", """
            #include <stdio.h>
            static volatile int value;
            void test_setup(void) { value = 1; }
            void test_thread1(void) { value = value * 2; }
            void test_thread2(void) { value = value + 3; }
            void test_end(void) { printf("%d\\n", value); }
        """)
        result = self.json("explore", path, "--user", status=FAILURE)
        self.assertEqual(outputs(result), {"5", "8", "2", "4"})
        self.assertEqual([failure["kind"] for failure in result["failures"]], ["data-race"])


if __name__ == "__main__":
    unittest.main()
