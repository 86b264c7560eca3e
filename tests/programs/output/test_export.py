"""Exported selftests, built with plain cc. Their races are in their own memory."""

import os
import subprocess
import unittest

from harness import FAILURE, INCONCLUSIVE, ROOT, CommandTest

# The window is a sleep, so that even a busy machine hits it.
TEST = """\
    // SPDX-License-Identifier: GPL-2.0
    #include <assert.h>
    #include <baton.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <unistd.h>
    #include "count.h"
    #include "count.h"

    static void add(void)
    {
        int old = count;

        usleep(WINDOW);
        count = old + 1;
    }

    void test_thread1(void) { add(); }
    void test_thread2(void) { add(); }
    void test_end(void) { END; }
"""

WINDOW = "--cflag=-DWINDOW=2000"


@unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "a selftest needs two CPUs")
class Export(CommandTest):
    def case(self, end):
        self.write("count.h", "#pragma once\nstatic volatile int count;\n")
        return self.write("lost #1.c", TEST.replace("END", end))

    def export(self, test, *settings, status=FAILURE):
        found = self.json("explore", test, "--user", WINDOW, *settings, status=status)
        first = found["failures"] or [one for one in found["outcomes"] if "1" in one["output"]]
        arguments = ["--user", WINDOW, "--schedule", first[0]["schedule"], "--measure", 0.5]
        result = self.json("export", test, *arguments)
        self.assertGreater(result["hits"], 0)
        self.assertGreaterEqual(result["attempts"], result["hits"])

        text = (self.folder / result["file"]).read_text()
        self.assertTrue(text.startswith("// SPDX-License-Identifier: GPL-2.0\n/*\n"))
        for line in first[0]["diagram"].splitlines():
            self.assertIn(f" * {line}".rstrip() + "\n", text)
        self.assertIn("Measured", text)
        return text

    def run_alone(self, text, *arguments):
        alone = self.folder / "alone"
        alone.mkdir(exist_ok=True)
        (alone / "test.c").write_text(text)
        subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", "test.c"], cwd=alone, check=True)
        return subprocess.run([alone / "a.out", *arguments], capture_output=True, text=True)

    def check_fails(self, text, reason):
        result = self.run_alone(text)
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stdout, r"\AKTAP version 1\n1\.\.1\n(#.*\n)+not ok 1 lost _1\n\Z")
        self.assertIn(reason, result.stdout)

    def test_a_check_fails_and_passes_once_it_holds(self):
        text = self.export(self.case('BATON_CHECK(count == 2, "it is %d", count)'))
        self.check_fails(text, "it is 1")

        fixed = text.replace("count = old + 1", "__sync_fetch_and_add(&count, 1 + 0 * old)")
        result = self.run_alone(fixed, "-t", "0.2")
        self.assertEqual((result.returncode, result.stdout[-13:]), (0, "ok 1 lost _1\n"))

        skipping = self.run_alone(text.replace("usleep(WINDOW)", "exit(4)"))
        self.assertEqual(skipping.returncode, 4)
        self.assertIn("ok 1 lost _1 # SKIP", skipping.stdout)

    def test_a_pattern(self):
        test = self.case('printf("ok\\ncount %d\\n", count)')
        self.check_fails(self.export(test, "--fail-on-output", r"^count [^\d]*1$"), "#   count 1")

    def test_a_pattern_after_a_long_output(self):
        test = self.case('printf("%0100000d\\ncount %d\\n", 0, count)')
        self.check_fails(self.export(test, "--fail-on-output", "count 1"), "matches the pattern")

    def test_an_exit_status_of_4_that_only_the_race_gives(self):
        # With a sleep in the window, no order that Baton tries would get through.
        test = self.case("exit(count == 2 ? 0 : 4)")
        busy = "for (volatile int turn = 0; turn < WINDOW * 500; turn++) continue"
        test.write_text(test.read_text().replace("usleep(WINDOW)", busy))
        self.check_fails(self.export(test), "exited with 4")

    def test_an_outcome(self):
        test = self.case(r'printf("*/ \"é\" %d\n", count)')
        self.check_fails(self.export(test, "--races=warn", status=0), "the outcome")

    def test_refusals(self):
        schedule = ["--schedule", self.write("plain.toml", "format = 1\n")]
        program = ROOT / "examples/programs/lost-update.c"
        self.assertIn("is a program", self.refusal("export", program, *schedule))

        other = self.write("other.cpp", "void test_thread1() {}\nvoid test_thread2() {}\n")
        self.assertIn("not C source", self.refusal("export", other, *schedule))

        test = self.case("")
        options = ["--user", WINDOW, *schedule]
        self.assertIn("the test or", self.refusal("export", test, *options, "--out", test))
        self.assertIn("no --input", self.refusal("export", test, *options, "--input", test))
        self.assertIn("no failure", self.refusal("export", test, *options, status=INCONCLUSIVE))


if __name__ == "__main__":
    unittest.main()
