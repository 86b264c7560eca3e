"""An order is `prevented` only if it cannot happen."""

import json
import random
import unittest

from generated_programs import Model, generate, source_of
from harness import FAILURE, INCONCLUSIVE, PASS, ROOT, CommandTest, outputs, repeats

SEATS = ROOT / "examples/programs/check-then-act.cpp"
HEAD = """
    #include <assert.h>
    #include <pthread.h>
    #include <semaphore.h>
    #include <stdio.h>
    #include <time.h>
    #include <unistd.h>
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static volatile int shared, other;
    static sem_t request, answer;
"""


def locked(code):
    return f"pthread_mutex_lock(&lock);\n{code};\npthread_mutex_unlock(&lock)"


def before(*points):
    pairs = zip(points[::2], points[1::2])
    return [word for pair in pairs for word in ("--before", *pair)]


class OrderTest(CommandTest):
    def program(self, *bodies, main=""):
        """The bodies are those of thread 2, thread 3 and so on."""
        numbers = range(2, 2 + len(bodies))
        text = HEAD + "".join(f"static void *run{number}(void *unused) {{ {body}; return 0; }}\n"
                              for number, body in zip(numbers, bodies))
        text += "int main(void) { pthread_t ids[8]; sem_init(&request, 0, 0);\n"
        text += "sem_init(&answer, 0, 0);\n"
        text += "".join(f"pthread_create(&ids[{n}], 0, run{n}, 0);\n" for n in numbers) + main
        text += "".join(f"pthread_join(ids[{n}], 0);\n" for n in numbers)
        return self.write("order.c", text + 'printf("%d", shared); }\n')


