"""Titles, stacks, warnings and schedules are the same at every level, with both compilers."""

import itertools
import unittest

from harness import FAILURE, CommandTest

BUILDS = list(itertools.product(["gcc", "clang-22"], ["-O0", "-Og", "-O1", "-O2", "-O3", "-Os"]))

COUNTERS = """
    #include <pthread.h>
    #include <stdlib.h>
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    int sent, received;

    __attribute__((noinline)) void check_sent(void) { if (sent != 2) abort(); }
    __attribute__((noinline)) void check_received(void) { if (received != 2) abort(); }

    void *count(void *unused) {
        sent++;
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
        received++;
        return unused;
    }
"""

MAIN = """
    #include <pthread.h>
    void check_sent(void), check_received(void), *count(void *);

    int main(void) {
        pthread_t other;
        pthread_create(&other, NULL, count, NULL);
        count(NULL);
        pthread_join(other, NULL);
        check_sent();
        check_received();
        return 0;
    }
"""


class Levels(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("counters.c", COUNTERS)
        self.write("main.c", MAIN)

    def check_search(self):
        result = self.json("explore", "./program", "--keep-going", status=FAILURE)
        failures = {failure["title"]: failure for failure in result["failures"]}
        self.assertEqual(set(failures), {"killed by SIGABRT in check_sent",
                                         "killed by SIGABRT in check_received"})
        self.assertRegex(failures["killed by SIGABRT in check_sent"]["report"],
                         r"In thread 1:\n  check_sent counters.c:7\n  main main.c:10\n$")
        self.assertEqual([text for text in result["warnings"] if "data race" not in text], [])
        return failures["killed by SIGABRT in check_sent"]["schedule"]

    def test_one_executable(self):
        for compiler, level in BUILDS:
            with self.subTest(compiler=compiler, level=level):
                self.baton("cc", level, "main.c", "counters.c", "-o", "program",
                           env={"BATON_CC": compiler})
                self.check_search()

    def test_a_function_that_may_return_early_has_one_frame(self):
        self.write("pool.c", """
            #include <pthread.h>
            struct pool { pthread_mutex_t lock; int jobs, done; } pool = {.jobs = 3};
            static void *work(void *argument) {
                struct pool *pool = argument;
                if (!pool) return 0;
                for (;;) {
                    pthread_mutex_lock(&pool->lock);
                    if (!pool->jobs) { pthread_mutex_unlock(&pool->lock); return argument; }
                    pool->jobs--;
                    pthread_mutex_unlock(&pool->lock);
                    pthread_mutex_lock(&pool->lock);
                    pool->done++;
                    pthread_mutex_unlock(&pool->lock);
                }
            }
            int main(void) {
                pthread_t one, two;
                pthread_create(&one, 0, work, &pool); pthread_create(&two, 0, work, &pool);
                pthread_join(one, 0); pthread_join(two, 0);
            }""")
        for level in ("-O2", "-O3", "-Os"):
            result = self.json("trace", "pool.c", f"--cflag={level}", env={"BATON_CC": "gcc"})
            self.assertEqual(result["points"][0]["name"], "thread 2: work: lock pool->lock", level)

    def test_a_shared_library_and_a_schedule_from_another_build(self):
        first = None
        for compiler, level in BUILDS:
            with self.subTest(compiler=compiler, level=level):
                env = {"BATON_CC": compiler}
                self.baton("cc", level, "-shared", "-fPIC", "counters.c", "-o", "libcounters.so",
                           env=env)
                self.baton("cc", level, "main.c", "-L.", "-lcounters", "-Wl,-rpath,$ORIGIN",
                           "-o", "program", env=env)
                schedule = self.check_search()

                first = first or schedule
                again = self.json("replay", "./program", "--schedule", first, status=FAILURE)
                self.assertEqual(again["ordering"], "forced")


if __name__ == "__main__":
    unittest.main()
