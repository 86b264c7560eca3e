"""Races that a sleep, the C library, or an event that is rare on this machine would hide."""

import unittest

from harness import FAILURE
from test_system_calls import ProgramTest

CACHE = """
static _Atomic(char *) cache;
static void drop(void) { char *old = cache; if (old) { free(old); cache = NULL; } }
"""


class Sleeps(ProgramTest):
    def after_sleep(self, microseconds):
        return self.program(CACHE, "cache = malloc(8)", "drop()", f"usleep({microseconds}); drop()")

    def test_a_short_sleep_is_no_lock(self):
        failure = self.found(self.after_sleep(500), "double-free")
        self.assertIn("thread 1 had to be 0.5 ms late", failure["report"])

    def test_a_longer_one_is_in_the_bound_until_the_limit_is_raised(self):
        path = self.after_sleep(300000)
        self.assertEqual(self.json("explore", path)["bound"],
                         "every schedule in which no timer of 0.1 s or more fires early "
                         "(--max-delay)")
        self.found(path, "double-free", "--max-delay", 0.5)

    def test_idle_time_outs_allow_no_delay(self):
        for option in (["--timeouts", "idle"], ["--max-delay", 0]):
            self.covered(self.after_sleep(500), *option)

    def test_short_delays_do_not_add_up_to_a_generous_time_out(self):
        path = self.program(
            "static atomic_int done;", other="for (int n = 0; n < 50; n++) begun++; done = 1",
            main="for (int polls = 0; !done; polls++) { assert(polls < 20); usleep(50000); }")
        self.json("explore", path, "--strategy", "random-walk", "--max-runs", 200)


class Heap(ProgramTest):
    def test_an_overflow_that_only_a_race_causes(self):
        top = """static long *slots;
                 static atomic_int used;
                 static void add(void) { if (used < 1) slots[used++] = 7; }"""
        failure = self.found(self.program(top, "slots = malloc(8)", "add()", "add()"),
                             "out-of-bounds")
        self.assertEqual(failure["title"], "out-of-bounds in add")
        self.assertRegex(failure["report"],
                         r"(?s)Byte 8 of a block of 8 bytes.*Used by.*Allocated by thread 1")

    def test_all_of_a_block_may_be_used_as_it_grows_and_shrinks(self):
        self.covered(self.program("#include <malloc.h>", main="""
            char *block = NULL;
            for (int size = 1; size < 300; size += size % 3 ? 13 : -2) {
                block = realloc(block, size);
                memset(block, size, malloc_usable_size(block));
            }
            free(block)"""))

    def test_the_end_of_a_block_moves_when_it_shrinks(self):
        self.found(self.program(main="volatile char *block = realloc(malloc(64), 16); block[16]++"),
                   "out-of-bounds")


class Library(ProgramTest):
    def test_the_buffer_of_gmtime_is_shared(self):
        top = """static void stamp(time_t days, int year) {
                     struct tm own;
                     days *= 86400;
                     assert(%s->tm_year == year);
                 }"""
        self.json("explore", self.program(top % "gmtime(&days)", "", "stamp(0, 70)",
                                          "stamp(400, 71)"), status=FAILURE)
        self.covered(self.program(top % "gmtime_r(&days, &own)", "", "stamp(0, 70)",
                                  "stamp(400, 71)"))

    def test_a_waiting_writer_keeps_a_second_read_lock_out_only_if_it_is_preferred(self):
        def nested_reads(initialiser):
            return self.program(
                f"static pthread_rwlock_t lock = {initialiser};",
                other="pthread_rwlock_wrlock(&lock); pthread_rwlock_unlock(&lock)",
                main="""pthread_rwlock_rdlock(&lock); pthread_rwlock_rdlock(&lock);
                        pthread_rwlock_unlock(&lock); pthread_rwlock_unlock(&lock)""")

        self.found(nested_reads("PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP"), "deadlock")
        self.covered(nested_reads("PTHREAD_RWLOCK_INITIALIZER"))

    def test_a_fiber_that_moves_to_another_thread_has_no_race_with_itself(self):
        self.covered(self.program("""
            #include <sanitizer/tsan_interface.h>
            static void *fiber;
            static int steps;
            static void step(void) {
                void *own = __tsan_get_current_fiber();
                __tsan_switch_to_fiber(fiber, 0);
                steps++;
                __tsan_switch_to_fiber(own, 0);
            }""", "fiber = __tsan_create_fiber(0)", "step()", "sleep(1); step()"))


