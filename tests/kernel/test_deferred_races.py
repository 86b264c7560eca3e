"""Known races that involve deferred work or a disk, and a file system that has none."""

import unittest

from harness import FAILURE, KERNEL, ROOT, CommandTest, outputs, repeats, up_to

RACES = ROOT / "bench/kernel-races"
EXT4 = ROOT / "tests/kernel/cases/ext4-write-truncate-fsync.c"


class KnownRaces(CommandTest):
    def check(self, kind, *test, budget=()):
        [failure] = self.json("explore", *test, "--kernel", "races", status=FAILURE)["failures"]
        self.assertEqual(failure["kind"], kind)

        count = repeats(3, 100)
        replay = ["--schedule", failure["schedule"], "--repeat", count]
        again = self.json("replay", *test, "--kernel", "races", *replay, status=FAILURE)
        self.assertEqual((again["failed_runs"], again["ordering"]), (count, "forced"))

        fixed = self.json("explore", *test, "--kernel", KERNEL, *(budget or up_to(1)))
        self.assertEqual((fixed["verdict"], fixed["complete"]), ("pass", not budget))
        return failure

    def test_pty(self):
        failure = self.check("assert", RACES / "pty-last-output.c")
        self.assertIn("assert(received == 4)", failure["title"])

    def test_alsa_timer(self):
        report = self.check("deadlock", RACES / "alsa-timer-stop.c")["report"]
        self.assertIn("snd_hrtimer_stop", report)
        self.assertIn("snd_hrtimer_callback", report)

    def test_key_collector(self):
        failure = self.check("use-after-free", RACES / "key-collector.c",
                             budget=["--max-runs", 400])
        self.assertEqual(failure["title"], "use-after-free in key_put")

    def test_jbd2(self):
        test = RACES / "jbd2-cancel-revoke.c"
        count = repeats(3, 100)
        result = self.json("replay", test, "--schedule", test.with_suffix(".toml"),
                           "--kernel", "races", "--repeat", count, status=FAILURE)
        self.assertEqual((result["failed_runs"], result["ordering"]), (count, "forced"))

        [failure] = result["failures"]
        self.assertRegex(failure["report"], r"(?s)lock bit of folio, which thread 2 holds.*"
                         r"jbd2_journal_cancel_revoke.*lock bit of bh, which thread 1 holds")
        self.assertRegex(failure["diagram"], r"(?s)held by thread 1.*held by thread 2")


class FileSystem(CommandTest):
    def test_the_journal_thread_is_a_context_and_nothing_is_reported(self):
        test = [EXT4, "--disk", "32M", "--setup", EXT4.with_suffix(".sh"), "--kernel", KERNEL]
        points = self.json("trace", *test)["points"]
        commit = [one for one in points if "jbd2_journal_commit_transaction" in one["name"]]
        self.assertEqual({one["context"].split()[0] for one in commit}, {"kthread"})

        result = self.json("explore", *test, "--max-runs", repeats(100, 5000))
        self.assertEqual(result["verdict"], "pass")
        self.assertEqual(outputs(result), {"written first", "truncated first"})


if __name__ == "__main__":
    unittest.main()
