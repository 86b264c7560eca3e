"""tools/layers.py keeps the folders of the host code in their order."""

import subprocess
import unittest

from harness import ROOT, CommandTest

LAYERS = ("model", "target", "search", "report", "cli")


class Layers(CommandTest):
    def check(self, folder, header):
        return self.check_code(folder, f'#include "{header}"')

    def check_code(self, folder, line):
        self.write("src/CMakeLists.txt", "".join(f"add_subdirectory({name})\n" for name in LAYERS))
        source = self.write(f"src/{folder}/part.cpp", line + "\n")
        result = subprocess.run(["python3", ROOT / "tools/layers.py", self.folder / "src"],
                                capture_output=True, text=True, check=False)
        source.unlink()
        self.assertEqual(result.returncode, 1 if result.stderr else 0)
        return result.stderr

    def test_a_folder_may_use_only_those_before_it(self):
        self.assertEqual(self.check("report", "model/run.h"), "")
        self.assertIn("part.cpp:1: includes report/text.h, but model/ may not use report/",
                      self.check("model", "report/text.h"))

    def test_the_kinds_of_target_are_hidden_behind_the_interface(self):
        self.assertEqual(self.check("report", "target/target.h"), "")
        self.assertEqual(self.check("cli", "target/kernel/kernel_target.h"), "")
        for header in ("target/kernel/kernel_target.h", "runtime/linux/mailbox.h"):
            self.assertIn("go through target/target.h", self.check("report", header))

    def test_only_the_commands_ask_which_kind_of_target_they_have(self):
        for line in ("if (target.info().kernel) {", "info.executor == Executor::Spin"):
            self.assertEqual(self.check_code("cli", line), "")
            self.assertIn("go by model/semantics.h", self.check_code("search", line))
        self.assertIn("one of its facts", self.check_code("search", "s == process_semantics"))
        self.assertEqual(self.check_code("search", "info.semantics.sees_every_wait"), "")

    def test_only_the_model_and_the_targets_read_raw_records(self):
        for line in ("kind == BATON_READ", "flags & BATON_SHARED", "BATON_REASON_SPIN",
                     "const baton_record& first", "trace[index].raw().value", "&Record::raw"):
            self.assertEqual(self.check_code("model", line) + self.check_code("target", line), "")
            for folder in ("search", "report", "cli"):
                self.assertIn("use model/record.h", self.check_code(folder, line))

        self.assertEqual(self.check_code("search", "record.is(RecordKind::Read)"), "")
        self.assertEqual(self.check_code("search", "{BATON_SWITCH, BATON_MAX_ACTIONS}"), "")

    def test_a_new_folder_needs_a_place_in_the_order(self):
        self.assertIn("does not list extra/", self.check("extra", "model/run.h"))


if __name__ == "__main__":
    unittest.main()
