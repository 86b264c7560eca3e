"""On generated programs, `bounded` reaches exactly the outcomes of a brute-force enumeration."""

import unittest

from generated_programs import DEADLOCK, NO_BOUND, Model, generate, source_of
from harness import CommandTest, outputs, repeats


class Enumeration(CommandTest):
    def test_generated_programs(self):
        """Every program is compared at every bound. None is skipped."""
        programs = {seed: generate(seed) for seed in range(repeats(30, 400))}
        self.baton("cc", "-g", self.write("all.c", source_of(programs)), "-o", "all", "-pthread")

        for seed, threads in programs.items():
            for bound in (0, 1, 2, NO_BOUND):
                model = Model(threads)
                model.visit({}, 0, bound)

                with self.subTest(seed=seed, bound=bound, threads=threads):
                    options = ["--strategy", "bounded", "--preemptions", bound, "--keep-going"]
                    options += ["--max-runs", 100000, "--", seed]
                    status = int(DEADLOCK in model.outcomes)
                    result = self.json("explore", "./all", *options, status=status)

                    reached = outputs(result) | {found["kind"] for found in result["failures"]}
                    self.assertEqual(reached, model.outcomes)
                    self.assertTrue(result["complete"])


if __name__ == "__main__":
    unittest.main()