class Frames(ProgramTest):
    CALL = """
        static sem_t *_Atomic posted;
        static sem_t ready;
        __attribute__((noinline)) static void call(void) {
            sem_t answer;
            sem_init(&answer, 0, 0);
            posted = &answer;
            sem_post(&ready);
            %s;
        }"""
    ANSWER = "sem_wait(&ready); sem_post(posted)"

    def test_a_frame_is_used_after_its_return(self):
        path = self.program(self.CALL % "sem_trywait(&answer)", main="call()", other=self.ANSWER)
        self.assertEqual(self.found(path, "use-after-return")["title"], "use-after-return in other")

    def test_a_use_that_usually_comes_in_time_is_tried_later(self):
        path = self.program(self.CALL % "sem_wait(&answer)", main="call()",
                            other=self.ANSWER + "; int value; sem_getvalue(posted, &value)")
        self.found(path, "use-after-return")

    def test_a_new_frame_in_the_same_place_may_be_used(self):
        self.covered(self.program(self.CALL % "sem_wait(&answer)", main="call(); call()",
                                  other=f"{self.ANSWER}; {self.ANSWER}"))

    def test_so_may_an_array_of_variable_length(self):
        self.covered(self.program(
            "static int *_Atomic slot; __attribute__((noinline)) static void call() { begun++; }",
            main="int row[begun + 64]; slot = row; call(); while (slot) sched_yield()",
            other="while (!slot) sched_yield(); *slot = 1; slot = NULL"), "--preemptions", 2)


class SpuriousEvents(ProgramTest):
    TOP = """static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
             static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
             static int done;"""

    def waits(self, keyword):
        return self.program(
            self.TOP,
            main=f"""pthread_mutex_lock(&lock);
                     {keyword} (!done) pthread_cond_wait(&changed, &lock);
                     assert(done);
                     pthread_mutex_unlock(&lock)""",
            other="pthread_mutex_lock(&lock); done = 1; pthread_cond_signal(&changed);"
                  "pthread_mutex_unlock(&lock)")

    def test_a_wake_up_is_in_the_schedule_and_a_loop_is_the_fix(self):
        failure = self.found(self.waits("if"), "assert")
        self.assertIn("spurious = true", (self.folder / failure["schedule"]).read_text())
        self.assertEqual(self.json("explore", self.waits("while"))["bound"], "every schedule")
        self.json("test", "program.c", "--schedules", "baton-out")

    def test_a_weak_exchange_fails(self):
        swap = "int old = 0; %s (!atomic_compare_exchange_%s(&word, &old, 1)) %s"
        failure = self.found(
            self.program("atomic_int word;", main=swap % ("if", "weak", "abort()")), "signal")
        self.assertIn("a weak exchange failed spuriously", failure["title"])
        self.assertIn("(fails spuriously)", failure["diagram"])

        self.covered(self.program("atomic_int word;", main=swap % ("while", "weak", "continue")))
        self.covered(self.program("atomic_int word;", main=swap % ("if", "strong", "abort()")))


class DataRaces(ProgramTest):
    def test_what_follows_from_one_is_reported_in_its_place(self):
        path = self.program("int total;", main="total++", other="total++",
                            after="assert(total == 2)")
        result = self.json("explore", path, status=FAILURE)
        self.assertEqual([failure["kind"] for failure in result["failures"]], ["assert"])
        self.assertIn("A data race", result["warnings"][0])
        self.found(path, "data-race", "--races", "fail")

    def test_one_without_a_consequence_fails_the_test_until_it_is_fixed(self):
        self.found(self.program("int total;", main="total++", other="total++"), "data-race")
        self.json("test", "program.c", status=FAILURE)
        self.json("test", self.program("atomic_int total;", main="total++", other="total++"))


if __name__ == "__main__":
    unittest.main()
