"""Held work keeps the kernel's promises, a sleep is no hang, and what went unseen is reported."""

import unittest

from harness import FAILURE, INCONCLUSIVE, KERNEL, PASS, ROOT, CommandTest, outputs, up_to
from test_planted_bugs import scenario

DUP = ROOT / "examples/kernel/dup-vs-close.c"


class Promises(CommandTest):
    def check(self, name, orders):
        result = self.json("explore", *scenario(name))
        self.assertEqual((result["complete"], outputs(result)), (True, orders))

    def test_an_ordered_queue_runs_its_items_in_turn(self):
        self.check("ordered_queue", {"begun", "not begun"})

    def test_work_that_stays_on_its_cpu_waits_for_the_item_that_queued_it(self):
        self.check("chained_work", {"left last"})

    def test_so_does_bh_work_which_runs_as_a_softirq(self):
        self.check("bh_work", {"left last"})

    def test_a_cache_is_destroyed_only_after_its_delayed_frees(self):
        result = self.json("explore", *scenario("destroyed_cache"), *up_to(0))
        self.assertEqual(outputs(result), {"sold", "closed"})

    def test_an_item_never_runs_beside_itself(self):
        self.check("one_instance", {"once", "twice"})

    def test_a_flush_outlasts_the_item(self):
        self.check("flush", {"once", "twice"})

    def test_a_disabled_tasklet_waits(self):
        self.check("disabled_tasklet", {"resized first", "drained first"})

    def test_a_tasklet_waits_until_its_scheduler_has_unmasked_softirqs(self):
        self.check("masked_tasklet", {"resized first", "drained first"})

    def test_a_grace_period_outlasts_a_stopped_reader(self):
        self.check("grace_period", {"entered", "turned away"})

        order = ["--before", "gate_enter: read closed", "gate_dismantle: write closed",
                 "--before", "gate_dismantle: write dismantled", "gate_enter: read dismantled"]
        result = self.json("replay", *scenario("grace_period"), *order)
        self.assertEqual(result["ordering"], "prevented")
        self.assertIn("grace period", result["ordering_reason"])


class Waits(CommandTest):
    def test_a_sleep_for_a_timer_or_a_grace_period_is_no_hang(self):
        result = self.json("trace", *scenario("long_sleep"))
        self.assertEqual((result["output"], result["losses"]["time_outs"]), ("not heard\n", 0))

    def test_work_that_has_no_cpu_to_run_on_is_no_deadlock(self):
        result = self.json("explore", *scenario("crowd"), "--max-runs", 1, status=INCONCLUSIVE)
        self.assertEqual((result["failures"], result["losses"]["lost_control"]), ([], 1))
        self.assertIn("spare CPU", "\n".join(result["warnings"]))

    def test_a_hard_hang_has_the_stacks_of_the_cpus_and_the_trace(self):
        result = self.json("trace", *scenario("hard_hang"), "--all", "--run-timeout", 5,
                           status=FAILURE)
        self.assertEqual(result["failure"]["kind"], "hang")
        self.assertRegex(result["failure"]["report"],
                         r"CPU 0 is in the kernel\n(.+\n)*  alarm_jam waits.c:\d+\n")
        self.assertTrue(any("scenario_run" in point["name"] for point in result["points"]))


class BackgroundWork(CommandTest):
    """What the set-up has left running spins on a lock that a stopped thread holds."""

    def replay(self, name, status=PASS):
        schedule = self.write("stop.toml", """
            format = 1
            [[switch]]
            before = "thread 2: meter_update: write reading"
            to = "thread 1"
            """)
        result = self.json("replay", *scenario(name), "--schedule", schedule, status=status)
        replaced = "was replaced" in "\n".join(result["warnings"])
        return result["losses"]["time_outs"], replaced, result

    def test_work_stays_off_the_cpus_of_the_threads(self):
        time_outs, replaced, result = self.replay("background_work")
        self.assertEqual((time_outs, replaced, outputs(result)), (0, False, {"met"}))

    def test_a_run_that_was_held_up_by_chance_is_replaced(self):
        time_outs, replaced, result = self.replay("passing_timer")
        self.assertEqual((time_outs, replaced, result["ordering"]), (0, True, "forced"))

    def test_a_time_out_that_comes_again_is_a_loss(self):
        time_outs, replaced, result = self.replay("background_timer", status=INCONCLUSIVE)
        self.assertEqual((time_outs, replaced, result["failures"]), (1, False, []))


