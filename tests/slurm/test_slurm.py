"""Job arrays on a real Slurm, which with-slurm.sh starts."""

import json
import os
import signal
import subprocess
import unittest
from pathlib import Path

from harness import FAILURE, ROOT, CommandTest, wait_for

CACHE = ROOT / "examples/fuzzing/cache.c"


def slurm(*words):
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def samples_of(journal):
    lines = journal.read_text().splitlines() if journal.exists() else []
    entries = [json.loads(line) for line in lines if line.endswith("}")]
    return [sample for entry in entries for _, sample in entry["samples"]]


def process_of(shard):
    """The first with that command line is Baton, and the others are about to run its test."""
    wanted = f"\0--shard\0{shard}\0".encode()
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            found += [int(path.parent.name)] if wanted in path.read_bytes() else []
        except OSError:
            continue
    return min(found)


class Slurm(CommandTest):
    def await_end(self):
        wait_for(lambda: not slurm("squeue", "--noheader").strip())

    def test_a_shard_that_is_killed_and_requeued_carries_on(self):
        options = ("--slurm", 2, "--timeout", 20, "--out", "a 100%")
        job = self.json("fuzz", CACHE, "--user", *options)["job"]
        journal = self.folder / "a 100%/journals/2.jsonl"
        wait_for(lambda: any(sample["seconds"] > 5 for sample in samples_of(journal)))

        os.kill(process_of("2/2"), signal.SIGKILL)
        wait_for(lambda: f"{job}_2" not in slurm("squeue", "--noheader", "--array", "-o", "%i"))
        before = samples_of(journal)
        slurm("scontrol", "requeue", f"{job}_2")
        slurm("scontrol", "update", f"JobId={job}_2", "StartTime=now")
        self.await_end()

        after = samples_of(journal)[len(before):]
        self.assertEqual(after[0]["runs"], before[-1]["runs"])
        self.assertGreater(after[-1]["runs"], before[-1]["runs"])
        self.assertEqual(after[-1]["deadline"], before[0]["deadline"])
        self.assertIn("Going on with", (self.folder / "a 100%/logs/2.log").read_text())

        merged = self.json("merge", "a 100%", status=FAILURE)
        first = samples_of(journal.with_stem("1"))
        self.assertEqual(merged["shards"], 2)
        self.assertEqual(merged["runs"], first[-1]["runs"] + after[-1]["runs"])
        self.assertEqual([one["kind"] for one in merged["failures"]], ["use-after-free"])

    def test_a_search(self):
        self.baton("explore", ROOT / "examples/programs/lost-update.c", "--slurm", 2)
        self.await_end()
        merged = self.json("merge", "baton-out", status=FAILURE)
        self.assertEqual((merged["shards"], len(merged["failures"])), (2, 1))

    def test_a_job_that_slurm_refuses(self):
        message = self.refusal("fuzz", CACHE, "--user", "--slurm", 2, "--sbatch=--partition=none",
                               status=3)
        self.assertIn("nvalid partition", message)


if __name__ == "__main__":
    unittest.main()
