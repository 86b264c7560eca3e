"""The races in planted_bugs/ that need work from before the run, or contexts that share a CPU."""

import unittest

from harness import FAILURE, KERNEL, CommandTest, outputs, repeats, up_to
from test_planted_bugs import FIXED, ScenarioTest, scenario


class Opened(ScenarioTest):
    """What the set-up has started belongs to the run."""

    ORDERS = {"read", "not read"}

    def test_work(self):
        self.check_use_after_free("opened_work", "gauge_read", self.ORDERS)

    def test_work_that_sleeps_in_usleep_range(self):
        self.check_use_after_free("opened_usleep", "gauge_read", self.ORDERS)

    def test_work_that_waits_for_a_grace_period(self):
        failure = self.check_use_after_free("opened_rcu_work", "gauge_read", self.ORDERS)
        self.assertIn("gauge_after_readers", failure["report"])

    def test_delayed_work_of_one_tick(self):
        self.check_use_after_free("opened_delayed_work", "gauge_read", self.ORDERS)

    def test_a_timer_finds_that_its_time_has_come(self):
        self.check_use_after_free("opened_timer", "gauge_read", self.ORDERS)

    def test_a_timer_that_was_armed_before_a_sleep(self):
        self.check_use_after_free("opened_before_sleep", "gauge_read", self.ORDERS)

    def assert_work_is_in_the_run(self, name):
        """In the plainest order a thread cancels it, unless it has run before the threads."""
        self.assertEqual(self.json("trace", *scenario(name))["output"], "not read\n")

    def test_work_is_kept_while_the_run_waits_for_its_start(self):
        self.assert_work_is_in_the_run("opened_while_busy")

    def test_work_is_kept_at_the_end_of_a_long_set_up(self):
        self.assert_work_is_in_the_run("opened_late")

    def test_an_rcu_callback(self):
        self.check_use_after_free("opened_callback", "gauge_read", {"read"})

    def test_an_srcu_callback(self):
        self.check_use_after_free("opened_srcu_callback", "gauge_read", {"read"})

    def test_work_that_is_queued_after_a_grace_period(self):
        self.check_use_after_free("opened_after_readers", "gauge_read", {"read"})

    def test_work_for_a_node(self):
        self.check_use_after_free("opened_on_node", "gauge_read", self.ORDERS)

    def test_what_kfree_rcu_was_given_is_gone_when_the_threads_start(self):
        [failure] = self.json("explore", *scenario("stale_rule"), status=FAILURE)["failures"]
        self.assertEqual((failure["title"], failure["preemptions"]),
                         ("use-after-free in shaper_get_cached", 0))
        twin = self.json("explore", *scenario("stale_rule"), FIXED)
        self.assertEqual((twin["complete"], outputs(twin)), (True, {"new limit"}))

    def test_a_kernel_thread_that_is_woken_through_a_wait_queue(self):
        self.check_use_after_free("opened_wait_queue", "gauge_read", {"read"})

    def test_a_kernel_thread_that_is_woken_through_a_completion(self):
        self.check_use_after_free("opened_completion", "gauge_read", {"read"})

    def test_a_kernel_thread_that_has_yet_to_start(self):
        self.check_use_after_free("opened_new_thread", "gauge_read", self.ORDERS)

    def test_a_kernel_thread_that_polls(self):
        failure = self.check_use_after_free("opened_thread", "gauge_read", {"read"})
        self.assert_contexts(failure, "kthread")

    def test_a_watchdog_needs_the_delay_that_the_result_names(self):
        result = self.json("explore", *scenario("opened_watchdog"))
        self.assertIn("no timer of more than 0.9 s fires (--max-delay)", result["bound"])
        self.assertIn("gauge_expired is too long to be ordered. Add --max-delay 5 ",
                      "\n".join(result["warnings"]))
        self.check_use_after_free("opened_watchdog", "gauge_read", self.ORDERS, ["--max-delay", 5])

    def test_a_set_up_can_wait_for_its_work(self):
        result = self.json("trace", *scenario("awaited_work"), "--all")
        self.assertEqual(result["output"], "read\n")
        self.assertEqual({one["context"] for one in result["points"]}, {"thread 1", "thread 2"})

    def test_a_timer_that_is_left_in_freed_memory_fails_its_own_run(self):
        self.check_use_after_free("leftover", "kettle_boiled", {"off"})


