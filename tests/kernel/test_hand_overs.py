"""The baton moves at once when its holder cannot go on, and never by time-out."""

import unittest

from harness import ROOT, CommandTest, outputs, repeats, up_to

CASES = ROOT / "tests/kernel/cases"


class HandOvers(CommandTest):
    def explore(self, test, *options):
        result = self.json("explore", test, *options)
        self.assertEqual(result["hand_overs"]["time_out"], 0)
        self.assertEqual(result["losses"]["time_outs"], 0)
        return result

    def what_thread_2_does(self, test, ending):
        """When thread 1 is stopped at the first point of this name that it has a lock at."""
        points = self.json("trace", test, "--all")["points"]
        name = next(one["name"] for one in points if one["locks_held"] and ending(one))
        schedule = f'format = 1\n[[switch]]\nbefore = "{name}"\nto = "thread 2"\nblocks = true\n'

        traced = self.json("trace", test, "--schedule", self.write("stop.toml", schedule))
        first = next(one for one in traced["hand_overs"] if one["context"] == "thread 2")
        self.assertEqual(first["to"], "thread 1")
        return first["reason"], first["description"]

    def test_a_blocking_read(self):
        result = self.explore(CASES / "pipe.c", *up_to(2), "--min-runs", repeats(500, 10000))
        self.assertEqual(outputs(result), {"read a", "read ab"})
        self.assertTrue(result["complete"])

        first = self.json("trace", CASES / "pipe.c")["hand_overs"][0]
        self.assertRegex(first["description"], "^sleeps in (anon_)?pipe_read$")
        self.assertEqual(first["to"], "thread 2")

    def test_contention(self):
        result = self.explore(CASES / "contention.c", *up_to(1), "--min-runs", repeats(500, 10000))
        self.assertEqual(outputs(result), {"12", "21"})
        self.assertEqual((result["complete"], result["unreached"]), (True, 0))
        self.assertGreater(min(result["hand_overs"]["lock"], result["hand_overs"]["sleep"]), 0)

    def test_each_kind_of_lock_is_named(self):
        expected = {
            "files->file_lock": ("lock", "waits for files->file_lock"),
            "pipe->mutex": ("sleep", "sleeps on pipe->mutex"),
            "mm->mmap_lock": ("sleep", "sleeps on mm->mmap_lock"),
        }
        for lock, hand_over in expected.items():
            seen = self.what_thread_2_does(
                CASES / "contention.c", lambda point: point["locks_held"] == [lock]
            )
            self.assertEqual(seen, hand_over)

    def test_spinning_without_a_lock_call(self):
        result = self.explore(CASES / "rename-vs-walk.c")
        self.assertEqual(outputs(result), {"found", "not found"})
        self.assertGreater(result["hand_overs"]["spin"], 0)

    def test_waiting_in_the_tests_own_code(self):
        source = """
            #include <sched.h>
            #include <stdio.h>
            #include <unistd.h>
            static volatile int go;
            void test_thread1(void) { getppid(); while (!go) WAIT; puts("went"); }
            void test_thread2(void) { getppid(); go = 1; }
        """
        test = self.write("wait.c", source)
        for wait, reason in (("", "spin"), ("sched_yield()", "yield"), ("usleep(100)", "sleep")):
            result = self.explore(test, f"--cflag=-DWAIT={wait}", "--preemptions", 0)
            self.assertEqual(outputs(result), {"went"})
            self.assertGreater(result["hand_overs"][reason], 0)


if __name__ == "__main__":
    unittest.main()
