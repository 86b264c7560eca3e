"""Races that a sleep, the C library or the kind of a lock would hide."""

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
                         "every schedule in which no timer of more than 0.1 s fires early "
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


if __name__ == "__main__":
    unittest.main()
