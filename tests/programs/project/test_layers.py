"""tools/layers.py keeps the folders of the host code in their order."""

import subprocess
import unittest

from harness import ROOT, CommandTest

LAYERS = ("model", "target", "report", "cli")


class Layers(CommandTest):
    def check(self, folder, header):
        self.write("src/CMakeLists.txt", "".join(f"add_subdirectory({name})\n" for name in LAYERS))
        source = self.write(f"src/{folder}/part.cpp", f'#include "{header}"\n')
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

    def test_a_new_folder_needs_a_place_in_the_order(self):
        self.assertIn("does not list extra/", self.check("extra", "model/run.h"))


if __name__ == "__main__":
    unittest.main()
