"""After an edit, the terminal interface runs and searches the code as it is now."""

import unittest

from harness import FAILURE, ROOT
from terminal import TerminalTest

MAIN = """
    #include <assert.h>
    #include <pthread.h>
    #include <stdio.h>

    #include "the header.h"

    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int total;

    static void *add(void *unused)
    {
        if (LOCKS) pthread_mutex_lock(&lock);
        total++;
        if (LOCKS) pthread_mutex_unlock(&lock);
        return unused;
    }

    int main(void)
    {
        pthread_t other;

        pthread_create(&other, NULL, add, NULL);
        add(NULL);
        pthread_join(other, NULL);
        printf("locks %d", LOCKS);
        assert(total == 2);
    }
"""


class Edits(TerminalTest):
    def setUp(self):
        super().setUp()
        self.write("sum.c", MAIN)
        self.write("the header.h", "#define LOCKS 1\n")

    def build_library(self, locks):
        self.write("locks.c", f"int locks(void) {{ return {locks}; }}")
        self.baton("cc", "-shared", "-fPIC", "locks.c", "-o", "liblocks.so")

    def test_a_search_after_an_edit_of_the_test(self):
        self.open("sum.c", size=(120, 40))
        self.press("e")
        self.sees("No failure")

        self.write("sum.c", MAIN.replace("LOCKS", "0"))
        self.press("e")
        self.sees(r"run \d+  fail  assert")

    def test_a_verdict_lasts_until_a_header_is_edited(self):
        self.open("sum.c", size=(120, 40))
        self.press("e")
        self.sees("No failure")
        self.press("r")
        self.sees(r"Run 3 took [\d.]+ s\.")
        self.press("6")
        self.sees("Search: .*No failure")

        self.write("the header.h", "#define LOCKS 0\n")
        self.press("r")
        self.assertNotIn("No failure", self.sees("run 4  pass  locks 0"))

    def test_a_rebuilt_executable(self):
        self.baton("cc", "sum.c", "-o", "sum")
        self.open("./sum")

        self.write("the header.h", "#define LOCKS 0\n")
        self.baton("cc", "sum.c", "-o", "sum")
        self.press("r")
        self.sees("run 2  pass  locks 0")

    def test_a_rebuilt_library(self):
        self.write("the header.h", "int locks(void);\n#define LOCKS locks()\n")
        flags = ["-L.", "-llocks", f"-Wl,-rpath,{self.folder}"]
        self.build_library(1)
        self.baton("cc", "sum.c", *flags, "-o", "sum")

        for number, test in enumerate((["./sum"], ["sum.c", *(f"--cflag={f}" for f in flags)]), 2):
            self.open(*test)
            self.build_library(number)
            self.press("r")
            self.sees(f"run 2  pass  locks {number}")

    def test_what_it_saves_is_not_taken_for_a_test(self):
        self.write("sum.c", (ROOT / "examples/programs/lost-update.c").read_text())
        self.open("sum.c", "--out", "results")
        self.press("w", "Enter")
        self.sees("Saved results/sum-1.toml")
        self.assertEqual(len(self.json("test", ".", status=FAILURE)["tests"]), 1)


if __name__ == "__main__":
    unittest.main()
