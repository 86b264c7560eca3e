"""A schedule that was saved at gcc -O0 outlasts another compiler, edits and the fix."""

import re
import subprocess
import unittest

from harness import FAILURE, INCONCLUSIVE, ROOT, CommandTest

GCC = {"BATON_CC": "gcc", "BATON_CXX": "g++"}
CLANG = {"BATON_CC": "clang-22", "BATON_CXX": "clang++-22"}

UNRELATED = """
static volatile int calls;

static void count_call(void)
{
    calls = calls + 1;
}
"""


def with_unrelated_edits(text, function):
    """Shifts every line, and adds a call and two accesses to the function."""
    text, count = re.subn(rf"(\b{function}\([^()]*\)\s*\{{)",
                          r"\1\n    count_call();\n    calls = calls + 2;\n", text)
    assert count == 1
    return UNRELATED + text


class Rebuilds(CommandTest):
    def check(self, name, function, after_fix):
        original = (ROOT / "examples/programs" / name).read_text()
        source = self.folder / name
        source.write_text(original)
        found = self.json("explore", name, "--cflag=-O0", status=FAILURE, env=GCC)
        [failure] = found["failures"]
        replay = ["replay", name, "--schedule", failure["schedule"]]

        source.write_text(with_unrelated_edits(original, function))
        again = self.json(*replay, "--cflag=-O2", "--repeat", 20, status=FAILURE, env=CLANG)
        self.assertEqual((again["ordering"], again["failed_runs"]), ("forced", 20))
        self.assertEqual([one["title"] for one in again["failures"]], [failure["title"]])
        self.assertEqual(again["inexact"], [])

        source.write_text(re.sub(rf"\b{function}\b", "renamed", original))
        stale = self.json(*replay, status=INCONCLUSIVE, env=GCC)
        self.assertEqual(stale["ordering"], "stale")
        self.assertRegex(stale["ordering_reason"], rf"{function}.*nearest: .*renamed")

        source.write_text(original)
        patch = ROOT / "tests/programs/cases/fixes" / source.with_suffix(".patch").name
        subprocess.run(["patch", "-s", "-p1", "-i", patch], cwd=self.folder, check=True)
        fixed = self.json(*replay, env=GCC)
        self.assertRegex(f"{fixed['ordering']}: {fixed['ordering_reason']}", after_fix)

    def test_lost_update(self):
        self.check("lost-update.c", "deposit", "prevented: .*savings.lock")

    def test_check_then_act(self):
        self.check("check-then-act.cpp", "book", "forced")

    def test_lock_order(self):
        self.check("lock-order.cpp", "transfer", "forced")

    def test_lost_notify(self):
        self.check("lost-notify.c", "installer", "prevented: thread 3 .* lock")

    def test_wrong_waiter(self):
        self.check("wrong-waiter.cpp", "submit", "prevented: .* does not choose")

    def test_free_vs_use(self):
        self.check("free-vs-use.cpp", "print_price", "forced")

    def test_one_hour_timeout(self):
        self.check("one-hour-timeout.cpp", "set_reason", "forced|prevented")


if __name__ == "__main__":
    unittest.main()
