"""Modules are built with the hooks, loaded, named as their source is, and kept in schedules."""

import shutil
import unittest

from harness import FAILURE, KERNEL, ROOT, CommandTest, outputs

ON_KERNEL = ("--kernel", KERNEL)
TEST = "tally/use-tally.c"


def line_of(text):
    source = (ROOT / "tests/kernel/modules/tally/tally.c").read_text()
    return source[:source.index(text)].count("\n") + 1


class InPlace(CommandTest):
    """These share one build."""

    module = ROOT / "tests/kernel/modules/tally"
    test = module / "use-tally.c"

    def test_its_locks_atomics_and_globals_are_traced(self):
        points = self.json("trace", self.test, "--module", self.module, *ON_KERNEL)["points"]

        def ending(text):
            return next(point for point in points if point["name"].endswith(text))

        store = ending("tally_add > store_total: write tally.total")
        self.assertEqual(store["location"], f"tally.c:{line_of('tally.total = total')}")
        self.assertEqual((store["variable"], store["common_lock"]), ("tally.total", "tally_lock"))
        self.assertEqual(ending("tally_add: write tally.additions")["kind"], "atomic write")

    def test_a_report_has_its_lines_and_its_schedule_replays(self):
        options = ("--cflag=-DNOTE", *ON_KERNEL)
        result = self.json("explore", self.test, "--module", self.module, *options, status=FAILURE)
        failure = result["failures"][0]

        self.assertEqual(failure["kind"], "use-after-free")
        self.assertIn(f"value_of tally.c:{line_of('return note->value')} [inline]",
                      failure["report"])
        self.assertRegex(failure["report"], r"tally_peek\+0x\w+/0x\w+ \[tally\] tally.c:\d+")
        self.assertNotIn("derived", failure["report"] + failure["diagram"])

        again = self.json("replay", self.test, "--schedule", failure["schedule"], "--repeat", 3,
                          "--module", self.module, *options, status=FAILURE)
        self.assertEqual((again["ordering"], again["failed_runs"]), ("forced", 3))

    def test_one_c_file_is_a_module(self):
        result = self.json("trace", self.test, "--module", self.module / "tally.c", *ON_KERNEL)
        self.assertTrue(any("tally_add" in point["name"] for point in result["points"]))

    def refuse(self, module):
        return self.refusal("trace", self.test, "--module", module, *ON_KERNEL)

    def test_one_that_does_not_load(self):
        message = self.refuse(f"{self.module} step=0")
        self.assertIn("tally: Invalid argument", message)
        self.assertIn("a step of 0 counts nothing", message)

    def test_one_that_warns_as_it_loads(self):
        message = self.refuse(f"{self.module} step=-1")
        self.assertIn("loading the module tally made the kernel fail", message)
        self.assertIn(f"[tally] tally.c:{line_of('WARN_ON')}", message)

    def test_wrong_names(self):
        self.assertIn("has no parameter stop", self.refuse(f"{self.module} stop=1"))
        self.assertIn("does not exist", self.refuse("./missing"))
        self.assertIn("holds no module", self.refuse("."))
        self.assertIn("has no module missing", self.refuse("missing"))
        self.assertIn("is built into", self.refuse("ext4"))

    def test_a_local_process_has_none(self):
        message = self.refusal("trace", self.test, "--user", "--module", self.module)
        self.assertIn("runs as a local process", message)


class Edited(CommandTest):
    def test_from_a_race_to_its_fix(self):
        folder = shutil.copytree(ROOT / "tests/kernel/modules/tally", self.folder / "tally")
        source = (folder / "tally.c").read_text()
        before = sorted(folder.iterdir())

        result = self.json("explore", TEST, "--module", "tally step=5", *ON_KERNEL,
                           "--fail-on-output", "total 5", status=FAILURE)
        self.assertEqual(sorted(folder.iterdir()), before)

        schedule = shutil.copy(self.folder / result["failures"][0]["schedule"], folder / "a.toml")
        self.assertIn('modules = ["../tally step=5"]', schedule.read_text())
        self.assertIn("not ok 1", self.baton("test", "tally", *ON_KERNEL, status=FAILURE).stdout)

        (folder / "tally.c").write_text(source.replace("total + step", "total + stride"))
        self.assertRegex(self.refusal("explore", TEST, "--module", "tally", *ON_KERNEL),
                         r"\n +tally.c:\d+:\d+: error: .*'stride'")

        fixed = source.replace("total = tally.total;", "total = tally.total += step;")
        (folder / "tally.c").write_text(fixed.replace("store_total(total + step);", ""))
        self.assertIn("\nok 1", self.baton("test", "tally", *ON_KERNEL).stdout)


class InTree(CommandTest):
    def test_it_comes_with_what_it_needs(self):
        test = self.write("list.c", """
            #include <stdlib.h>
            #include <unistd.h>
            void test_thread1(void) { close(dup(0)); }
            void test_thread2(void) { close(dup(0)); }
            void test_end(void) { system("cut -d ' ' -f 1 /proc/modules"); }""")
        kernel = "races" if KERNEL == "default" else KERNEL
        result = self.json("explore", test, "--module", "nls_ascii", "--kernel", kernel,
                           "--max-runs", 2)
        self.assertEqual(outputs(result), {"nls_ascii\nnls_base"})


if __name__ == "__main__":
    unittest.main()
