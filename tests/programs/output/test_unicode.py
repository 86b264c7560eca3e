"""Users' text stays text, and invisible characters never reach the terminal."""

import json
import subprocess
import unicodedata
import unittest
from xml.etree import ElementTree

from harness import BAD_INPUT, FAILURE, PASS, CommandTest

OVERRIDE = "\u202e"
NON_JOINER = "\u200c"

# A function, a field, a statement, the output and the failure's title each hide a character.
RACY = f"""
    #include <assert.h>
    #include <pthread.h>
    #include <stdio.h>

    static volatile int größe[9];

    static void *zäh{NON_JOINER}ler(void *unused)
    {{
        int 数量 = größe[sizeof "{OVERRIDE}"];
        größe[sizeof "{OVERRIDE}"] = 数量 + 1;
        return unused;
    }}

    int main(void)
    {{
        pthread_t one, other;

        pthread_create(&one, NULL, zäh{NON_JOINER}ler, NULL);
        pthread_create(&other, NULL, zäh{NON_JOINER}ler, NULL);
        pthread_join(one, NULL);
        pthread_join(other, NULL);
        printf("%s{OVERRIDE}\\n", größe[4] == 2 ? "数量 gro\\u0308ße" : "verloren");
    #ifndef PASSES
        assert(größe[4] == 2 && "{OVERRIDE}");
    #endif
    }}
"""

# As Baton 0.1.0 wrote it, with the invisible characters as they are.
STORED = f"""
    format = 1
    test = "größe{OVERRIDE}.c"
    failure = 'assert(größe[4] == 2 && "{OVERRIDE}") failed in main (größe{OVERRIDE}.c)'
    output = "verloren{OVERRIDE}"
    expect = "failure"
    first = "thread 1"

    [[switch]]
    before = 'thread 2: zäh{NON_JOINER}ler: write größe[sizeof"{OVERRIDE}"]'
    location = "größe{OVERRIDE}.c:11"
    statement = 'größe[sizeof "{OVERRIDE}"] = 数量 + 1'
    to = "thread 3"
"""


def display_width(text):
    return sum(0 if unicodedata.combining(one) else 1 + (unicodedata.east_asian_width(one) == "W")
               for one in text)


class Unicode(CommandTest):
    def setUp(self):
        super().setUp()
        self.test = self.write(f"größe{OVERRIDE}.c", RACY).name

    def check_is_visible(self, text):
        hidden = {one for one in text if unicodedata.category(one) in ("Cc", "Cf")}
        self.assertLessEqual(hidden, {"\n", "\t"}, text)

    def shown(self, *arguments, status=FAILURE):
        result = self.baton(*arguments, status=status)
        self.check_is_visible(result.stdout + result.stderr)
        return result.stdout + result.stderr

    def test_a_diagram_keeps_letters(self):
        text = self.shown("explore", self.test)
        diagram = text[text.index("Order:"):text.index("Replay:")]
        self.assertIn(r"zäh\u200cler", diagram)
        self.assertIn("read größe[4]", diagram)

    def test_every_command_shows_what_is_invisible(self):
        failure = self.json("explore", self.test, status=FAILURE)["failures"][0]
        self.check_is_visible((self.folder / failure["schedule"]).read_text())

        schedule = ["--schedule", failure["schedule"]]
        for command in (["replay", self.test, *schedule], ["trace", self.test, *schedule],
                        ["test", self.test, "--junit", "junit.xml"],
                        ["minimise", self.test, *schedule]):
            with self.subTest(command[0]):
                self.assertIn(r"größe\u202e.c", self.shown(*command))

        junit = "".join(ElementTree.parse(self.folder / "junit.xml").getroot().itertext())
        self.check_is_visible(junit)
        self.assertIn("read größe[4]", junit)

        for form in ("text", "json", "html"):
            with self.subTest(form):
                text = self.shown("show", failure["run"], "--format", form, status=PASS)
                self.assertIn("größe", text)
        self.assertIn(r"no\u202e.c", self.shown("explore", f"no{OVERRIDE}.c", status=BAD_INPUT))

    def test_json_keeps_the_exact_output(self):
        result = json.loads(self.baton("explore", self.test, "--json", status=FAILURE).stdout)
        self.assertEqual(result["outcomes"][0]["output"], f"数量 gro\u0308ße{OVERRIDE}\n")

    def test_the_replay_command_works_in_a_shell(self):
        text = self.shown("explore", self.test, "--out", f"out{OVERRIDE}'")
        (command,) = [line[8:] for line in text.splitlines() if line.startswith("Replay: ")]
        again = subprocess.run(["sh", "-c", command], cwd=self.folder, capture_output=True,
                               text=True)
        self.assertIn("1 failed. The order was forced.\n", again.stdout)
        self.assertNotIn("Inexact", again.stdout)

    def test_outcomes_line_up(self):
        text = self.shown("explore", self.test, "--cflag=-DPASSES", "--races=warn", status=PASS)
        rows = [line for line in text.splitlines() if "  baton-out/" in line]
        self.assertEqual(len(rows), 2, text)
        self.assertEqual(len({display_width(row.split("baton-out/")[0]) for row in rows}), 1, text)

    def test_a_stored_schedule_forces_its_order_however_it_spells_its_names(self):
        escaped = STORED.replace("write größe", r"write gr\u00f6\u00dfe")
        escaped = escaped.replace(f"zäh{NON_JOINER}ler", r"z\xc3\xa4h\u200cler")

        (self.folder / "stored").mkdir()
        for stored in (STORED, escaped):
            self.write("stored/order.toml", stored)
            text = self.shown("test", self.test, "--schedules", "stored", status=PASS)
            self.assertIn("# XFAIL forced\n", text)
            self.assertNotIn("Inexact", text)

    def test_a_mark_keeps_its_letters_and_its_stored_name(self):
        marked = RACY.replace("+ 1;", '+ (BATON_MARK("größe"), 1);')
        self.write("marked.c", "    #include <baton.h>" + marked)
        listing = self.shown("trace", "marked.c", "--all", status=PASS)
        self.assertIn("thread 2: mark größe\n", listing)

        for name in ("größe", "gr____e"):
            switch = f'[[switch]]\nbefore = "thread 2: mark {name}"\nto = "thread 3"\n'
            schedule = self.write("marked.toml", 'format = 1\nfirst = "thread 1"\n' + switch)
            text = self.shown("replay", "marked.c", "--schedule", schedule)
            self.assertIn("1 failed. The order was forced.", text)

    def test_source_in_a_report_has_no_byte_order_mark_and_tabs_by_columns(self):
        self.write("tabs.c", "\ufeff/* 数量 */\t/* wide */" + RACY)
        failure = self.json("explore", "tabs.c", status=FAILURE)["failures"][0]
        page = self.shown("show", failure["run"], "--format", "html", status=PASS)
        self.assertIn('"/* 数量 */      /* wide */"', page)


if __name__ == "__main__":
    unittest.main()
