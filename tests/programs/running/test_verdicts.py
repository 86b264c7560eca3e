"""Long runs, long output, exit statuses, pauses and other C libraries leave the verdict right."""

import json
import subprocess
import time
import unittest

from harness import FAILURE, INCONCLUSIVE, PASS, CommandTest, freeze, wait_for

HEAD = """
    #define _GNU_SOURCE
    #include <assert.h>
    #include <errno.h>
    #include <fcntl.h>
    #include <pthread.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <unistd.h>
    static _Atomic int count;
    static void *add(void *unused) { count = count + 1; return unused; }
    static void add_twice(void) {
        pthread_t other;
        pthread_create(&other, NULL, add, NULL);
        add(NULL);
        pthread_join(other, NULL);
    }
    static void flood(int lines) { while (lines--) printf("%01023d\\n", 0); }
"""


class VerdictTest(CommandTest):
    def program(self, main, functions=""):
        return self.write("test.c", f"{HEAD}\n{functions}\nint main(void) {{ {main} }}\n")


class Repeatability(VerdictTest):
    def check_passes(self, test, *options):
        result = self.json("explore", test, *options)
        self.assertEqual(result["losses"]["divergences"], 0)

    def test_a_table_that_spans_the_bits_of_the_watched_words(self):
        self.check_passes(self.program("""
            long *table = malloc(9000000 * sizeof(long));
            for (long index = 0; index < 9000000; index++) table[index] = index;
            add_twice();
            return table[count] != count;"""), "--max-runs", 9)

    def test_a_queue_that_makes_its_code_hot(self):
        self.check_passes(self.write("queue.cpp", """
            #include <condition_variable>
            #include <deque>
            #include <mutex>
            #include <string>
            #include <thread>
            #include <vector>

            int main() {
                std::mutex mutex;
                std::condition_variable has_work;
                std::deque<std::string> waiting;
                std::vector<std::string> done;

                std::thread worker([&] {
                    for (int number = 0; number < 256; number++) {
                        std::unique_lock lock(mutex);
                        has_work.wait(lock, [&] { return !waiting.empty(); });
                        std::string item = std::move(waiting.front());
                        waiting.pop_front();
                        lock.unlock();
                        done.push_back(item);
                    }
                });
                for (int number = 0; number < 256; number++) {
                    {
                        std::lock_guard lock(mutex);
                        waiting.push_back("item " + std::to_string(number));
                    }
                    has_work.notify_one();
                }
                worker.join();
            }"""), "--max-runs", 520)

    def test_a_loop_that_copies_its_thread_s_id(self):
        self.check_passes(self.program("""
            static volatile int ids[90];
            static _Atomic int level;
            pthread_t other;
            pthread_create(&other, NULL, add, NULL);
            for (int round = 0; round < 20; round++)
                for (int index = 0; index < 90; index++) ids[index] = gettid() + level;
            add(NULL);
            pthread_join(other, NULL);"""), "--min-runs", 100)

    def test_a_long_run_that_does_depend_on_a_file_is_still_noticed(self):
        test = self.program("""
            static volatile long table[100000];
            for (long index = 0; index < 100000; index++) table[index] = index;
            char digit;
            if (read(open("digits", O_RDONLY), &digit, 1) && digit % 2) count = 0;
            add_twice();""")
        self.fifo("digits", b"01" * 1000)
        result = self.json("explore", test, status=INCONCLUSIVE)
        self.assertIn("behaves differently", result["inconclusive_because"])


class LongOutput(VerdictTest):
    def test_a_line_in_the_part_that_is_dropped_is_matched(self):
        test = self.program('add_twice(); flood(700); printf("a/%d\\n", count); flood(700);')
        [failure] = self.json("explore", test, "--fail-on-output", r"[/\]1$",
                              status=FAILURE)["failures"]
        self.assertEqual((failure["kind"], failure["report"]), ("output", "a/1\n"))
        self.baton("replay", test, "--schedule", failure["schedule"], status=FAILURE)

    def test_outcomes_go_by_the_whole_output(self):
        test = self.program('add_twice(); flood(1500); printf("%d\\n", count); flood(1500);')
        result = self.json("explore", test, "--min-runs", 30)
        self.assertEqual(len(result["outcomes"]), 2)
        self.assertNotIn("different output", " ".join(result["warnings"]))


