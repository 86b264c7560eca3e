"""A closed folder, a full disk or a kill loses nothing that was saved and leaves nothing behind."""

import json
import os
import signal
import unittest

from harness import (BROKEN, FAILURE, PASS, ROOT, CommandTest, children_of, files_under, fill,
                     is_alive, wait_for)

RACY = ROOT / "examples/programs/lost-update.c"
CORRECT = ROOT / "tests/programs/cases/correct/mutexes.c"
CACHE = ROOT / "examples/fuzzing/cache.c"


class OutputFiles(CommandTest):
    """Each command is bound by the modes of files, even for root."""

    if os.geteuid() == 0:
        launcher = ("setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override")

    def setUp(self):
        super().setUp()
        source = self.write("case.c", """
            #include <assert.h>
            static volatile int count;
            void test_setup(void) { count = 0; }
            void test_thread1(void) { count++; }
            void test_thread2(void) { count++; }
            void test_end(void) { assert(count == 2); }
        """)
        [failure] = self.json("explore", source, "--user", status=FAILURE)["failures"]
        test = [source, "--user", "--schedule", failure["schedule"]]
        self.commands = [
            (["trace", *test, "--save"], FAILURE),
            (["replay", *test, "--save"], FAILURE),
            (["export", *test, "--no-measure", "--out"], PASS),
            (["test", source, "--user", "--junit"], FAILURE),
        ]

        self.closed = self.folder / "closed"
        self.closed.mkdir()
        (self.closed / "way-out").symlink_to("../result")
        (self.folder / "way-in").symlink_to("closed/result")
        os.mkfifo(self.folder / "closed-pipe", 0o444)
        self.closed.chmod(0o555)

    def test_a_link_or_a_device_needs_no_writable_folder(self):
        for command, status in self.commands:
            with self.subTest(command[0]):
                self.baton(*command, "/dev/null", status=status)
                self.baton(*command, "closed/way-out", status=status)
                self.assertGreater((self.folder / "result").stat().st_size, 0)
                (self.folder / "result").unlink()

    def test_what_cannot_be_written_is_refused_before_any_run(self):
        for command, _ in self.commands:
            for path in "closed/result", "way-in", "closed-pipe", "baton-out", "new/":
                with self.subTest(command=command[0], path=path):
                    self.assertRegex(self.refusal(*command, path), "cannot write|is a folder")


class FullDisk(CommandTest):
    def test_under_the_results(self):
        disk, view = self.small_disk("1m")
        self.baton("explore", RACY, "--out", disk / "out", status=FAILURE)
        saved = files_under(view / "out")
        ballast = fill(view)

        message = self.baton("explore", RACY, "--out", disk / "out", status=BROKEN).stderr
        self.assertRegex(message, "No space left on device\nFree some disk space")
        self.assertEqual(files_under(view / "out"), saved)
        rescued = self.write("rescued.toml", message[message.index("format = 1"):])
        self.baton("replay", RACY, "--schedule", rescued, status=FAILURE)

        ballast.unlink()
        self.baton("explore", RACY, "--out", disk / "out", status=FAILURE)

    def test_under_the_temporary_folder(self):
        disk, view = self.small_disk("64k")
        ballast = fill(view)
        message = self.refusal("explore", RACY, status=BROKEN, env={"TMPDIR": str(disk)})
        self.assertRegex(message, "(?s)No space left on device.*Free some disk space")
        self.assertEqual(list(view.iterdir()), [ballast])

    def test_under_the_cache(self):
        disk, view = self.small_disk("20m")
        ballast = fill(view)
        env = {"XDG_CACHE_HOME": str(disk)}
        self.assertIn("Free some disk space", self.refusal("explore", RACY, status=BROKEN, env=env))

        ballast.unlink()
        self.baton("explore", RACY, status=FAILURE, env=env)

    def test_under_a_campaign(self):
        disk, view = self.small_disk("4m")
        fuzz = ["fuzz", CACHE, "--user", "--out", disk / "campaign", "--max-runs", 20]
        before = json.loads(self.start(*fuzz, "--json").communicate()[0])
        ballast = fill(view)
        self.assertIn("Free some disk space", self.baton(*fuzz, status=BROKEN).stderr)

        ballast.unlink()
        after = json.loads(self.start(*fuzz, "--json").communicate()[0])
        self.assertGreater(after["runs"], before["runs"])


class Killed(CommandTest):
    def test_the_next_command_clears_what_a_killed_one_left_and_no_more(self):
        temporary = self.folder / "tmp"
        (temporary / "baton-output").mkdir(parents=True)
        env = {"TMPDIR": str(temporary)}
        killed, living = [
            self.start("explore", CORRECT, "--min-runs", 10**9, "--out", name, env=env)
            for name in ["one", "other"]]
        servers = [wait_for(lambda: children_of(one.pid, "mutexes")) for one in [killed, living]]

        killed.kill()
        wait_for(lambda: not is_alive(servers[0][0]))
        # Each has a folder for its build, and one for copies of the files that a run changes.
        self.assertEqual(len(list(temporary.iterdir())), 5)
        self.baton("explore", RACY, status=FAILURE, env=env)
        self.assertEqual(len(list(temporary.iterdir())), 3)

        living.send_signal(signal.SIGINT)
        living.communicate()
        self.assertEqual([path.name for path in temporary.iterdir()], ["baton-output"])


if __name__ == "__main__":
    unittest.main()