class Unfollowed(ScenarioTest):
    def check_loss(self, name, function, preemptions=1):
        result = self.json("explore", *scenario(name), *up_to(preemptions))
        self.assertFalse(result["complete"])
        self.assertGreater(result["losses"]["uncontrolled_work"], 0)
        self.assertIn(function, "\n".join(result["warnings"]))

    def test_a_call_on_another_cpu_is_a_loss(self):
        self.check_loss("relay_call", "relay_flip")

    def test_a_polled_grace_period_is_a_loss(self):
        self.check_loss("polled_grace_period", "poll_state_synchronize_rcu")

    def test_a_kernel_thread_that_changes_its_cpu_is_a_loss(self):
        self.check_loss("pinned_thread", "relay_pin_itself", preemptions=0)

    def test_the_bound_says_that_the_later_sleeps_of_a_loop_are_not_ordered(self):
        result = self.json("explore", *scenario("many_sleeps"), "--preemptions", 0)
        self.assertIn("in which some time-outs never come early", result["bound"])


class SystemCallTimeOuts(CommandTest):
    """A sleep orders nothing, however much longer it is than what it is meant to wait for."""

    def check(self, wait):
        test = self.write("wait.c", """
            #include <linux/futex.h>
            #include <poll.h>
            #include <stdio.h>
            #include <sys/eventfd.h>
            #include <sys/syscall.h>
            #include <time.h>
            #include <unistd.h>
            static int counter, word;
            static const struct timespec half_a_second = {.tv_nsec = 500000000};
            void test_setup(void) { counter = eventfd(0, EFD_NONBLOCK); }
            void test_thread1(void) {
                eventfd_t value;
                %s;
                puts(eventfd_read(counter, &value) ? "too early" : "in time");
            }
            void test_thread2(void) { eventfd_write(counter, 1); }""" % wait)
        options = ["--kernel", KERNEL, "--fail-on-output", "too early"]
        [failure] = self.json("explore", test, *options, status=FAILURE)["failures"]

        count = repeats(3, 100)
        again = self.json("replay", test, *options, "--schedule", failure["schedule"],
                          "--repeat", count, status=FAILURE)
        self.assertEqual((again["failed_runs"], again["ordering"]), (count, "forced"))

    def test_nanosleep(self):
        self.check("nanosleep(&half_a_second, NULL)")

    def test_poll(self):
        self.check("poll(&(struct pollfd){counter, POLLIN}, 1, 500)")

    def test_futex(self):
        self.check("syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, &half_a_second)")


class CarriedState(ScenarioTest):
    def test_a_race_on_the_first_use_is_found_in_a_fresh_kernel(self):
        result = self.json("explore", *scenario("first_use"), status=FAILURE)
        self.assertEqual((result["failures"][0]["title"], result["isolation"]),
                         ("warning in table_use", "snapshot"))

        replay = ["--schedule", result["failures"][0]["schedule"], "--repeat", 2]
        again = self.json("replay", *scenario("first_use"), *replay, status=FAILURE)
        self.assertEqual(again["failed_runs"], 2)

    def test_a_search_whose_runs_drift_is_not_complete(self):
        result = self.json("explore", *scenario("spent_quota"), *up_to(2))
        self.assertEqual((result["complete"], result["losses"]["carried_state"]), (False, 1))
        self.assertIn("quota_use", "\n".join(result["warnings"]))


class Nesting(ScenarioTest):
    ORDERS = {"audited first", "booked first"}

    def check_audit(self, name, kind):
        failure = self.check(name, "warning", self.ORDERS)
        self.assertEqual(failure["title"], "warning in clerk_audit")
        self.assert_contexts(failure, kind)
        self.assert_prevented(name, failure)

    def test_work_on_the_cpu_of_a_thread_that_can_be_preempted(self):
        self.check_audit("nested_work", "work")

    def test_a_pinned_timer_on_top_of_a_thread_with_preemption_off(self):
        self.check_audit("nested_timer", "timer")

    def test_irq_work_on_top_of_a_thread_with_softirqs_off(self):
        self.check_audit("nested_irq_work", "irq")

    def test_a_random_strategy_keeps_to_the_masks(self):
        random = ["--strategy", "random-walk", "--max-runs", 300]
        result = self.json("explore", *scenario("nested_work"), FIXED, *random)
        self.assertEqual((result["runs"], result["unconfirmed_failures"]), (300, []))

    def test_the_timers_of_one_cpu_expire_in_order(self):
        result = self.json("explore", *scenario("pinned_timers"), *up_to(2))
        self.assertEqual((result["complete"], outputs(result)), (True, {"closed"}))

    def test_a_timer_on_top_of_the_holder_of_its_lock(self):
        failure = self.check("interrupted_lock", "deadlock", {"ticked first", "shown first"})
        self.assertEqual(failure["title"], "deadlock in odometer_show and odometer_tick")


if __name__ == "__main__":
    unittest.main()
