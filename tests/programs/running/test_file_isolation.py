"""What a run does to files reaches no other run, and is gone when Baton ends."""

import os
import signal
import unittest

from harness import files_under, wait_for
from test_system_calls import ProgramTest


class FileIsolation(ProgramTest):
    def setUp(self):
        super().setUp()
        self.data = self.folder / "data"
        self.write("data/kept", "old").chmod(0o640)
        self.write("data/deep/inner", "inner")
        (self.data / "empty").mkdir(0o710)
        (self.data / "link").symlink_to("kept")
        os.link(self.data / "kept", self.folder / "twin")

    def state(self):
        modes = {path: path.lstat().st_mode for path in self.data.rglob("*")}
        return (modes, files_under(self.data), (self.data / "kept").stat().st_mtime_ns,
                (self.folder / "twin").read_text())

    def test_each_change_is_undone(self):
        before = self.state()
        for change in [
            'assert(write(open("new", O_CREAT | O_EXCL | O_WRONLY, 0600), "x", 1) == 1)',
            'FILE *file = fopen("link", "a"); fputs("x", file); assert(ftell(file) == 4)',
            'assert(!truncate("kept", 0) && !chmod("kept", 0400))',
            'assert(!unlink("deep/inner") && !rmdir("deep") && !creat("deep", 0600) == 0)',
            'assert(!rmdir("empty") && !unlink("link") && !symlink("deep", "link"))',
            'assert(!rename("deep", "moved") && !unlink("moved/inner") && !mkdir("deep", 0700))',
            'assert(!mkdir("a", 0700) && creat("a/b", 0600) > 0 && !rename("a", "c"))',
            'assert(!renameat(open("deep", O_RDONLY), "inner", AT_FDCWD, "kept"))',
        ]:
            with self.subTest(change):
                self.covered(self.program(before='chdir("data")', main=change), "--min-runs", 5)
                self.assertEqual(self.state(), before)

    def test_jobs_do_not_meet(self):
        path = self.program(main="""
            assert(!mkdir("data/own", 0700));
            for (int n = 0; n < 20; n++) begun++""", other="for (int n = 0; n < 20; n++) begun++")
        self.json("explore", path, "--jobs", 4, "--max-runs", 300)

    def test_an_interrupted_run_is_undone(self):
        before = self.state()
        path = self.program(main='creat("data/kept", 0); for (volatile long n = 0;; n++)')
        process = self.start("explore", path, "--run-timeout", 600)
        wait_for(lambda: (self.data / "kept").read_text() == "")
        process.send_signal(signal.SIGINT)
        process.communicate()
        self.assertEqual(self.state(), before)

    def test_a_file_that_is_too_large_to_copy_is_a_warning(self):
        os.truncate(self.data / "kept", 100 << 20)
        result = self.json("explore", self.program(main='open("data/kept", O_RDWR)'))
        self.assertIn("could not put back", "".join(result["warnings"]))


if __name__ == "__main__":
    unittest.main()
