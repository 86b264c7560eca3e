"""On generated programs, `bounded` reaches exactly the outcomes of a brute-force enumeration."""

import unittest

from generated_programs import (CALLS, DEADLOCK, NO_BOUND, Model, generate, generate_with_calls,
                                source_of)
from harness import CommandTest, outputs, repeats


class Enumeration(CommandTest):
    def compare(self, programs, bounds):
        """Every program is compared at every bound. None is skipped."""
        self.baton("cc", "-g", self.write("all.c", source_of(programs)), "-o", "all", "-pthread")

        for seed, threads in programs.items():
            for bound in bounds:
                model = Model(threads)
                model.visit({}, 0, bound)

                with self.subTest(seed=seed, bound=bound, threads=threads):
                    options = ["--strategy", "bounded", "--preemptions", bound, "--keep-going"]
                    options += ["--races", "ignore", "--spurious-wakeups=false"]
                    options += ["--max-runs", 100000, "--", seed]
                    status = int(DEADLOCK in model.outcomes)
                    result = self.json("explore", "./all", *options, status=status)

                    reached = outputs(result) | {found["kind"] for found in result["failures"]}
                    self.assertEqual(reached, model.outcomes)
                    self.assertTrue(result["complete"])

    def test_memory_locks_and_waits(self):
        self.compare({seed: generate(seed) for seed in range(repeats(30, 400))},
                     (0, 1, 2, NO_BOUND))

    def test_system_calls(self):
        """These have more points than the model has steps, so only a search with no bound fits."""
        for subject in CALLS:
            with self.subTest(subject):
                self.compare({seed: generate_with_calls(seed, subject)
                              for seed in range(repeats(12, 150))}, [NO_BOUND])


if __name__ == "__main__":
    unittest.main()
