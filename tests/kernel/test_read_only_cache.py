"""Kernels that someone else has built can be used, and nothing is written beside them."""

import json
import tempfile
import time
import unittest
from pathlib import Path

from harness import CACHE, FAILURE, KERNEL, ROOT, CommandTest, outputs
from read_only import read_only_launcher

DUP = ("explore", ROOT / "examples/kernel/dup-vs-close.c", "--kernel", KERNEL)
TALLY = ROOT / "tests/kernel/modules/tally"


class ReadOnlyCache(CommandTest):
    def make_cache_read_only(self):
        """Returns the environment for that. Kbuild cannot work in the test's own folder."""
        self.launcher = read_only_launcher(CACHE)
        return {"TMPDIR": self.enterContext(tempfile.TemporaryDirectory())}

    def test_the_owners_snapshot_saves_a_boot(self):
        owners = outputs(self.json(*DUP))
        env = self.make_cache_read_only()

        result = self.baton(*DUP, env=env)
        self.assertNotIn("Booting", result.stderr)
        self.assertEqual(outputs(self.json(*DUP, env=env)), owners)

    def test_a_machine_that_the_owner_never_booted_is_booted_once(self):
        env = self.make_cache_read_only()
        explore = [*DUP, "--append", f"BATON_TEST={time.time_ns()}"]

        first, second = self.baton(*explore, env=env), self.baton(*explore, env=env)
        self.assertEqual(["Booting" in one.stderr for one in (first, second)], [True, False])
        self.assertIn("No failure; 3 outcomes", second.stdout)

    def test_a_module_is_built_outside_it(self):
        with_module = [TALLY / "use-tally.c", "--module", TALLY, "--kernel", KERNEL]
        self.baton("trace", *with_module)
        env = self.make_cache_read_only()

        result = self.json("explore", *with_module, "--cflag=-DNOTE", status=FAILURE, env=env)
        self.assertEqual(result["failures"][0]["kind"], "use-after-free")
        self.assertIn("tally.ko", [path.name for path in Path(env["TMPDIR"]).rglob("*.ko")])

    def test_its_kernels_are_listed(self):
        env = self.make_cache_read_only()
        kernels = json.loads(self.baton("kernel", "list", "--json", env=env).stdout)["kernels"]
        self.assertEqual([one["state"] for one in kernels if one["name"] == KERNEL], ["ready"])


if __name__ == "__main__":
    unittest.main()