class ExitStatus4(VerdictTest):
    def check_fails(self, main):
        test = self.program(main)
        [failure] = self.json("explore", test, status=FAILURE)["failures"]
        self.assertEqual((failure["kind"], failure["title"]), ("exit", "exit status 4"))
        self.baton("replay", test, "--schedule", failure["schedule"], status=FAILURE)
        self.baton("test", test, "--schedules", "baton-out", status=FAILURE)

    def test_in_a_later_run_it_is_a_failure(self):
        self.check_fails("add_twice(); return count == 2 ? 0 : 4;")

    def test_in_the_first_run_it_is_one_if_another_order_passes(self):
        self.check_fails("""pthread_t other; pthread_create(&other, NULL, add, NULL);
                            int seen = count; pthread_join(other, NULL); return seen ? 0 : 4;""")

    def test_in_every_order_it_is_a_skip(self):
        test = self.program('add_twice(); puts("no such device"); return 4;')
        result = self.json("explore", test, status=INCONCLUSIVE)
        self.assertIn("to be skipped: no such device", result["inconclusive_because"])


class Pause(VerdictTest):
    def test_a_frozen_machine_is_no_hang_and_fires_no_alarm(self):
        test = self.program("""
            alarm(5);
            close(creat("started", 0600));
            while (access("thawed", F_OK)) continue;
            add_twice();""")
        search = self.start("explore", test, "--run-timeout", 5, "--json")
        wait_for((self.folder / "started").exists)
        freeze(search.pid, 6)
        time.sleep(0.2)
        self.write("thawed", "")

        result = json.loads(search.communicate()[0])
        self.assertEqual((search.returncode, result["unconfirmed_failures"]), (PASS, []))


class OtherLayouts(VerdictTest):
    """A library stands in for a C library that keeps its private fields elsewhere."""

    LIBRARY = """
        #include <pthread.h>
        #include <string.h>
        int pthread_cond_init(pthread_cond_t *condition, const pthread_condattr_t *attributes) {
            clockid_t clock = CLOCK_REALTIME;
            if (attributes) pthread_condattr_getclock(attributes, &clock);
            memset(condition, 0, sizeof(*condition));
            ((unsigned *)condition)[7] = clock == CLOCK_MONOTONIC ? 64 : 0;
            return 0;
        }
        int pthread_barrier_init(pthread_barrier_t *barrier, const pthread_barrierattr_t *unused,
                                 unsigned count) {
            memset(barrier, 0, sizeof(*barrier));
            ((unsigned *)barrier)[5] = count;
            return 0;
        }
    """

    def test_a_condition_keeps_its_clock_and_a_barrier_its_count(self):
        subprocess.run(["cc", "-shared", "-fPIC", self.write("layout.c", self.LIBRARY), "-o",
                        "liblayout.so"], cwd=self.folder, check=True)
        test = self.program("""
            pthread_t other;
            pthread_condattr_t attributes;
            struct timespec limit;
            pthread_condattr_init(&attributes);
            pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
            pthread_cond_init(&changed, &attributes);
            pthread_barrier_init(&barrier, NULL, 2);
            pthread_create(&other, NULL, work, NULL);

            clock_gettime(CLOCK_MONOTONIC, &limit);
            limit.tv_sec += 60;
            pthread_mutex_lock(&lock);
            while (!count) assert(pthread_cond_timedwait(&changed, &lock, &limit) != ETIMEDOUT);
            pthread_mutex_unlock(&lock);
            pthread_barrier_wait(&barrier);
            assert(count == 2);
            pthread_join(other, NULL);""", """
            static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
            static pthread_cond_t changed;
            static pthread_barrier_t barrier;
            static void *work(void *unused) {
                usleep(1000);
                pthread_mutex_lock(&lock);
                count = 1;
                pthread_cond_signal(&changed);
                pthread_mutex_unlock(&lock);
                count = 2;
                pthread_barrier_wait(&barrier);
                return unused;
            }""")
        self.baton("cc", test, "-L.", "-llayout", "-Wl,-rpath,$ORIGIN", "-o", "program")
        self.assertTrue(self.json("explore", "./program")["complete"])


if __name__ == "__main__":
    unittest.main()
