"""Campaigns on the bytes that a test reads, and what all campaigns share: storage and shards."""

import json
import shutil
import signal
import sqlite3
import subprocess
import unittest
from contextlib import closing
from pathlib import Path

from harness import BAD_INPUT, FAILURE, INCONCLUSIVE, PASS, ROOT, CommandTest, outputs, wait_for

CACHE = (ROOT / "examples/fuzzing/cache.c", "--user")
UNTIL_FOUND = ("--max-findings", 1, "--max-runs", 400000)

# The second byte is looked at only in one order of the threads.
BEHIND_A_RACE = """
    #include <baton.h>

    static volatile int busy, deeper;

    void test_thread1(void) { busy = 1; busy = 0; }

    void test_thread2(void) {
        unsigned char bytes[2];
        baton_input(bytes, 2, 0);
        if (busy && bytes[0] == 0x5a) {
            deeper = 1;
            BATON_CHECK(bytes[1] != 0xc3, "both");
        }
    }
    """

SOUND = """
    #include <baton.h>

    static _Atomic int sum;

    static void add(size_t offset) {
        unsigned char byte;
        baton_input(&byte, 1, offset);
        if (byte & 1)
            sum += byte;
    }

    void test_thread1(void) { add(0); }
    void test_thread2(void) { add(1); }
    """


class Bytes(CommandTest):
    def test_a_finding_is_shrunk_and_replays(self):
        [found] = self.json("fuzz", *CACHE, *UNTIL_FOUND, status=FAILURE)["failures"]
        self.assertEqual(found["title"], "use-after-free in look_up")

        schedule = self.folder / found["schedule"]
        self.assertRegex(schedule.read_text(), r'input = "(4c2a452a|452a4c2a)"')
        self.assertIn("free", (schedule.parent / "diagram.txt").read_text())
        self.assertEqual((schedule.parent / "report.txt").read_text(), found["report"])

        again = self.json("replay", *CACHE, "--schedule", schedule, "--repeat", 20, status=FAILURE)
        self.assertEqual((again["ordering"], again["failed_runs"]), ("forced", 20))
        self.assertIn("not ok", self.baton("test", *CACHE, "--schedules", schedule.parent,
                                           status=FAILURE).stdout)

    def test_bytes_that_matter_only_in_one_order(self):
        test = self.write("race.c", BEHIND_A_RACE)
        result = self.json("fuzz", test, "--user", *UNTIL_FOUND, status=FAILURE)
        schedule = self.folder / result["failures"][0]["schedule"]
        self.assertIn('input = "5ac3"', schedule.read_text())
        self.assertGreater(result["race_only_branches"], 0)

    def test_input_is_zero_beyond_its_end_and_without_baton(self):
        test = self.write("show.c", """
            #include <baton.h>
            int main(void) {
                unsigned char bytes[3] = {9, 9, 9};
                baton_input(bytes, 3, 1);
                printf("%d %d %d", bytes[0], bytes[1], bytes[2]);
            }
            """)
        (self.folder / "input").write_bytes(b"\1\2\3")
        given = self.json("trace", test, "--input", "input", status=INCONCLUSIVE)
        self.assertEqual(given["output"], "2 3 0")

        plain = self.folder / "plain"
        subprocess.run(["cc", "-I", ROOT / "include", test, "-o", plain], check=True)
        self.assertEqual(subprocess.check_output([plain]), b"0 0 0")

    def test_it_gets_past_a_first_input_that_fails(self):
        test = self.write("first.c", SOUND.replace("if (byte & 1)", """
            BATON_CHECK(byte != 0, "zero");
            if (byte & 1)"""))
        result = self.json("fuzz", test, "--user", "--max-runs", 200, status=FAILURE)
        self.assertGreater(result["corpus"], 0)

    def test_a_program_with_one_thread_is_no_pass(self):
        test = self.write("alone.c", """
            #include <baton.h>
            int main(void) { char byte; baton_input(&byte, 1, 0); return 0; }""")
        result = self.json("fuzz", test, "--max-runs", 50, status=INCONCLUSIVE)
        self.assertEqual(result["races"], 0)

    def test_bad_input(self):
        (self.folder / "long").write_bytes(bytes(16385))
        self.assertIn("16,384 bytes", self.refusal("explore", *CACHE, "--input", "long"))
        schedule = self.write("odd.toml", 'format = 1\ninput = "abc"\n')
        self.assertIn("odd.toml:2", self.refusal("replay", *CACHE, "--schedule", schedule))
        self.assertIn("takes no descriptions", self.refusal("fuzz", *CACHE, "--only", "files"))
        self.assertIn("no calls to list", self.refusal("fuzz", *CACHE, "--list"))
        self.assertIn("--input is for", self.refusal("fuzz", "--input", schedule))
        self.assertIn("takes one test", self.refusal("fuzz", "--user"))
        self.assertIn("I from 1 to N", self.refusal("fuzz", *CACHE, "--shard", "0/2"))


