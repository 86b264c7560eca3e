"""Each example's bug is found in every kind of build, and its schedule fails every time."""

import unittest

from harness import FAILURE, ROOT, CommandTest, repeats

EXAMPLES = {
    "lost-update.c": ("assert", "savings.balance == 200", 1),
    "check-then-act.cpp": ("assert", "seats_left", 1),
    "lock-order.cpp": ("deadlock", "deadlock in transfer", 1),
    "lost-notify.c": ("deadlock", "lost wake-up in installer", 1),
    "wrong-waiter.cpp": ("deadlock", "lost wake-up", 0),
    "free-vs-use.cpp": ("use-after-free", "use-after-free in print_price", 1),
    "one-hour-timeout.cpp": ("assert", "reason != nullptr", 1),
    "missing-release.c": ("assert", "== 42", 0),
}


class Examples(CommandTest):
    def check_all(self, cc, cxx, level):
        for name, (kind, title, preemptions) in EXAMPLES.items():
            with self.subTest(name):
                wrapper = ["cc"] if name.endswith(".c") else ["c++", "-std=c++20"]
                self.baton(*wrapper, level, ROOT / "examples/programs" / name, "-o", "program",
                           env={"BATON_CC": cc, "BATON_CXX": cxx})

                [failure] = self.json("explore", "./program", status=FAILURE)["failures"]
                self.assertEqual((failure["kind"], failure["preemptions"]), (kind, preemptions))
                self.assertIn(title, failure["title"])

                count = repeats(200, 1000)
                replay = self.json("replay", "./program", "--schedule", failure["schedule"],
                                   "--repeat", count, status=FAILURE)
                self.assertEqual((replay["failed_runs"], replay["ordering"]), (count, "forced"))
                self.assertEqual([one["title"] for one in replay["failures"]], [failure["title"]])

    def test_gcc_unoptimised(self):
        self.check_all("gcc", "g++", "-O0")

    def test_gcc_optimised(self):
        self.check_all("gcc", "g++", "-O2")

    def test_clang_unoptimised(self):
        self.check_all("clang-22", "clang++-22", "-O0")

    def test_clang_optimised(self):
        self.check_all("clang-22", "clang++-22", "-O2")


if __name__ == "__main__":
    unittest.main()
