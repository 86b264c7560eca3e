"""tools/tidy.py must miss nothing by linting in batches, or by remembering passes."""

import json
import os
import shutil
import subprocess
import unittest

from harness import ROOT, CommandTest

SOUND = '#include "shared.h"\nint second() { return 2; }\n'


class Batches(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copy(ROOT / ".clang-tidy", self.folder)
        (self.folder / "build/Unity").mkdir(parents=True)
        self.write("shared.h", "#pragma once\nconstexpr int divisor = 1;\n")
        self.write("first.cpp", '#include "shared.h"\nint first() { return 1 / divisor; }\n')

        batch = self.write("build/Unity/all.cxx", "".join(
            f'#include "{self.folder / name}"\n' for name in ("first.cpp", "second.cpp")))
        entry = {"file": str(batch), "command": "c++ -std=c++20 -o all.o -c all.cxx"}
        self.write("build/compile_commands.json", json.dumps([entry]))

    def lint(self, second):
        self.write("second.cpp", second)
        result = subprocess.run(
            ["python3", ROOT / "tools/tidy.py", "clang-tidy-22", self.folder / "build"],
            env={**os.environ, "XDG_CACHE_HOME": str(self.folder)}, capture_output=True, text=True)
        return result.returncode, result.stdout + result.stderr

    def test_the_analyzer_sees_every_file_and_the_place_is_the_true_one(self):
        status, said = self.lint(SOUND + "int third() { int* none = nullptr; return *none; }\n")
        self.assertEqual(status, 1)
        self.assertRegex(said, r"second.cpp:3:.*NullDereference")

    def test_a_pass_lasts_until_a_header_changes(self):
        self.assertEqual(self.lint(SOUND), (0, "clang-tidy-22: 2 files\n"))
        self.write("shared.h", "#pragma once\nconstexpr int divisor = 0;\n")
        status, said = self.lint(SOUND)
        self.assertEqual(status, 1)
        self.assertRegex(said, r"first.cpp:2:.*zero")


if __name__ == "__main__":
    unittest.main()
