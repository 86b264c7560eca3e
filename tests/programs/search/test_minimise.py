"""Long schedules of real programs shrink to what is known to be their minimum."""

import json
import tomllib
import unittest

from harness import FAILURE, INCONCLUSIVE, ROOT, CommandTest

LAPS = 30

PROGRAM = """
    #include <assert.h>
    #include <pthread.h>

    static volatile int balance;

    static void deposit(void)
    {
        int old = balance;

        balance = old + 1;
    }

    static void *teller(void *unused)
    {
        for (int lap = 0; lap < LAPS; lap++)
            deposit();
        return unused;
    }

    int main(void)
    {
        pthread_t first, second;

        pthread_create(&first, NULL, teller, NULL);
        pthread_create(&second, NULL, teller, NULL);
        pthread_join(first, NULL);
        pthread_join(second, NULL);
        assert(CHECK);
    }
"""


class Minimise(CommandTest):
    def lockstep(self, check):
        """A program, and a schedule in which each teller is stopped before each of its writes."""
        test = self.write("tellers.c", PROGRAM.replace("LAPS", str(LAPS)).replace("CHECK", check))
        points = self.json("trace", test)["points"]
        writes = [
            [one["name"] for one in points if (one["context"], one["kind"]) == (thread, "write")]
            for thread in ("thread 2", "thread 3")
        ]

        text = 'format = 1\nfirst = "thread 1"\n'
        for pair in zip(*writes):
            for name, to in zip(pair, ("thread 3", "thread 2")):
                text += f'[[switch]]\nbefore = {json.dumps(name)}\nto = "{to}"\n'
        return test, self.write("long.toml", text)

    def check_minimum(self, check, minimum):
        test, schedule = self.lockstep(check)
        result = self.json("minimise", test, "--schedule", schedule, status=FAILURE)
        self.assertEqual((result["switches_before"], result["switches"]), (2 * LAPS, minimum))
        self.assertFalse(result["minimisation_cut_short"])

        failure = result["failures"][0]
        saved = tomllib.loads((self.folder / failure["schedule"]).read_text())
        self.assertEqual(len(saved["switch"]), minimum)

        again = self.json("replay", test, "--schedule", failure["schedule"], status=FAILURE)
        self.assertEqual(again["ordering"], "forced")
        self.assertEqual(again["failures"][0]["title"], failure["title"])

    def test_any_lost_update(self):
        self.check_minimum(f"balance == {2 * LAPS}", 1)

    def test_one_teller_overwrites_all_of_the_other(self):
        self.check_minimum(f"balance != {LAPS}", 1)

    def test_a_budget_that_ends_is_reported(self):
        test, schedule = self.lockstep(f"balance == {2 * LAPS}")
        result = self.baton(
            "minimise", test, "--schedule", schedule, "--max-runs", 1, status=FAILURE
        )
        self.assertIn("cut short", result.stdout)

    def test_a_schedule_that_passes_is_inconclusive(self):
        test = ROOT / "examples/programs/lost-update.c"
        schedule = self.write("plain.toml", "format = 1\n")
        result = self.json("minimise", test, "--schedule", schedule, status=INCONCLUSIVE)
        self.assertEqual(result["verdict"], "inconclusive")
        self.assertFalse((self.folder / "baton-out").exists())


if __name__ == "__main__":
    unittest.main()
