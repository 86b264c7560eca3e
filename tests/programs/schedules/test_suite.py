"""`baton test`: what it finds, how it judges, what it prints, and what it rewrites."""

import re
import shutil
import signal
import tomllib
import unittest
from xml.etree import ElementTree

from harness import BAD_INPUT, FAILURE, INCONCLUSIVE, PASS, ROOT, CommandTest

RACY = """
    #include <baton.h>
    #include <pthread.h>

    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static int total;

    static void *add(void *unused)
    {
        /* LOCK */
        int seen = total;
        total = seen + 1;
        /* UNLOCK */
        return unused;
    }

    int main(int count, char **words)
    {
        pthread_t one, other;

        pthread_create(&one, NULL, add, NULL);
        pthread_create(&other, NULL, add, NULL);
        pthread_join(one, NULL);
        pthread_join(other, NULL);
        printf("total %d\\n", total);
        BATON_CHECK(total == 2 || count > 1, "an update was lost");
        return 0;
    }
"""
FIXED = RACY.replace("/* LOCK */", "pthread_mutex_lock(&lock);").replace(
    "/* UNLOCK */", "pthread_mutex_unlock(&lock);"
)
TITLE = "check(total == 2 || count > 1) failed in main"
POINT = "thread 2: add: write total"
GONE = "thread 2: old_name: write old_field"

RESULT = re.compile(r"(ok|not ok) (\d+) [^#\n]+ # [A-Za-z, ]+")


def schedule(head=f'failure = "{TITLE}"', point=POINT, test="sum.c"):
    switch = f'[[switch]]\nbefore = "{point}"\nto = "thread 3"\n'
    return f'format = 1\ntest = "{test}"\n{head}\n\n{switch}'


class SuiteTest(CommandTest):
    def suite(self, *arguments, status=PASS):
        return self.json("test", *arguments, status=status)["tests"]

    def judge(self, source, text, *options, status=PASS):
        self.write("sum.c", source)
        (self.folder / "sum.toml").write_bytes(text.encode())
        (result,) = self.suite("sum.c", *options, status=status)
        return result

    def ktap(self, *arguments, status=PASS):
        """Checks the grammar of the kernel's ktap.rst, and returns the result lines."""
        version, plan, *lines = self.baton("test", *arguments, status=status).stdout.splitlines()
        results = [line for line in lines if not line.startswith("#")]
        self.assertEqual((version, plan), ("KTAP version 1", f"1..{len(results)}"))
        for number, line in enumerate(results, 1):
            self.assertEqual(int(RESULT.fullmatch(line)[2]), number)
        for line in lines:
            self.assertNotRegex(line, r"[\x00-\x08\x0b-\x1f\x7f-\x9f]|^# Subtest:")
        return results


