"""Each kind of failure in a program is found, explained and replayed."""

import subprocess
import unittest

from harness import BATON, FAILURE, ROOT, CommandTest

FAULTY = ROOT / "tests/programs/cases/faulty"
EXAMPLES = ROOT / "examples/programs"


class Failures(CommandTest):
    def failure_of(self, path, *options):
        [failure] = self.json("explore", path, *options, status=FAILURE)["failures"]
        replay = self.json("replay", path, "--schedule", failure["schedule"], status=FAILURE)
        self.assertEqual(replay["ordering"], "forced")
        self.assertEqual(replay["failures"][0]["title"], failure["title"])
        return failure

    def test_titles(self):
        for name, kind, title in [
            ("segfault.c", "signal", "killed by SIGSEGV in report"),
            ("uncaught-exception.cpp", "exception", "uncaught exception std::out_of_range"),
            ("exit-status.c", "exit", "exit status 3"),
            ("double-free.c", "double-free", "double free in release"),
            ("heartbeat-lock-order.c", "deadlock", "deadlock in insert and look_up"),
            ("heartbeat-lost-wakeup.c", "deadlock", "deadlock: lost wake-up in await_ready"),
            ("livelock.c", "livelock", "livelock in pass_through"),
            ("sleeps-end-together.c", "assert",
             "assert(flushed) failed in read_later (sleeps-end-together.c)"),
        ]:
            with self.subTest(name):
                failure = self.failure_of(FAULTY / name)
                self.assertEqual((failure["kind"], failure["title"]), (kind, title))

    def test_run_that_was_saved_in_format_1_opens(self):
        saved = self.json("show", ROOT / "tests/formats/run-1-program.run")
        self.assertEqual(saved["failure"]["title"], "deadlock: lost wake-up in installer")
        self.assertLessEqual({"wait", "notify"}, {point["kind"] for point in saved["points"]})

    def test_output_is_printed_once(self):
        text = self.baton("explore", EXAMPLES / "lost-update.c", status=FAILURE).stdout
        self.assertEqual(text.count("balance: 150"), 1)

    def test_use_after_free_has_three_stacks(self):
        report = self.failure_of(EXAMPLES / "free-vs-use.cpp")["report"]
        for verb in ["Used", "Freed", "Allocated"]:
            self.assertRegex(report, verb + r" by thread \d:\n  \S+ .*free-vs-use.cpp:\d+")

    def test_use_after_free_of_a_large_block_and_in_a_hot_loop(self):
        for size, rounds in [(64 << 20, 1), (64, 100000)]:
            path = self.write("late.c", f"""
                #include <pthread.h>
                #include <stdlib.h>
                static volatile char *block;
                static void *use(void *unused) {{
                    for (int round = 0; round <= {rounds}; round++) {{
                        if (round == {rounds})
                            free((void *)block);
                        block[{size} / 2] = 1;
                    }}
                    return unused;
                }}
                int main(void) {{
                    pthread_t thread;
                    block = malloc({size});
                    pthread_create(&thread, NULL, use, NULL);
                    pthread_join(thread, NULL);
                }}
            """)
            self.assertEqual(self.failure_of(path)["title"], "use-after-free in use")

    def test_deadlock_says_who_waits_and_who_holds(self):
        report = self.failure_of(EXAMPLES / "lock-order.cpp")["report"]
        self.assertIn("thread 2 waits for the mutex savings.mutex, which thread 3 holds", report)
        self.assertIn("thread 3 waits for the mutex checking.mutex, which thread 2 holds", report)
        self.assertIn("thread 1 joins thread 2", report)

    def test_stack_overflow_names_its_function(self):
        path = self.write("deep.c", """
            #include <pthread.h>
            static int descend(volatile int depth) { return descend(depth + 1) + depth; }
            static void *run(void *unused) { return descend(0) ? unused : 0; }
            int main(void) {
                pthread_t thread;
                pthread_create(&thread, NULL, run, NULL);
                pthread_join(thread, NULL);
            }
        """)
        self.assertEqual(self.failure_of(path, "--cflag=-O0")["title"],
                         "killed by SIGSEGV in descend")

    def test_time_out_beats_a_thread_only_on_request(self):
        self.assertTrue(self.json("explore", FAULTY / "eager-timeout.c")["complete"])
        failure = self.failure_of(FAULTY / "eager-timeout.c", "--timeouts", "eager")
        self.assertTrue(failure["eager_timeout"])
        self.assertIn("after an eager time-out", failure["title"])

    def test_eager_time_out_can_fall_just_before_an_unlock(self):
        path = self.write("timed.cpp", """
            #include <atomic>
            #include <cassert>
            #include <mutex>
            #include <thread>
            std::timed_mutex mutex;
            std::atomic<bool> done;
            int main() {
                mutex.lock();
                std::thread other([] {
                    const bool was_done = done;
                    if (mutex.try_lock_for(std::chrono::hours(1))) mutex.unlock();
                    else assert(was_done || !done);
                });
                done = true;
                mutex.unlock();
                other.join();
            }
        """)
        self.assertTrue(self.json("explore", path)["complete"])
        self.assertTrue(self.failure_of(path, "--timeouts", "eager")["eager_timeout"])

    def test_mutex_that_is_destroyed_too_early(self):
        path = self.write("early.c", """
            #include <assert.h>
            #include <pthread.h>
            static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
            static void *use(void *unused) {
                assert(!pthread_mutex_lock(&mutex));
                pthread_mutex_unlock(&mutex);
                return unused;
            }
            static void *destroy(void *unused) { pthread_mutex_destroy(&mutex); return unused; }
            int main(void) {
                pthread_t one, other;
                pthread_create(&one, NULL, use, NULL);
                pthread_create(&other, NULL, destroy, NULL);
                pthread_join(one, NULL);
                pthread_join(other, NULL);
            }
        """)
        self.assertIn("mutex", self.failure_of(path)["diagram"])

    def test_spurious_wake_up_unless_it_is_turned_off(self):
        path = FAULTY / "spurious-wakeup.c"
        self.assertTrue(self.json("explore", path, "--spurious-wakeups=false")["complete"])
        for options in ([], ["--spurious-wakeups"]):
            self.assertTrue(self.failure_of(path, *options)["spurious_wakeup"])

    def test_data_race_fails_unless_it_is_to_be_a_warning(self):
        self.assertEqual(self.failure_of(FAULTY / "benign-race.c")["kind"], "data-race")
        result = self.json("explore", FAULTY / "benign-race.c", "--races", "warn")
        self.assertEqual([race["title"] for race in result["races"]],
                         ["data race on used in mark_used"])
        self.assertIn("A data race", result["warnings"][0])
        self.assertEqual(self.failure_of(FAULTY / "benign-race.c", "--fail-on-race")["kind"],
                         "data-race")

    def test_data_races_can_be_ignored_or_suppressed(self):
        def races(*options):
            return self.json("explore", FAULTY / "benign-race.c", *options)["races"]

        self.assertEqual(races("--races", "ignore"), [])
        self.assertEqual(len(races("--races", "warn", "--suppressions",
                                   self.write("a", "race:elsewhere\n"))), 1)
        self.assertEqual(races("--races", "fail", "--suppressions",
                               self.write("b", "race:benign-race.c\n")), [])
        self.assertIn("c:2: ", self.refusal("explore", FAULTY / "benign-race.c", "--suppressions",
                                            self.write("c", "# Known.\nraces:work\n")))

    def test_gdb_stops_at_the_failure(self):
        for name, function in [("lost-update.c", "main"), ("free-vs-use.cpp", "print_price"),
                               ("lock-order.cpp", "transfer")]:
            with self.subTest(name):
                schedule = self.failure_of(EXAMPLES / name)["schedule"]
                result = subprocess.run(
                    [BATON, "replay", EXAMPLES / name, "--schedule", schedule, "--gdb"],
                    cwd=self.folder, input="print 6 * 7\n", capture_output=True, text=True)

                self.assertEqual(result.returncode, FAILURE, result.stderr)
                self.assertRegex(result.stdout, rf"#\d+ .*{function} \([^#]*{name}:\d+\n")
                self.assertIn("= 42", result.stdout)


if __name__ == "__main__":
    unittest.main()