class Unseen(CommandTest):
    def test_a_far_timer_is_pending_unless_time_outs_are_eager(self):
        idle = self.json("explore", *scenario("far_timer"))
        self.assertEqual(outputs(idle), {"not heard"})
        self.assertEqual(idle["losses"]["pending_timers"], idle["runs"])
        self.assertFalse(idle["complete"])

        eager = self.json("explore", *scenario("far_timer"), "--timeouts", "eager")
        self.assertEqual(outputs(eager), {"heard", "not heard"})
        self.assertEqual(eager["losses"]["pending_timers"], 0)

    def test_a_timer_of_the_set_up_is_named_though_a_thread_cancels_it(self):
        result = self.json("explore", *scenario("early_timer"))
        self.assertEqual(result["losses"]["pending_timers"], result["runs"])
        self.assertFalse(result["complete"])
        self.assertIn("alarm_expired", "\n".join(result["warnings"]))

    def test_work_that_is_bound_to_a_cpu_leaves_the_search_incomplete(self):
        result = self.json("explore", *scenario("bound_work"))
        self.assertEqual(result["losses"]["uncontrolled_work"], result["runs"])
        self.assertIn("alarm_work", "\n".join(result["warnings"]))
        self.assertFalse(result["complete"])

    def test_a_timer_that_is_bound_to_a_cpu_is_counted(self):
        result = self.json("explore", *scenario("bound_timer"))
        self.assertGreaterEqual(result["losses"]["uncontrolled_work"], result["runs"])
        self.assertIn("alarm_expired", "\n".join(result["warnings"]))

    def test_a_file_without_kasan_is_named(self):
        module = self.folder / "blind"
        module.mkdir()
        for source in (ROOT / "tests/kernel/modules/tally").iterdir():
            (module / source.name).symlink_to(source)
        (module / "Kbuild").write_text("obj-m := tally.o\nKASAN_SANITIZE_tally.o := n\n")

        result = self.json("explore", module / "use-tally.c", "--module", module,
                           "--kernel", KERNEL)
        self.assertGreater(result["losses"]["uninstrumented_calls"], 0)
        self.assertIn("tally.c is built without KASAN", "\n".join(result["warnings"]))
        self.assertFalse(result["complete"])

    def test_an_ordinary_run_has_no_loss(self):
        result = self.json("explore", DUP, "--kernel", KERNEL)
        self.assertEqual({kind for kind, count in result["losses"].items() if count}, set())


class Frames(CommandTest):
    def test_task_work_and_a_softirq_belong_to_their_thread(self):
        test = self.write("frames.c", """
            #include <arpa/inet.h>
            #include <fcntl.h>
            #include <unistd.h>
            static int file, sock;
            static struct sockaddr_in self = {AF_INET, 0x3930, {0x0100007f}};
            void test_setup(void) {
                file = open("/", O_RDONLY);
                sock = socket(AF_INET, SOCK_DGRAM, 0);
                bind(sock, (void *)&self, sizeof(self));
            }
            void test_thread1(void) { dup2(0, file); }
            void test_thread2(void) { sendto(sock, "", 1, 0, (void *)&self, sizeof(self)); }""")
        points = self.json("trace", test, "--all", "--kernel", KERNEL)["points"]

        def contexts(function):
            return {point["context"] for point in points if function in point["name"]}

        self.assertEqual(contexts("task_work_run"), {"thread 1"})
        self.assertEqual(contexts("net_rx_action"), {"thread 2"})


if __name__ == "__main__":
    unittest.main()
