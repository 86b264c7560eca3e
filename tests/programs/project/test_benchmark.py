"""The search benchmark: its table, what it repeats, and its arithmetic."""

import json
import subprocess
import sys
import unittest
from xml.etree import ElementTree

from harness import BAD_INPUT, BATON, BROKEN, FAILURE, INCONCLUSIVE, PASS, ROOT, CommandTest

CORRECT = """
#include <pthread.h>
int steps;
static void *step(void *nothing) { steps++; return nothing; }
static void run_a_thread(void) {
    pthread_t id;
    pthread_create(&id, 0, step, 0);
    pthread_join(id, 0);
}
int main(int count, char **words) { run_a_thread(); }
"""


def rows(table):
    lines = [line for line in table.splitlines() if line.startswith("|")]
    return [[text.strip() for text in line.split("|")[1:-1]] for line in lines]


class BenchmarkTest(CommandTest):
    def setUp(self):
        super().setUp()
        (self.folder / "tests").mkdir()
        self.write("tests/correct.c", CORRECT)
        self.write("tests/racy.c", (ROOT / "examples/programs/lost-update.c").read_text())
        self.write("tests/helper.sh", "#!/bin/sh\n").chmod(0o755)

    def bench(self, *options, tests="tests", status=PASS):
        command = [sys.executable, "-B", ROOT / "bench/search.py", tests, "--baton", BATON]
        command += ["--out", "out", "--strategies", "bounded", "--seeds", "1", "--max-runs", "20"]
        result = subprocess.run(
            [*command, *options], cwd=self.folder, capture_output=True, text=True
        )
        self.assertEqual(result.returncode, status, result.stderr + result.stdout)
        return result

    def repeated(self, *options):
        return [line.split()[1].strip(",") for line in self.bench(*options).stderr.splitlines()]

    def trial(self, strategy, test, seed):
        return self.folder / f"out/trials/{strategy}/{test}.{seed}.json"

    def test_table_and_plot(self):
        table = self.bench("--seeds", "2").stdout
        self.assertEqual(table, (self.folder / "out/table.md").read_text())

        found = self.json("explore", "tests/racy.c", "--strategy", "bounded", status=FAILURE)
        runs = str(found["failures"][0]["first_run"])
        self.assertEqual(rows(table)[2][:5], ["correct.c", "bounded", "0/2", ">1", ">1"])
        self.assertEqual(rows(table)[3][:5], ["racy.c", "bounded", "2/2", runs, runs])
        self.assertEqual(rows(table)[6][:2], ["bounded", "1/2"])

        words = set(ElementTree.parse(self.folder / "out/plot.svg").getroot().itertext())
        self.assertLessEqual({"bounded", "runs (log scale)", "search seconds (log scale)"}, words)

    def test_only_what_is_missing_or_stale_is_repeated(self):
        both = ["correct.c", "racy.c"]
        self.assertEqual(self.repeated(), both)
        self.assertEqual(self.repeated(), [])

        self.trial("bounded", "racy.c", 1).write_text('{"format"')
        self.assertEqual(self.repeated(), ["racy.c"])
        self.write("tests/correct.c", CORRECT + "\n")
        self.assertEqual(self.repeated(), ["correct.c"])

        self.assertEqual(self.repeated("--redo", "bounded"), both)
        self.assertEqual(self.repeated("--max-runs", "21"), both)
        self.assertEqual(self.repeated("--max-runs", "21", "--", "--preemptions", "1"), both)

    def test_arithmetic(self):
        options = ["--strategies", "bounded,stress", "--seeds", "3"]
        self.bench(*options)

        # A negative count is a miss.
        counts = {
            ("bounded", "correct.c"): [2, 4, 18],
            ("bounded", "racy.c"): [10, 16, -70],
            ("stress", "correct.c"): [50, 100, 600],
            ("stress", "racy.c"): [400, -800, -1800],
        }
        for (strategy, test), trials in counts.items():
            for seed, runs in enumerate(trials, 1):
                path = self.trial(strategy, test, seed)
                stored = json.loads(path.read_text())
                seconds = abs(runs) / (10 if strategy == "bounded" else 100)
                stored["result"].update(verdict="fail" if runs > 0 else "pass", runs=abs(runs))
                stored["result"].update(search_seconds=seconds, total_seconds=seconds + 2.4)
                path.write_text(json.dumps(stored))

        table = rows(self.bench(*options).stdout)
        self.assertEqual(table[2], ["correct.c", "bounded", "3/3", "4", "8", "0.4", "2.8", "114"])
        self.assertEqual(table[3], ["correct.c", "stress", "3/3", "100", "250", "1", "3.4", "10"])
        self.assertEqual(table[4], ["racy.c", "bounded", "2/3", "16", ">32", "1.6", "4", "103"])
        self.assertEqual(table[5][2:], ["1/3", ">800", ">1,000", ">8", ">10.4", "10"])
        self.assertEqual(table[8], ["bounded", "1/2", "10", ">16"])
        self.assertEqual(table[9], ["stress", "1/2", ">450", ">500"])
        self.assertEqual(table[12], ["bounded", "1", ">50", ">5", ">2.6"])

    def test_expecting_a_pass(self):
        self.bench("--expect-pass", tests="tests/correct.c")
        table = self.bench("--expect-pass", status=FAILURE).stdout
        self.assertIn("- racy.c, bounded, seed 1: assert(savings.balance == 200)", table)

    def test_an_error_is_no_miss(self):
        self.write("broken.c", "int main(void) { return }\n")
        table = self.bench(tests="broken.c", status=BROKEN).stdout
        self.assertEqual(rows(table)[2], ["broken.c", "bounded", "0/1, 1 error", *"-----"])
        self.assertIn("- broken.c, bounded, seed 1: status 2: ", table)

    def test_inconclusive(self):
        self.write("skips.c", "int main(void) { return 4; }\n")
        table = self.bench("--expect-pass", tests="skips.c", status=INCONCLUSIVE).stdout
        self.assertEqual(rows(table)[2][2], "0/1, 1 inconclusive")

    def test_a_schedule_gives_its_settings(self):
        echo = CORRECT.replace("(); }", "(); puts(words[1]); }")
        self.write("echo.c", "#include <stdio.h>" + echo)
        self.write("echo.toml", 'format = 1\narguments = ["bad"]\nfail-on-output = "^bad"\n')
        self.assertEqual(rows(self.bench(tests="echo.c").stdout)[2][2], "1/1")
        self.assertEqual(rows(self.bench("--", "--", "good", tests="echo.c").stdout)[2][2], "0/1")

    def test_equipment_is_found_from_the_schedule(self):
        self.write(
            "tests/correct.toml",
            'disks = ["8M", "./a.img"]\nsetup = "helper.sh"\nmodules = ["../driver to=a/b"]\n',
        )
        # Baton refuses equipment for a program, but the trial says what it was given.
        self.bench(tests="tests/correct.c", status=BROKEN)

        top = self.folder.resolve()
        stored = json.loads(self.trial("bounded", "correct.c", 1).read_text())
        expected = [f"--module={top}/driver to=a/b", "--disk=8M", f"--disk={top}/tests/a.img"]
        options = stored["request"]["options"]
        self.assertEqual(options, [*expected, f"--setup={top}/tests/helper.sh"])

    def test_bad_input(self):
        def refusal(*options, tests="tests"):
            return self.bench(*options, tests=tests, status=BAD_INPUT).stderr

        self.assertIn("missing does not exist", refusal(tests="missing"))
        self.assertIn("no test at tests/helper.sh", refusal(tests="tests/helper.sh"))
        self.assertIn("a whole number from 1", refusal("--seeds", "0"))
        self.assertIn("cannot run ./none", refusal("--baton", "./none"))
        self.assertIn("--seed cannot follow --", refusal("--", "--seed=2"))
        self.assertIn("not among --strategies", refusal("--redo", "aba"))

        self.write("tests/racy.toml", 'disks = "8M"\n')
        self.assertIn("racy.toml: disks must be a list of strings", refusal())


if __name__ == "__main__":
    unittest.main()