class Storage(CommandTest):
    def setUp(self):
        super().setUp()
        self.sound = (self.write("sound.c", SOUND), "--user")
        self.campaign = self.folder / "baton-campaign"

    def stored(self, query):
        try:
            address = f"{(self.campaign / 'campaign.db').as_uri()}?mode=ro"
            with closing(sqlite3.connect(address, uri=True)) as database:
                return {row[0] for row in database.execute(query)}
        except sqlite3.OperationalError:
            return set()

    def check_resumes_after(self, number):
        fuzzer = self.start("fuzz", *self.sound)
        corpus = wait_for(lambda: len(rows := self.stored("SELECT input FROM corpus")) > 1 and rows)
        self.assertIn("another Baton", self.refusal("fuzz", *self.sound))
        fuzzer.send_signal(number)
        stdout, _ = fuzzer.communicate()
        self.assertEqual(fuzzer.returncode, -number)

        runs = max(self.stored("SELECT json_extract(json, '$.runs') FROM samples"))
        self.assertEqual(self.json("fuzz", *self.sound, "--max-runs", 50)["runs"], runs + 50)
        self.assertLessEqual(corpus, self.stored("SELECT input FROM corpus"))
        return stdout

    def test_it_goes_on_after_ctrl_c(self):
        self.assertIn("No finding", self.check_resumes_after(signal.SIGINT))

    def test_it_goes_on_after_sigkill(self):
        self.check_resumes_after(signal.SIGKILL)

    def test_a_finding_whose_triage_was_cut_off_is_taken_up(self):
        self.json("fuzz", *CACHE, *UNTIL_FOUND, status=FAILURE)
        shutil.rmtree(self.campaign / "findings")
        with closing(sqlite3.connect(self.campaign / "campaign.db")) as database, database:
            database.execute("UPDATE findings SET json = json_set(json, '$.state', 'pending')")

        [found] = self.json("fuzz", *CACHE, "--max-runs", 1, status=FAILURE)["failures"]
        self.assertTrue((self.folder / found["schedule"]).exists())

    def test_another_test_or_a_damaged_or_later_database_is_refused(self):
        self.baton("fuzz", *self.sound, "--max-runs", 50)
        self.assertIn("is on sound.c", self.refusal("fuzz", *CACHE))

        with closing(sqlite3.connect(self.campaign / "campaign.db")) as database:
            database.execute("PRAGMA user_version = 2")
        self.assertIn("has format 2", self.refusal("fuzz", *self.sound))
        (self.campaign / "campaign.db").write_text("no database" * 100)
        self.assertIn("campaign.db: file is not a database", self.refusal("merge", self.campaign))

    def test_shards_share_their_corpus_and_outlive_a_torn_line(self):
        first = self.json("fuzz", *self.sound, "--shard", "1/2", "--max-runs", 300)
        with (self.campaign / "journals/1.jsonl").open("a") as journal:
            journal.write('{"corpus": ["ff')

        second = self.baton("fuzz", *self.sound, "--shard", "2/2", "--max-runs", 20)
        self.assertIn(f"Going on with {first['corpus']} inputs", second.stderr)
        self.baton("fuzz", *self.sound, "--shard", "1/2", "--max-runs", 30)
        self.assertFalse((self.campaign / "campaign.db").exists())

        merged = self.json("merge", self.campaign)
        self.assertEqual((merged["shards"], merged["runs"]), (2, 350))
        self.assertEqual(self.json("merge", self.campaign), merged)
        shutil.rmtree(self.campaign / "journals")
        self.assertEqual(self.json("merge", self.campaign), merged)

    def test_a_shard_that_was_cut_off_takes_a_new_time_out(self):
        shard = (*self.sound, "--shard", "1/2")
        self.baton("fuzz", *shard, "--timeout", 3600, "--max-runs", 100)
        self.assertLess(self.json("fuzz", *shard, "--timeout", 0.2)["seconds"]["search"], 3600)

    def test_jobs_are_shards(self):
        result = self.json("fuzz", *self.sound, "-j2", "--max-runs", 100)
        self.assertEqual((result["shards"], result["runs"]), (2, 200))

    def test_campaigns_of_format_1_open(self):
        for sample in ("campaign-1", "campaign-1-shards"):
            shutil.copytree(ROOT / "tests/formats" / sample, self.folder / sample)
            stored = self.json("merge", sample, status=FAILURE)
            self.assertEqual(stored["failures"][0]["title"], "use-after-free in look_up")
            later = self.json("fuzz", *CACHE, "--out", sample, "--max-runs", 10, status=FAILURE)
            self.assertEqual(later["runs"], stored["runs"] + 10)