class Verdicts(SuiteTest):
    def test_a_failing_schedule_needs_no_search(self):
        result = self.judge(RACY, schedule(), status=FAILURE)
        self.assertEqual((result["ordering"], result["explored"]), ("forced", False))
        self.assertEqual(result["failure"]["title"], TITLE)
        self.assertFalse((self.folder / "baton-out").exists())

    def test_a_prevented_schedule_is_backed_by_a_search(self):
        result = self.judge(FIXED, schedule())
        self.assertEqual((result["ordering"], result["complete"]), ("prevented", True))
        self.assertRegex(result["reason"], r"prevented: .* lock\..*1 preemption")

    def test_a_stale_schedule_is_no_bare_pass(self):
        self.assertTrue(self.judge(FIXED, schedule(point=GONE))["complete"])
        self.assertEqual(self.ktap("."), ["ok 1 sum.c: sum.toml # stale, explored"])

        (short,) = self.suite("sum.c", "--max-runs", 1, status=INCONCLUSIVE)
        self.assertEqual((short["ordering"], short["verdict"]), ("stale", "inconclusive"))

    def test_a_stale_schedule_does_not_hide_the_race(self):
        found = self.judge(RACY, schedule(point=GONE), status=FAILURE)["failure"]
        self.json("replay", "sum.c", "--schedule", found["schedule"], status=FAILURE)

    def test_the_search_goes_as_deep_as_the_schedule(self):
        second = '[[switch]]\nbefore = "thread 3: old_name: read x"\nto = "thread 2"\n'
        self.assertIn("2 preemptions", self.judge(FIXED, schedule(point=GONE) + second)["bound"])
        self.assertIn("3 preemptions", self.suite("sum.c", "--preemptions", 3)[0]["bound"])

    def test_an_expected_failure(self):
        expecting = f'expect = "failure"\nfailure = "{TITLE}"'
        self.judge(RACY, schedule(expecting))
        self.assertEqual(self.ktap("."), ["ok 1 sum.c: sum.toml # XFAIL forced"])
        self.assertTrue(self.judge(RACY, 'format = 1\nexpect = "failure"\n')["explored"])

        self.judge(FIXED, schedule(expecting), status=FAILURE)
        self.judge(RACY, schedule('expect = "failure"\nfailure = "another"'), status=FAILURE)

    def test_a_known_bug_does_not_fail_the_search_for_another_schedule(self):
        self.write("sum.c", RACY)
        self.write("known.toml", schedule(f'expect = "failure"\nfailure = "{TITLE}"'))
        self.write("other.toml", schedule("", point=GONE))
        self.assertIn("no unexpected failure", self.suite(".")[1]["reason"])

    def test_an_expected_output(self):
        expecting = ('arguments = ["lenient"]\nraces = "warn"\nexpect = "output"\n'
                     'output = "total {}\\n"')
        self.assertFalse(self.judge(RACY, schedule(expecting.format(1)))["explored"])
        self.assertTrue(self.judge(RACY, schedule(expecting.format(1), point=GONE))["explored"])
        self.judge(RACY, schedule(expecting.format(2)), status=FAILURE)
        self.judge(FIXED, schedule(expecting.format(1)), status=FAILURE)

    def test_a_test_that_proves_nothing_fails_the_suite(self):
        self.write("alone.c", "int main(void) { return 0; }")
        self.write("skips.c", "int main(void) { return 4; }")
        self.write("sum.c", FIXED)
        results = self.ktap(".", status=INCONCLUSIVE)
        self.assertEqual([line.startswith("ok") for line in results], [False, False, True])

    def test_an_unconfirmed_failure_is_named_and_saved(self):
        once = 'total == 2 || system("mkdir has-failed") != 0'
        self.write("sum.c", "#include <stdlib.h>\n" + RACY.replace("total == 2 || count > 1", once))
        title = "mkdir"
        options = ["--races=warn", "--free-children"]

        (result,) = self.suite("sum.c", *options, status=INCONCLUSIVE)
        (failure,) = result["unconfirmed_failures"]
        self.assertIn(title, failure["title"])
        self.assertIn(failure["title"], result["reason"])
        self.assertIn("an update was lost", self.baton("show", failure["run"]).stdout)

        (self.folder / "has-failed").rmdir()
        ktap = self.baton("test", "sum.c", *options, "--junit", "junit.xml",
                          status=INCONCLUSIVE).stdout
        for text in (ktap, (self.folder / "junit.xml").read_text()):
            self.assertRegex(text, f"(?s){title}.*an update was lost.*{failure['schedule']}")

        (self.folder / "has-failed").rmdir()
        self.baton("replay", "sum.c", "--schedule", failure["schedule"], status=FAILURE)

    def test_an_interrupt_leaves_the_rest_inconclusive(self):
        self.write("sum.c", FIXED)
        self.write("sum2.c", FIXED)
        process = self.start("test", ".")
        self.assertEqual(process.stdout.readline(), "KTAP version 1\n")
        process.send_signal(signal.SIGINT)
        self.assertIn("not ok 2 sum2.c # inconclusive", process.stdout.read())
        self.assertEqual(process.wait(), -signal.SIGINT)


