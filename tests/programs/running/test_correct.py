"""Correct programs, which between them use every primitive, never fail and stay under control."""

import unittest

from harness import ROOT, CommandTest, repeats

PROGRAMS = sorted((ROOT / "tests/programs/cases/correct").glob("[a-z]*.c*"))

# It races on purpose.
WITH_RACES = {"spin-loops.c"}

# A run of these takes tens of milliseconds.
SLOW = {"threads-at-once.c", "threads-in-turn.c", "spin-loops.c"}


class Correct(CommandTest):
    def check_all(self, cc, cxx, level, runs, *options):
        self.assertGreater(len(PROGRAMS), 20)
        for path in PROGRAMS:
            with self.subTest(path.name):
                count = runs // 10 if path.name in SLOW and runs < 10000 else runs
                result = self.json("explore", path, f"--cflag={level}", *options,
                                   *(["--races", "warn"] if path.name in WITH_RACES else []),
                                   "--min-runs", count, "--max-runs", count,
                                   env={"BATON_CC": cc, "BATON_CXX": cxx})

                self.assertEqual((result["runs"], result["unreached"]), (count, 0))
                self.assertEqual({key for key, lost in result["losses"].items() if lost}, set())
                if path.name not in WITH_RACES:
                    self.assertEqual(result["races"], [])

    def test_gcc_unoptimised(self):
        self.check_all("gcc", "g++", "-O0", repeats(200, 10000))

    def test_clang_optimised_with_spurious_wake_ups(self):
        self.check_all("clang-22", "clang++-22", "-O2", repeats(200, 1000), "--spurious-wakeups")


if __name__ == "__main__":
    unittest.main()
