"""Orders that hide in loops which wait: for a word to change, or for a semaphore."""

import unittest

from harness import FAILURE, CommandTest

PROGRAM = """
    #include <assert.h>
    #include <pthread.h>
    #include <semaphore.h>
    #include <stdatomic.h>
    #include <unistd.h>
    static atomic_int word;
    static sem_t semaphore;
    static __attribute__((noinline)) int get(void) { return word; }
    static void *first(void *unused) { FIRST; return unused; }
    static void *second(void *unused) { SECOND; return unused; }
    int main(void) {
        pthread_t threads[2];
        sem_init(&semaphore, 0, 0);
        pthread_create(&threads[0], NULL, first, NULL);
        pthread_create(&threads[1], NULL, second, NULL);
        MAIN;
        pthread_join(threads[0], NULL);
        pthread_join(threads[1], NULL);
    }
"""


class WaitingLoops(CommandTest):
    def program(self, first, second, main=""):
        text = PROGRAM.replace("FIRST", first).replace("SECOND", second).replace("MAIN", main)
        return self.write("waiting.c", text)

    def assert_found(self, path, preemptions):
        for strategy in ("auto", "bounded"):
            [failure] = self.json("explore", path, "--strategy", strategy, "--preemptions",
                                  preemptions, status=FAILURE)["failures"]
            self.assertEqual((failure["kind"], failure["preemptions"]), ("assert", preemptions))

    def assert_passes(self, path):
        result = self.json("explore", path, "--strategy", "bounded")
        self.assertEqual((result["verdict"], result["complete"]), ("pass", True))

    def test_a_poll_with_a_limit_can_end_in_any_iteration(self):
        poll = "int count = 0; while (count < 1000 && !word) count++; assert(count %s)"
        path = self.program(poll % "!= 10", "word = 1")
        self.assert_found(path, 1)
        self.json("explore", path, "--strategy", "aba", status=FAILURE)
        self.assert_passes(self.program(poll % "<= 1000", "word = 1"))

    def test_equal_reads_before_a_spin_are_no_part_of_it(self):
        reads = "get(); get(); int third = get(), fourth = get(); while (!get()); assert(%s)"
        self.assert_found(self.program(reads % "third == fourth", "word = 1"), 1)
        self.assert_passes(self.program(reads % "third <= fourth", "word = 1"))

    def test_either_waiter_can_get_a_post(self):
        main = ("sleep(1); sem_post(&semaphore); sleep(1); assert(word %s);"
                "sem_post(&semaphore)")
        waiters = ("sem_wait(&semaphore); word = 1", "sem_wait(&semaphore); word = 2")
        self.assert_found(self.program(*waiters, main % "== 1"), 0)
        self.assert_passes(self.program(*waiters, main % "!= 0"))

    def test_a_deadlock_lists_only_the_threads_that_wait(self):
        cycle = ("pthread_mutex_lock(&locks[%d]); word++; while (word < 2) sched_yield();"
                 "pthread_mutex_lock(&locks[%d])")
        path = self.program(cycle % (0, 1), cycle % (1, 0), "while (word < 3) sched_yield()")
        path.write_text("#include <pthread.h>\npthread_mutex_t locks[2];\n" + path.read_text())

        [failure] = self.json("explore", path, status=FAILURE)["failures"]
        self.assertIn("thread 2 waits for the mutex", failure["report"])
        self.assertNotIn("can run", failure["report"])


if __name__ == "__main__":
    unittest.main()