class ShardedSearch(CommandTest):
    def setUp(self):
        super().setUp()
        self.test = (self.write("digits.c", """
            #include <stdio.h>
            static _Atomic int number;
            static void append(int digit) { number = number * 10 + digit; }
            void test_thread1(void) { append(1); append(2); append(3); }
            void test_thread2(void) { append(4); append(5); append(6); }
            void test_thread3(void) { append(7); }
            void test_end(void) { printf("%d", number); }
            """), "--user", "--strategy", "bounded", "--preemptions", 3)

    def test_the_shards_together_reach_what_one_search_does(self):
        whole = self.json("explore", *self.test, "--out", "whole")
        parts = [self.json("explore", *self.test, "--shard", f"{one}/3") for one in (1, 2)]
        early = self.json("merge", "baton-out", status=INCONCLUSIVE)
        self.assertEqual(early["inconclusive_because"], "shard 3 has no result")

        parts.append(self.json("explore", *self.test, "--shard", "3/3"))
        (self.folder / "baton-out").rename(self.folder / "moved")
        merged = self.json("merge", "moved", status=PASS)
        self.assertEqual((merged["complete"], merged["bound"]), (True, whole["bound"]))
        self.assertEqual(outputs(merged), outputs(whole))
        self.assertLess(max(part["runs"] for part in parts), whole["runs"])
        self.assertTrue((self.folder / merged["outcomes"][0]["schedule"]).exists())

    def test_shards_that_dealt_differently_are_not_complete(self):
        for one in (1, 2):
            self.baton("explore", *self.test, "--shard", f"{one}/2")
        path = self.folder / "baton-out/shard-1-of-2/result.json"
        result = json.loads(path.read_text())
        result["shard"]["deal"] = "0"
        path.write_text(json.dumps(result))
        self.assertFalse(self.json("merge", "baton-out")["complete"])
        self.baton("merge", "nowhere", status=BAD_INPUT)


class Descriptions(CommandTest):
    def complaint(self, text):
        self.write("mine.calls", "use descriptors\n" + text)
        return self.refusal("fuzz", "--descriptions", "mine.calls", "--list").splitlines()[0]

    def test_the_shipped_ones(self):
        lines = [line.split() for line in self.baton("fuzz", "--list").stdout.splitlines()]
        self.assertGreaterEqual(len({call.split(".")[0] for _, call in lines}), 100)
        self.assertEqual([[call["subsystem"], call["name"]]
                          for call in self.json("fuzz", "--list")["calls"]], lines)
        for path in Path(ROOT / "descriptions").glob("*.calls"):
            self.baton("fuzz", "--only", path.stem, "--list")

    def test_a_file_may_use_the_names_of_another(self):
        self.write("mine.calls", "use descriptors\ntype length = 1\ntype name = 2\nfsync(fd)\n")
        listing = self.baton("fuzz", "--only", "files", "--descriptions", "mine.calls", "--list")
        self.assertIn("mine fsync", listing.stdout)

    def test_each_fault_has_its_file_line_and_cause(self):
        for text, line, cause in [
            ("\nread.mine(fd, out(8)", 3, 'expected "," or ")", and found the end'),
            ("ioctl.x(fd,\n  NO_SUCH_REQUEST)", 3, "'NO_SUCH_REQUEST' undeclared"),
            ("frobnicate(fd)", 2, "SYS_frobnicate"),
            ("poll.x(struct pollfd {\n.fd = fd,\n.evens = 1 })", 4, "has no member named 'evens'"),
            ("poll.x(struct pollfd { fd = 1 })", 2, "starts with a dot"),
            ("poll.x(struct pollfd { .events = out(1) })", 2, "too small for a pointer"),
            ("pipe(int[2] { [2] = new fd })", 2, "lies outside"),
            ("pipe(new fd)", 2, "stands in an object's field"),
            ("include <no/such.h>", 2, "no/such.h"),
            ('include "none.h"', 2, "there is no header"),
            ("use nothing", 2, 'no subsystem "nothing"'),
            ("use mine", 2, "uses itself"),
            ("dup.x(fd) -> thing", 2, "there is no resource thing"),
            ("resource thing", 2, "no call makes a thing"),
            ("resource thing release drop", 2, "no call is named drop"),
            ("sync()\nsync()", 3, "described sync before"),
            ("dup.x(5..1)", 2, "ends before it starts"),
            ("dup.x(any(fd))", 2, "only numbers"),
            ("dup.x(out(99999))", 2, "up to 32,768 bytes"),
            ("dup.x(1, 2, 3, 4, 5, 6, 7)", 2, "at most 6"),
            ("dup.x(\u00a0fd)", 2, "outside ASCII"),
            ('chdir("open', 2, "does not end"),
            ("dup.x(" + "one(" * 1000, 2, "nested too deeply"),
        ]:
            with self.subTest(text[:40]):
                complaint = self.complaint(text)
                self.assertIn(f"mine.calls:{line}: ", complaint)
                self.assertIn(cause, complaint)


if __name__ == "__main__":
    unittest.main()