class Constraints(OrderTest):
    SUSPECT = before("thread 3: read seats", "thread 2: write seats")
    INSIDE_ONE_LOCK = before("thread 2: seats_left: read seats #1", "thread 3: seats_left: read #1",
                             "thread 3: seats_left: read #1", "thread 2: seats_left: unlock")

    def test_a_thread_is_held_before_the_lock_that_it_would_keep(self):
        result = self.json("replay", SEATS, *self.SUSPECT, "--save", "race.toml", "--repeat", 5,
                           status=FAILURE)
        self.assertEqual((result["ordering"], result["failed_runs"]), ("forced", 5))

        for command in ("replay", "trace", "minimise"):
            again = self.json(command, SEATS, "--schedule", "race.toml", status=FAILURE)
            self.assertEqual(again["ordering"], "forced", command)

    def test_a_lock_disproves_a_suspect_within_a_stated_bound(self):
        result = self.json("replay", SEATS, *self.INSIDE_ONE_LOCK)
        self.assertEqual((result["ordering"], result["ordering_reason"], result["ordering_bound"]),
                         ("prevented", "thread 3 waits for mutex", "every schedule"))

        text = self.baton("replay", SEATS, *self.INSIDE_ONE_LOCK, "--preemptions", 1).stdout
        self.assertIn("every schedule with up to 1 preemption found no run that meets it", text)

    def test_a_spent_budget_disproves_nothing(self):
        result = self.json("replay", SEATS, *self.INSIDE_ONE_LOCK, "--max-runs", 2,
                           status=INCONCLUSIVE)
        self.assertEqual((result["ordering"], result["ordering_bound"]), ("undecided", None))
        self.assertIn("raise --max-runs", result["ordering_reason"])

    def test_an_order_that_needs_a_third_thread_to_go_first(self):
        test = self.program(locked("sem_post(&request); shared = 1"),
                            "sem_wait(&request);" + locked("other = 1"),
                            "sem_post(&request)")
        order = before("thread 3: write other", "thread 2: run2: write shared")
        self.assertEqual(self.json("replay", test, *order)["ordering"], "forced")

    def test_a_thread_that_sleeps_first_is_waited_for_outside_the_lock(self):
        test = self.program(locked("shared = 1"), "sleep(3);" + locked("shared = 2"))
        result = self.json("replay", test, *before("thread 3: write shared", "run2: write shared"))
        self.assertEqual((result["ordering"], outputs(result)), ("forced", {"1"}))

    def test_more_sleeps_than_a_hold_waits_for_prevent_nothing(self):
        test = self.program("shared = 1", "for (int n = 0; n < 3000; n++) usleep(1); shared = 2")
        result = self.json("replay", test, *before("thread 3: write shared", "run2: write shared"),
                           status=INCONCLUSIVE)
        self.assertEqual(result["ordering"], "undecided")

    def test_a_hold_that_cannot_end_makes_no_watchdog_fire(self):
        watchdog = """struct timespec limit = {time(0) + 60};
                      assert(sem_timedwait(&answer, &limit) == 0);"""
        test = self.program(locked("shared = 1; other = 1"),
                            locked("shared = 2") + "; sem_post(&answer)", main=watchdog)
        result = self.json("replay", test, *before("run2: write shared", "run3: write shared",
                                                   "run3: write shared", "run2: write other"))
        self.assertEqual((result["ordering"], result["warnings"]), ("prevented", []))

    def test_a_fix_that_waits_with_a_long_time_out_passes(self):
        wait = """struct timespec limit = {time(0) + 3600};
                  assert(sem_timedwait(&answer, &limit) == 0);"""
        poll = "for (int n = 0; !other; n++) { assert(n < 500); usleep(10000); }"
        writer = "shared = 1; other = 1; sem_post(&answer)"
        self.baton("replay", self.program(writer, "assert(shared)"), "--save", "order.toml",
                   *before("run3: read shared", "run2: write shared"), status=FAILURE)

        for fix in (wait, poll):
            path = self.program(writer, fix + "\nassert(shared)")
            [result] = self.json("test", path, "--races", "warn")["tests"]
            self.assertEqual(result["ordering"], "undecided", fix)

    def test_a_short_time_out_may_expire_during_a_hold(self):
        wait = """struct timespec limit; clock_gettime(CLOCK_REALTIME, &limit);
                  limit.tv_nsec += 50000000; sem_timedwait(&answer, &limit);"""
        test = self.program("shared = 1; sem_post(&answer)", wait + "shared = 2")
        result = self.json("replay", test, *before("run3: write shared", "run2: write shared"))
        self.assertEqual((result["ordering"], outputs(result)), ("forced", {"1"}))

    def test_a_loop_that_gives_up_is_no_wait_and_an_endless_one_is(self):
        order = before("run3: write shared", "run2: write shared")
        for condition, ordering in (("n < 100000 && !other", "forced"), ("!other", "prevented")):
            test = self.program("shared = 1; other = 1",
                                f"for (int n = 0; {condition}; n++);\nshared = 2")
            result = self.json("replay", test, *order, "--preemptions", 2)
            self.assertEqual(result["ordering"], ordering)

    def test_an_order_that_needs_a_sleep_to_end_before_another_thread_runs(self):
        test = self.program("usleep(1); other = 1; shared = 1; sem_post(&answer)",
                            "if (!other) sem_wait(&answer);\nshared = 2")
        result = self.json("replay", test, *before("run3: write shared", "run2: write shared"))
        self.assertEqual((result["ordering"], outputs(result)), ("forced", {"1"}))

    def test_a_line_does_not_stand_for_another_that_writes_the_same_variable(self):
        either = 'if (other) {\nshared = -1; puts("closed"); } else\nshared = 1'
        test = self.program(locked(either), locked("other = 1"))
        line = test.read_text().splitlines().index("shared = 1;") + 1
        result = self.json("replay", test, *before("run3: write other", f"order.c:{line}"))
        self.assertEqual(result["ordering"], "prevented")

    def test_the_jobs_of_a_pool_may_go_to_any_worker(self):
        test = self.write("pool.c", HEAD + """
            static _Atomic int next;
            static void a(void) { shared = 1; putchar('a'); }
            static void b(void) { shared = 2; putchar('b'); }
            static void c(void) { shared = 3; putchar('c'); }
            static void (*const jobs[])(void) = {a, b, c};
            static void *work(void *unused) {
                for (int job; (job = next++) < 3;) jobs[job]();
                return unused;
            }
            int main(void) {
                pthread_t one, two;
                pthread_create(&one, 0, work, 0); pthread_create(&two, 0, work, 0);
                pthread_join(one, 0); pthread_join(two, 0);
            }""")
        for jobs in ("abc", "acb", "bac", "bca"):
            first, second, third = (f"{job}: write shared" for job in jobs)
            result = self.json("replay", test, *before(first, second, second, third), "--save",
                               "jobs.toml")
            self.assertEqual((result["ordering"], outputs(result)), ("forced", {jobs}))
            self.assertEqual(outputs(self.json("replay", test, "--schedule", "jobs.toml")), {jobs})