class Discovery(SuiteTest):
    def pairs(self, *arguments, status=PASS):
        return [(one["test"], one["schedule"]) for one in self.suite(*arguments, status=status)]

    def test_a_file_that_includes_its_main_is_a_test(self):
        self.write("body.h", FIXED)
        self.write("variant.c", '#define VARIANT 1\n#include "body.h"\n')
        self.assertEqual(self.pairs("."), [("variant.c", None)])

    def test_main_may_have_its_type_last(self):
        self.write("late.cpp", "auto main() -> int { return 0; }")
        self.assertEqual(self.pairs(".", status=INCONCLUSIVE), [("late.cpp", None)])

    def test_a_folder(self):
        for name in ("deep/er", "baton-out", "build"):
            (self.folder / name).mkdir(parents=True)
        self.write("deep/er/sum.c", FIXED)
        self.write("deep/er/by-key.toml", schedule())
        self.write("deep/er/sum.by-name.toml", schedule(test=""))
        self.write("plain.c", FIXED)
        self.write("helper.c", "int helper(void) { return 1; }")
        self.write("pyproject.toml", '[project]\nname = "other"\n')
        self.write("baton-out/failure-1.toml", schedule())
        self.write("build/CMakeCache.txt", "")
        self.write("build/probe.c", "int main(void) { return 1; }")

        expected = [
            ("plain.c", None),
            ("deep/er/sum.c", "deep/er/by-key.toml"),
            ("deep/er/sum.c", "deep/er/sum.by-name.toml"),
        ]
        self.assertEqual(self.pairs(".", "deep/er/sum.c"), expected)
        self.assertEqual(self.pairs("deep/er/by-key.toml"), expected[1:2])

    def test_earlier_results_are_no_tests(self):
        self.write("tests/sum.c", RACY)
        for out in (["results"], ["."], ["shards", "--shard", "1/1"]):
            self.baton("explore", "tests/sum.c", "--out", *out, status=FAILURE)
        self.assertEqual(self.pairs(".", status=FAILURE), [("tests/sum.c", None)])

        shutil.copytree(self.folder / "results", self.folder / "tests", dirs_exist_ok=True)
        self.assertIn(("tests/sum.c", "tests/failure-1.toml"), self.pairs(".", status=FAILURE))

    def test_a_campaign_s_findings_are_tests_only_if_they_are_named(self):
        campaign = shutil.copytree(ROOT / "tests/formats/campaign-1", self.folder / "fuzzed")
        (finding,) = (campaign / "findings").iterdir()
        self.write(finding / "cache.c", "int main(void) { return missing; }")
        self.write("sum.c", FIXED)
        self.assertEqual(self.pairs("."), [("sum.c", None)])

        for named in ("fuzzed", "fuzzed/findings", finding):
            self.assertIn("cache.c", self.pairs(named, status=BAD_INPUT)[0][0])

        self.write("fuzzed/sum.c", FIXED)
        self.assertEqual(self.pairs("fuzzed"), [("fuzzed/sum.c", None)])

    def test_a_built_program_and_its_arguments(self):
        (self.folder / "kept").mkdir()
        self.baton("cc", self.write("sum.c", RACY), "-o", "sum")
        self.write("kept/strict.toml", schedule())
        self.write("kept/lenient.toml", schedule('arguments = ["x"]'))
        self.write("kept/unrelated.toml", schedule(test="other"))

        both = self.suite("sum", "--schedules", "kept", status=FAILURE)
        self.assertEqual([one["verdict"] for one in both], ["pass", "fail"])
        chosen = self.pairs("sum", "--schedules", "kept", "--", "x")
        self.assertEqual(chosen, [("sum", "kept/lenient.toml")])
        chosen = self.pairs("sum", "--schedules", "kept", "--", status=FAILURE)
        self.assertEqual(chosen, [("sum", "kept/strict.toml")])

    def test_no_test_is_no_pass(self):
        (self.folder / "empty").mkdir()
        self.write("sum.c", FIXED)
        self.assertIn("no test in empty", self.refusal("test", "sum.c", "empty"))
        self.assertIn("does not exist", self.refusal("test", "missing"))
        self.assertIn("missing", self.refusal("test", "sum.c", "--schedules", "missing"))

    def test_a_bad_schedule_is_never_passed_over(self):
        self.write("sum.c", FIXED)
        for name, text, cause in (
            ("lost.toml", schedule().replace('"thread 3"', "thread"), "lost.toml:7: "),
            ("lost.toml", "format = 99\n", "lost.toml:1: the schedule has format 99"),
            ("sum.toml", schedule(test="renamed.c"), "sum.toml:2: it is for renamed.c"),
            ("sum.toml", schedule('expect = "output"'), 'sum.toml:1: the key "output"'),
        ):
            path = self.write(name, text)
            for given in (".", "sum.c"):
                with self.subTest(cause=cause, given=given):
                    self.assertIn(cause, self.json("test", given, status=BAD_INPUT)["error"])
            path.unlink()

    def test_one_that_does_not_compile_does_not_stop_the_others(self):
        self.write("broken.c", "int main(void) { return missing; }")
        self.write("sum.c", FIXED)
        results = self.ktap(".", status=BAD_INPUT)
        self.assertEqual(results, ["not ok 1 broken.c # ERROR bad input", "ok 2 sum.c # explored"])


