"""The checks and marks of baton.h, under Baton and without it."""

import shutil
import subprocess
import unittest

from harness import FAILURE, INCONCLUSIVE, ROOT, CommandTest

COUNTER = """
    #include <baton.h>
    #include <pthread.h>

    static int counter;

    static void *increment(void *unused)
    {
        int round;

        for (round = 0; round < 2; round++) {
            int seen = counter;

            BATON_MARK("loaded");
            counter = seen + 1;
        }
        BATON_MARK("a name: that > is #3 and also so very long that it has to be cut at its end");
        return unused;
    }

    int main(void)
    {
        pthread_t other;

        pthread_create(&other, NULL, increment, NULL);
        increment(NULL);
        pthread_join(other, NULL);
        BATON_CHECK(counter == EXPECTED, "the counter is %d", counter);
        return 0;
    }
"""

SCHEDULE = """
    format = 1

    [[switch]]
    before = "thread 1: mark loaded #2"
    to = "thread 2"
"""


class Header(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("counter.c", COUNTER)
        self.write("counter.toml", SCHEDULE)

    def replay(self, test, status, *flags):
        arguments = [test, "--schedule", "counter.toml", "--cflag=-DEXPECTED=4", *flags]
        return self.json("replay", *arguments, status=status)

    def test_a_schedule_switches_at_a_mark(self):
        result = self.replay("counter.c", FAILURE, "--cflag=-DNDEBUG")
        (failure,) = result["failures"]
        self.assertEqual(result["ordering"], "forced")
        self.assertEqual(failure["kind"], "assert")
        self.assertEqual(failure["title"], "check(counter == EXPECTED) failed in main")
        self.assertIn("the counter is 2", failure["report"])

    def test_a_mark_outlasts_its_function(self):
        self.write("counter.cpp", COUNTER.replace("increment", "bump"))
        result = self.replay("counter.cpp", FAILURE, "--cflag=-O2")
        self.assertEqual(result["ordering"], "forced")

    def test_a_missing_mark_is_stale(self):
        self.write("counter.c", COUNTER.replace('"loaded"', '"fetched"'))
        result = self.replay("counter.c", INCONCLUSIVE)
        self.assertIn("mark fetched", result["ordering_reason"])

    def test_marks_are_listed_under_names_that_parse(self):
        result = self.json("trace", "counter.c", "--all", "--cflag=-DEXPECTED=4")
        marks = [point["name"] for point in result["points"] if point["kind"] == "mark"]
        cut = "a_name__that___is__3_and_also_so_very_long_that_it_has_to_be_cu"
        names = ["thread 1: mark loaded", "thread 1: mark loaded #2", f"thread 1: mark {cut}"]
        self.assertEqual(marks[:3], names)

    def test_the_wrappers_find_it(self):
        self.baton("cc", "-DEXPECTED=4", "counter.c", "-o", "counter")
        self.assertEqual(self.replay("./counter", FAILURE)["ordering"], "forced")

    def test_a_plain_build_checks_and_has_no_warnings(self):
        strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-pthread", f"-I{ROOT}/include"]
        clang = shutil.which("clang") or shutil.which("clang-22") or "cc"
        for compiler in (["cc", "-std=c99"], ["c++", "-xc++", "-std=c++11"], [clang, "-O2"]):
            with self.subTest(compiler):
                build = [*compiler, *strict, "-DEXPECTED=0", "counter.c"]
                subprocess.run(build, cwd=self.folder, check=True)
                ran = subprocess.run([self.folder / "a.out"], capture_output=True, text=True)
                self.assertLess(ran.returncode, 0)
                self.assertIn("BATON_CHECK(counter == EXPECTED) failed in main: the", ran.stderr)


if __name__ == "__main__":
    unittest.main()
