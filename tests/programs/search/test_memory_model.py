"""On generated programs of atomics, a search reaches exactly the outcomes that C++20 allows."""

import unittest

from cpp_memory_model import generate, outcomes_of, source_of
from harness import CommandTest, outputs, repeats


class MemoryModel(CommandTest):
    def reached(self, seed, *options):
        result = self.json("explore", "./all", "--strategy", "bounded", "--preemptions", 99,
                           "--max-runs", 100000, *options, "--", seed)
        self.assertTrue(result["complete"])
        self.assertEqual(result["warnings"], [])
        return outputs(result)

    def test_outcomes(self):
        programs = {seed: generate(seed) for seed in range(repeats(100, 2000))}
        self.baton("c++", "-O1", "-w", self.write("all.cpp", source_of(programs)), "-o", "all")

        weak_programs = 0
        for seed, threads in programs.items():
            allowed = outcomes_of(threads)
            with self.subTest(seed=seed, threads=threads):
                reached = self.reached(seed)
                self.assertEqual(reached - allowed["c++"], set(), "these are forbidden")
                self.assertEqual(allowed["rc11"] - reached, set(), "these were not reached")

                if reached != allowed["sequential"]:
                    weak_programs += 1
                    self.assertEqual(self.reached(seed, "--memory", "sequential"),
                                     allowed["sequential"])

        self.assertGreater(weak_programs, len(programs) / 10)


if __name__ == "__main__":
    unittest.main()