class Switches(OrderTest):
    def replay(self, *bodies, **expected):
        schedule = self.write("order.toml", """
            format = 1
            order = ["thread 2"]
            [[switch]]
            before = "thread 2: run2: write shared"
            to = "thread 3"
            """)
        return self.json("replay", self.program(*bodies), "--schedule", schedule, **expected)

    def test_a_wait_for_a_thread_that_could_run_prevents_nothing(self):
        server = "sem_wait(&request); sem_post(&answer)"
        client = "sem_post(&request); sem_wait(&answer); shared++"
        result = self.replay("shared++", client, server)
        self.assertEqual((result["ordering"], outputs(result)), ("forced", {"1"}))

    def test_a_sleep_or_a_yield_is_no_lock(self):
        for pause in ("usleep(100)", "sched_yield()"):
            result = self.replay("shared++", f"{pause}; shared++")
            self.assertEqual((result["ordering"], outputs(result)), ("forced", {"1"}), pause)

    def test_a_wait_for_the_stopped_thread_does_not_time_out(self):
        client = """struct timespec limit = {time(0) + 60};
                    assert(sem_timedwait(&answer, &limit) == 0); shared++"""
        result = self.replay("shared++; sem_post(&answer)", client)
        self.assertEqual((result["ordering"], outputs(result)), ("prevented", {"2"}))


def with_marks(threads, dice):
    """Adds marks at random places, and returns pairs of them as (thread, place)."""
    marked = [list(steps) for steps in threads]
    for number, steps in enumerate(marked):
        for name in range(2):
            places = [place for place in range(len(steps) + 1)
                      if place == len(steps) or steps[place][0] != "relock"]
            steps.insert(dice.choice(places), ("mark", number, name))

    marks = [(number, place) for number, steps in enumerate(marked)
             for place, step in enumerate(steps) if step[0] == "mark"]
    pairs = [(one, other) for one in marks for other in marks if one[0] != other[0]]
    orders = [dice.sample(pairs, dice.randint(1, 2)) for _ in range(4)]
    return marked, [order for order in orders if order[0][::-1] not in order]


def can_meet(threads, pairs):
    """By brute force: whether some run passes both marks of every pair, in that order."""
    model, seen, waiting = Model(threads), set(), [{}]
    while waiting:
        state = waiting.pop()
        passed = [[state.get(("place", thread), 0) > place for thread, place in pair]
                  for pair in pairs]
        if [False, True] in passed or (key := frozenset(state.items())) in seen:
            continue
        if all(then for _, then in passed):
            return True

        seen.add(key)
        waiting += [successor for thread in range(3) if model.can_run(state, thread)
                    for successor in model.successors(state, thread)]
    return False


class Generated(CommandTest):
    """The programs have locks, condition variables, semaphores and joins."""

    def test_constraints_are_prevented_only_if_brute_force_cannot_meet_them(self):
        cases = {seed: with_marks(generate(seed), random.Random(seed))
                 for seed in range(repeats(25, 300))}
        source = source_of({seed: threads for seed, (threads, _) in cases.items()})
        self.baton("cc", self.write("all.c", source), "-o", "all")

        orderings = []
        for seed, (threads, orders) in cases.items():
            for pairs in orders:
                with self.subTest(seed=seed, pairs=pairs, threads=threads):
                    orderings.append(self.check(seed, threads, pairs))
        self.assertGreater(orderings.count("forced"), len(cases))
        self.assertGreater(orderings.count("prevented"), len(cases) // 5)

    def check(self, seed, threads, pairs):
        # A schedule that records a failure may have constraints that form a cycle.
        text = 'format = 1\nfailure = "any"\n'
        for pair in pairs:
            first, then = (f"thread {thread + 1}: mark m{threads[thread][place][2]}"
                           for thread, place in pair)
            text += f'[[constraint]]\nfirst = "{first}"\nthen = "{then}"\n'

        replay = self.start("replay", "./all", "--schedule", self.write("order.toml", text),
                            "--max-runs", 100000, "--json", "--", seed)
        result = json.loads(replay.communicate()[0])
        if can_meet(threads, pairs):
            self.assertEqual(result["ordering"], "forced", result["ordering_reason"])
        elif replay.returncode != FAILURE:
            self.assertIn(result["ordering"], ["prevented", "stale"])
            self.assertEqual(replay.returncode == PASS, result["ordering"] == "prevented")
        return result["ordering"]


if __name__ == "__main__":
    unittest.main()
