"""An option wins over a schedule's key, even if its value is the default, empty or zero."""

import shutil
import tomllib
import unittest

from harness import BAD_INPUT, FAILURE, INCONCLUSIVE, PASS, ROOT, CommandTest, outputs

EAGER = ROOT / "tests/programs/cases/faulty/eager-timeout.c"
LOST_UPDATE = ROOT / "examples/programs/lost-update.c"

ECHO = """
    #include <baton.h>
    #include <pthread.h>
    #include <stdio.h>

    static int shared;

    static void *add(void *unused) { shared++; return unused; }

    int main(int count, char **words)
    {
        unsigned char byte;
        pthread_t other;

        baton_input(&byte, 1, 0);
        pthread_create(&other, NULL, add, NULL);
        shared++;
        pthread_join(other, NULL);
        printf("%d arguments, input %d\\n", count - 1, byte);
        return 0;
    }
"""


class Overrides(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("echo.c", ECHO)

    def replay(self, keys, *options, status=PASS):
        self.write("echo.toml", f"format = 1\n{keys}\n")
        return self.json("replay", "echo.c", "--schedule", "echo.toml", *options, status=status)

    def keys_of(self, schedule):
        return tomllib.loads((self.folder / schedule).read_text())

    def test_idle_time_outs_in_every_command(self):
        shutil.copy(EAGER, self.folder)
        found = self.json("explore", EAGER.name, "--timeouts", "eager", status=FAILURE)
        schedule = shutil.copy(self.folder / found["failures"][0]["schedule"], self.folder)

        for command in (["replay", "--schedule"], ["trace", "--schedule"],
                        ["minimise", "--schedule"], ["test"]):
            with self.subTest(command[0]):
                words = [*command, schedule, EAGER.name]
                self.baton(*words, status=FAILURE)
                process = self.start(*words, "--timeouts", "idle")
                self.assertNotIn("after an eager time-out", process.communicate()[0])
                self.assertIn(process.returncode, (PASS, INCONCLUSIVE))

    def test_no_arguments_and_no_input(self):
        keys = 'arguments = ["a", "b"]\ninput = "07"'
        self.write("nothing", "")
        for options, expected in (
            ([], "2 arguments, input 7"),
            (["--"], "0 arguments, input 7"),
            (["--", ""], "1 arguments, input 7"),
            (["--input", "nothing"], "2 arguments, input 0"),
            (["--input", ""], "2 arguments, input 0"),
            (["--input=", "--"], "0 arguments, input 0"),
        ):
            with self.subTest(options):
                self.assertEqual(outputs(self.replay(keys, *options)), {expected})

    def test_a_flag_can_be_turned_off(self):
        self.replay("fail-on-race = true", status=FAILURE)
        self.replay("fail-on-race = true", "--fail-on-race=false")

    def test_what_only_a_vm_takes_can_be_taken_away(self):
        keys = {
            "laps = 2": ["--laps", 0],
            "max-syscalls = 9": ["--max-syscalls", 0],
            'append = "threadirqs"': ["--append", ""],
            'setup = "./a.sh"': ["--setup", ""],
            'modules = ["loop"]': ["--module", ""],
            'disks = ["1M"]': ["--disk", ""],
            'devices = ["e1000"]': ["--device", ""],
            'copy = ["./echo.c"]': ["--copy", ""],
            'environment = ["A=1"]': ["--env", ""],
            'fail-allocations = ["f"]': ["--fail-allocation", ""],
            "interrupt-sleeps = true": ["--interrupt-sleeps=false"],
        }
        for key, option in keys.items():
            with self.subTest(key):
                self.replay(key, status=BAD_INPUT)
                self.replay(key, *option)

    def test_user_wins_over_a_kernel(self):
        result = self.replay('target = "kernel"\nlaps = 1', "--user")
        self.assertNotIn("kernel", result)
        self.assertEqual(outputs(result), {"0 arguments, input 0"})

    def test_kernel_wins_over_a_process(self):
        """A kernel that does not exist shows where the test was to run."""
        for keys in ("", 'target = "process"'):
            self.write("echo.toml", f"format = 1\n{keys}\n")
            for words in (["test", "."], ["test", "echo.c"], ["test", "echo.toml"],
                          ["replay", "echo.c", "--schedule", "echo.toml"]):
                with self.subTest(keys=keys, words=words):
                    result = self.json(*words, "--kernel", "no-such-one", status=BAD_INPUT)
                    self.assertIn("there is no kernel named no-such-one", result["error"])

    def test_a_saved_copy_has_what_was_run(self):
        result = self.replay('arguments = ["a"]\ninput = "07"', "--out", "out", "--")
        schedule = result["outcomes"][0]["schedule"]
        self.assertNotIn("arguments", self.keys_of(schedule))
        again = self.json("replay", "echo.c", "--schedule", schedule)
        self.assertEqual(outputs(again), {"0 arguments, input 7"})

    def test_the_command_that_minimise_prints_has_what_was_run(self):
        self.write("order.toml", """
            format = 1

            [[constraint]]
            first = "thread 2: add: write shared"
            then = "thread 1: main: read shared"
        """)
        text = self.baton("minimise", "echo.c", "--schedule", "order.toml",
                          "--fail-on-output", "1 arguments", "--", "x", status=FAILURE).stdout
        self.baton(*self.printed_replay(text), status=FAILURE)

    def test_an_updated_schedule_has_what_was_run(self):
        self.write("echo.toml", """
            format = 1

            [[switch]]
            before = "thread 2: gone: write nothing"
            to = "thread 1"
        """)
        self.baton("test", ".", "--update", "--fail-on-output", "input", status=FAILURE)
        self.assertEqual(self.keys_of("echo.toml")["fail-on-output"], "input")

    def test_a_local_test_s_schedule_lacks_what_the_suite_gave_its_kernel_tests(self):
        (result,) = self.json("test", LOST_UPDATE, "--disk", "1M", status=FAILURE)["tests"]
        self.baton("replay", LOST_UPDATE, "--schedule", result["failure"]["schedule"],
                   status=FAILURE)


if __name__ == "__main__":
    unittest.main()
