"""Compiling and exploring programs with no cache that can be written."""

import os
import shutil
import stat
import subprocess
import unittest

from harness import BROKEN, FAILURE, ROOT, CommandTest
from read_only import read_only_launcher

RACY = ROOT / "examples/programs/lost-update.c"
NO_HOME = ["env", "-u", "HOME", "-u", "XDG_CACHE_HOME"]


class NoHome(CommandTest):
    def setUp(self):
        super().setUp()
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.env = {"TMPDIR": str(self.temporary)}
        self.launcher = NO_HOME

    def check_that_programs_work(self):
        self.baton("cc", "-pthread", RACY, "-o", "racy", env=self.env)
        self.baton("explore", "./racy", status=FAILURE, env=self.env)
        self.baton("explore", RACY, status=FAILURE, env=self.env)
        self.baton("doctor", "--user", env=self.env)

    def test_home_is_not_set(self):
        self.check_that_programs_work()

        (cache,) = self.temporary.iterdir()
        self.assertEqual(stat.S_IMODE(cache.stat().st_mode), 0o700)

    def test_home_is_missing_or_read_only(self):
        home = self.folder / "home"
        home.mkdir()
        for path in (home, home / "missing", "/dev/null"):
            with self.subTest(path):
                self.launcher = [*read_only_launcher(home), *NO_HOME, f"HOME={path}"]
                self.check_that_programs_work()

    def test_a_cache_that_was_filled_in_part_is_read_only(self):
        self.launcher = []
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")
        self.baton("cc", "-c", RACY, env=self.env)
        self.assertEqual(list(self.temporary.iterdir()), [])

        self.launcher = read_only_launcher(self.folder / "cache")
        self.check_that_programs_work()

    def test_a_compiler_that_has_to_be_asked_what_it_is(self):
        compiler = self.write("compile", '#!/bin/sh\nexec gcc "$@"\n')
        compiler.chmod(0o755)
        self.env.update(BATON_CC="compile", PATH=f"{self.folder}:{os.environ['PATH']}")
        self.check_that_programs_work()

    def test_a_build_stays_up_to_date(self):
        """Its dependency file names baton.h, which must still be there."""
        self.write("test.c", "#include <baton.h>\n")
        self.baton("cc", "-MD", "-c", "test.c", env=self.env)
        self.write("Makefile", "test.o:\n\tfalse\ninclude test.d\n")
        self.assertIn("baton.h", (self.folder / "test.d").read_text())
        self.assertEqual(subprocess.run(["make", "--question"], cwd=self.folder).returncode, 0)

    def test_no_folder_is_used_that_another_user_could_have_made_or_filled(self):
        elsewhere = self.folder / "elsewhere"
        elsewhere.mkdir(mode=0o700)
        (self.temporary / "baton-cache.000000").symlink_to(elsewhere)
        open_to_all = self.temporary / "baton-cache.000001"
        open_to_all.mkdir()
        open_to_all.chmod(0o777)

        self.check_that_programs_work()
        self.assertEqual([*elsewhere.iterdir(), *open_to_all.iterdir()], [])

    def test_with_no_temporary_folder_either(self):
        said = self.refusal("cc", "-c", RACY, status=BROKEN, env={"TMPDIR": "/dev/null"})
        self.assertIn("Set XDG_CACHE_HOME or TMPDIR", said)

    def test_no_kernel_is_built_into_a_read_only_cache(self):
        cache = self.folder / "cache"
        cache.mkdir()
        self.launcher = read_only_launcher(cache)
        self.env["XDG_CACHE_HOME"] = str(cache)

        said = self.refusal("kernel", "build", status=BROKEN, env=self.env)
        self.assertRegex(said, "cannot build the kernel default: .* is read-only for you")
        self.assertIn("set XDG_CACHE_HOME", said)

    def test_a_read_only_kernel_that_is_not_ready_is_listed_and_not_rebuilt(self):
        """The cache was copied without its lock files, and the kernel has no vmlinux."""
        kernel = self.folder / "cache/baton/kernels/theirs"
        kernel.mkdir(parents=True)
        shutil.copy(ROOT / "tests/unit/kernel_build/manifest-format-1.json",
                    kernel / "manifest.json")
        self.launcher = read_only_launcher(self.folder / "cache")
        self.env["XDG_CACHE_HOME"] = str(self.folder / "cache")

        self.assertRegex(self.baton("kernel", "list", env=self.env).stdout, "theirs .* unfinished")
        test = ROOT / "examples/kernel/dup-vs-close.c"
        said = self.refusal("explore", test, "--kernel", "theirs", status=BROKEN, env=self.env)
        self.assertIn("The kernel theirs is unfinished", said)
        self.assertRegex(said, "cannot rebuild the kernel theirs: .* is read-only for you")

        said = self.refusal("kernel", "remove", "theirs", status=BROKEN, env=self.env)
        self.assertRegex(said, "cannot remove the kernel theirs: .* is read-only for you")


if __name__ == "__main__":
    unittest.main()