class Formats(SuiteTest):
    def test_junit_goes_through_a_link_and_into_a_pipe(self):
        self.write("sum.c", FIXED)
        link = self.folder / "link.xml"
        link.symlink_to("real.xml")
        self.baton("test", "sum.c", "--junit", link)
        self.assertTrue(link.is_symlink())
        self.assertIn("<testcase", (self.folder / "real.xml").read_text())
        self.assertIn("<testcase", self.baton("test", "sum.c", "--junit", "/dev/stderr").stderr)

    def test_text_from_a_test_stays_text(self):
        text = r"\nok 9 x # SKIP\nSubtest: y\r\033[2J]]></failure>&\377\357\277\277\342\200\250z"
        name = 'a "#<b>\nok 2.c'
        self.write(name, RACY.replace("total %d", text + "%d"))
        self.write("sum.c", FIXED)
        self.write("skips.c", "int main(void) { return 4; }")

        results = self.ktap(".", "--junit", "new/results.xml", status=FAILURE)
        self.assertEqual(len(results), 3)

        (suite,) = ElementTree.parse(self.folder / "new/results.xml").getroot()
        self.assertEqual([suite.get(key) for key in ("tests", "failures", "errors")], list("311"))
        self.assertEqual([case[0].tag for case in suite], ["failure", "error", "system-out"])
        self.assertEqual(suite[0].get("name"), name)
        self.assertIn(r"\x1b[2J]]></failure>&\xff", suite[0][0].text)


class Updates(SuiteTest):
    def updated(self, source, text, status):
        result = self.judge(source, text, "--update", status=status)
        self.assertTrue(result["updated"])
        (again,) = self.suite("sum.c", status=status)
        self.assertNotEqual(again["ordering"], "stale")
        return (self.folder / "sum.toml").read_bytes().decode()

    def test_comments_and_spacing_stay(self):
        written = (
            "\ufeff# Bug 12\r\nformat=1\r\ntest = 'sum.c' # café\r\nfirst = 'thread 1'\r\n"
            f"failure = '''{TITLE}'''\r\n\r\n# The window\r\n[[switch]]\r\n"
            'before = {}  # here\r\nlocation = {}\r\nto   = "thread 3"\r\n{}# The end\r\n'
        )
        text = self.updated(RACY, written.format(f'"""\r\n{GONE}"""', '"old.c:1"', ""), FAILURE)
        added = 'statement = "total = seen + 1"\r\n'
        self.assertEqual(text, written.format(f'"{POINT}"', '"sum.c:12"', added))

    def test_what_no_longer_applies_becomes_a_comment(self):
        constraint = f'[[constraint]]\nfirst = "{GONE}" # why\nthen = "thread 3: x: read y"'
        text = self.updated(RACY, f'format = 1\nexpect = "failure"\n{constraint}', PASS)
        self.assertIn(f'# first = "{GONE}" # why\n', text)
        self.assertEqual(tomllib.loads(text)["expect"], "failure")

    def test_tables_in_line(self):
        written = f'format = 1\nswitch = [{{ before = "{GONE}", to = "thread 3" }}] # mine\n'
        self.assertIn("# mine", self.updated(RACY, written, FAILURE))

    def test_a_rename_is_followed_after_the_fix(self):
        written = "# Mine\n" + schedule()
        text = self.updated(FIXED.replace("add", "increment"), written, PASS)
        self.assertTrue(text.startswith("# Mine\n"))
        self.assertEqual(tomllib.loads(text)["switch"][0]["before"],
                         "thread 2: increment: write total")

    def test_threads_that_a_helper_starts(self):
        helper = "static void start(pthread_t *thread) { pthread_create(thread, 0, add, 0); }"
        source = re.sub(r"pthread_create\((&\w+).*", r"start(\1);", RACY)
        source = source.replace("int main", helper + "\n    int main")

        first = self.updated(source, schedule(point=GONE), FAILURE)
        self.assertIn("start", tomllib.loads(first)["started-by"]["thread 3"])

        second = self.updated(RACY.replace("add", "plus"), first, FAILURE)
        self.assertNotIn("started-by", tomllib.loads(second))

    def test_nothing_else_is_rewritten(self):
        for source, text, options, status in (
            (RACY, schedule(point=GONE), [], FAILURE),
            (RACY, schedule(), ["--update"], FAILURE),
            (FIXED, schedule(), ["--update"], PASS),
            (FIXED, schedule(point=GONE), ["--update"], PASS),
        ):
            self.assertFalse(self.judge(source, text, *options, status=status)["updated"])
            self.assertEqual((self.folder / "sum.toml").read_text(), text)


if __name__ == "__main__":
    unittest.main()
