"""Programs with a main, run on a kernel as they come."""

import subprocess
import tomllib
import unittest

from harness import FAILURE, INCONCLUSIVE, KERNEL, ROOT, CommandTest, outputs, repeats, up_to

PROGRAMS = ROOT / "bench/kernel-programs"
HEAD = """
    #define _GNU_SOURCE
    #include <errno.h>
    #include <fcntl.h>
    #include <linux/futex.h>
    #include <pthread.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <sys/syscall.h>
    #include <sys/wait.h>
    #include <unistd.h>
    static volatile int flag;
"""


class KnownRaces(CommandTest):
    def check(self, name, title):
        test = PROGRAMS / name
        found = self.json("explore", test, "--kernel", "races", status=FAILURE)
        [failure] = found["failures"]
        self.assertRegex(failure["title"], title)

        count = repeats(3, 100)
        replay = [test, "--schedule", failure["schedule"]]
        again = self.json("replay", *replay, "--kernel", "races", "--repeat", count, status=FAILURE)
        self.assertGreaterEqual(again["failed_runs"], count - count // 100)

        fixed = self.json("explore", test, "--kernel", KERNEL, "--max-runs", repeats(20, 200))
        self.assertEqual(fixed["unconfirmed_failures"], [])
        return tomllib.loads((self.folder / failure["schedule"]).read_text())

    def test_threads(self):
        schedule = self.check("timerfd-threads.c", "list corruption")
        self.assertEqual(schedule["target"], "kernel")
        self.assertRegex(schedule["started-by"]["task 2"], r"^thread 1: clone3? > ")

    def test_processes(self):
        self.check("position-processes.c", "st_size == 8")

    def test_a_parent_against_its_child(self):
        self.check("raw-header-fork.c", "null dereference")

    def test_a_main_thread_against_another(self):
        self.check("inotify-thread.c", "out-of-bounds")

    def test_a_fuzzer_s_endless_reproducer(self):
        schedule = self.check("key-fuzzer-style.c", "user_read")
        self.assertEqual(schedule["laps"], 1)

    def test_the_exec_deadlock(self):
        self.check("exec-deadlock.c", "deadlock")

    def test_the_committed_schedules_guard_the_fixes(self):
        results = self.json("test", PROGRAMS, "--kernel", "races", status=FAILURE)["tests"]
        self.assertEqual([one["verdict"] for one in results], ["fail"] * 6)


class ProgramTest(CommandTest):
    def program(self, main, rest=""):
        body = f"{HEAD}{rest}\nint main(int count, char **words) {{ {main} }}"
        return self.write("program.c", body)

    def explore(self, test, *options, runs=5, **keywords):
        return self.json(
            "explore", test, "--kernel", KERNEL, "--max-runs", runs, *options, **keywords
        )


class AsTheyCome(ProgramTest):
    def test_arguments_variables_and_files(self):
        (self.folder / "data").mkdir()
        self.write("data/first", "one")
        self.write("second", "two")
        test = self.program("""
            char text[8] = "";
            if (!fork()) _exit(0);
            read(open("data/first", O_RDONLY), text, 3);
            read(open("/etc/test/other", O_RDONLY), text + 3, 3);
            unlink("data/first");
            printf("%s %s %s %d", text, words[1], getenv("COLOUR"), wait(NULL) > 0);
        """)

        given = ["--copy", "data", "--copy", "second:/etc/test/other", "--env", "COLOUR=dark red"]
        result = self.explore(test, *given, "--", "a b")
        self.assertEqual(outputs(result), {"onetwo a b dark red 1"})

        again = self.json("replay", test, "--schedule", result["outcomes"][0]["schedule"])
        self.assertEqual((outputs(again), again["executor"]), (outputs(result), "sched-ext"))

    def test_a_file_from_outside_stays_in_the_printed_command(self):
        outside = self.write("12:30", "from outside")
        self.folder /= "project"
        test = self.program("""
            char text[16] = "";
            if (!fork()) _exit(0);
            read(open("12:30", O_RDONLY), text, 15);
            printf("%s %d", text, wait(NULL) > 0);
        """)

        text = self.baton("explore", test, "--kernel", KERNEL, "--copy", outside,
                          "--fail-on-output", "from outside", status=FAILURE).stdout
        replay = self.printed_replay(text)
        self.baton(*replay, status=FAILURE)
        self.assertIn("is outside", self.refusal("replay", test, *replay[-2:]))

    def test_built_programs(self):
        self.write("library.c", "int answer(void) { return 42; }")
        source = self.program("""
            if (!fork()) _exit(0);
            wait(NULL);
            printf("%d", answer());
        """, "int answer(void);")

        for build in (
            "cc -shared -fPIC library.c -o libanswer.so",
            f"cc {source.name} -L. -lanswer '-Wl,-rpath,$ORIGIN' -o dynamic",
            f"cc {source.name} library.c -static -o static",
        ):
            subprocess.run(build, shell=True, check=True, cwd=self.folder)
        for name in ("./dynamic", "./static"):
            self.assertEqual(outputs(self.explore(name, runs=2)), {"42"})

    def test_a_script(self):
        script = self.write("script", "#!/bin/sh\necho through a pipe | cat\n")
        self.assertEqual(outputs(self.explore(script, runs=2)), {"through a pipe"})

    def test_a_skip_is_inconclusive(self):
        result = self.explore(self.program('puts("no driver"); return 4;'), status=INCONCLUSIVE)
        self.assertIn("no driver", result["inconclusive_because"])

    def test_an_exit_status_is_a_failure(self):
        result = self.explore(self.program("fork(); wait(NULL); return 3;"), status=FAILURE)
        self.assertIn("3", result["failures"][0]["title"])

    def test_a_program_of_one_thread_tests_nothing(self):
        result = self.explore(self.program("getppid();"), status=INCONCLUSIVE)
        self.assertIn("nothing was tested", result["inconclusive_because"])

    def test_wrong_calls(self):
        test = self.program("")
        on_kernel = ["explore", test, "--kernel", KERNEL]
        self.assertIn("is a program", self.refusal(*on_kernel, "--executor", "spin"))
        self.assertIn("NAME=VALUE", self.refusal(*on_kernel, "--env", "COLOUR"))
        self.assertIn("cannot read", self.refusal(*on_kernel, "--copy", "missing"))
        self.assertIn("Is a directory", self.refusal(*on_kernel, "--copy", "program.c:/bin"))
        self.assertIn("outside /baton", self.refusal(*on_kernel, "--copy", "program.c:/baton/x"))
        self.assertIn("--kernel default", self.refusal("explore", test, "--laps", 2))


class Waits(ProgramTest):
    def test_a_spin_wait_in_user_space(self):
        test = self.program("""
            pthread_t thread;
            pthread_create(&thread, NULL, answer, NULL);
            while (flag != 1) continue;
            flag = 2;
            pthread_join(thread, NULL);
            puts("met");
        """, "void *answer(void *x) { usleep(1000); flag = 1; while (flag != 2); return x; }")

        result = self.explore(test)
        self.assertEqual((outputs(result), result["losses"]["cut_runs"]), ({"met"}, 0))
        self.assertGreater(result["hand_overs"]["spin"], 0)

    def test_a_time_out_does_not_fire_while_its_waker_is_slow_or_held_back(self):
        test = self.program("""
            pthread_t thread;
            struct timespec brief = {.tv_nsec = 2000000};
            pthread_create(&thread, NULL, work, NULL);
            long result = syscall(SYS_futex, &flag, FUTEX_WAIT_PRIVATE, 0, &brief);
            puts(result && errno == ETIMEDOUT ? "timed out" : "woken");
            pthread_join(thread, NULL);
        """, """
            void *rest(void *x) { return x; }
            void *work(void *x) {
                pthread_t helper;
                for (int n = 0; n < 50; n++) close(open("/proc/self/stat", O_RDONLY));
                pthread_create(&helper, NULL, rest, NULL);
                pthread_join(helper, NULL);
                flag = 1;
                syscall(SYS_futex, &flag, FUTEX_WAKE_PRIVATE, 1);
                return x;
            }
        """)

        self.assertEqual(outputs(self.explore(test, "--strategy", "pos", runs=10)), {"woken"})
        self.assertIn("timed out", outputs(self.explore(test, "--timeouts", "eager", runs=1)))

    def test_sleeps_end_in_the_order_of_their_lengths(self):
        test = self.program("""
            for (int n = 3; n > 0; n--)
                if (!fork()) { usleep(n * 10000); dprintf(1, "%d", n); _exit(0); }
            while (wait(NULL) > 0) continue;
        """)
        self.assertEqual(outputs(self.explore(test, runs=10)), {"123"})

    def test_a_long_sleep_ends_once_all_else_has(self):
        test = self.program('if (!fork()) _exit(0); sleep(3600); puts("awake");')
        self.assertEqual(outputs(self.explore(test, runs=2)), {"awake"})

    def test_tasks_that_wait_for_each_other_are_a_deadlock(self):
        test = self.program("if (!fork()) pause(); wait(NULL);")
        self.assertEqual(self.explore(test, status=FAILURE)["failures"][0]["kind"], "deadlock")


class Bounds(ProgramTest):
    def test_a_loop_of_processes_gets_its_laps(self):
        test = self.program("""
            for (;;) { if (!fork()) _exit(write(1, "x", 1) != 1); wait(NULL); }
        """)
        result = self.explore(test, runs=2)
        self.assertEqual((outputs(result), result["losses"]["cut_runs"]), ({"x"}, 2))
        self.assertEqual(result["losses"]["cut_early"], 2)
        self.assertIn("1 lap", "\n".join(result["warnings"]))
        self.assertEqual(outputs(self.explore(test, "--laps", 3, runs=2)), {"xxx"})

    def test_a_loop_of_calls_gets_so_many(self):
        """The C library's fork() makes further calls, and how many depends on its version."""
        test = self.program('syscall(SYS_fork); for (;;) write(1, "x", 1);')
        result = self.explore(test, "--max-syscalls", 5, runs=1)
        self.assertEqual([len(output) for output in outputs(result)], [4 + 5])

        result = self.explore(test, "--run-timeout", 4, runs=1)
        self.assertIn("100 system calls", "\n".join(result["warnings"]))

    def test_calls_beyond_a_bound_leave_the_search_incomplete(self):
        """The program ends by itself, though its thread has been stopped short."""
        test = self.program("""
            pthread_t thread;
            pthread_create(&thread, NULL, work, NULL);
            usleep(1000);
        """, 'void *work(void *x) { for (int n = 0; n < 20; n++) getppid(); return x; }')

        self.assertTrue(self.explore(test, *up_to(0), "--max-syscalls", 50, runs=50)["complete"])
        result = self.explore(test, *up_to(0), "--max-syscalls", 10, runs=50)
        self.assertFalse(result["complete"])
        self.assertEqual(result["losses"]["cut_early"], result["runs"])

    def test_what_a_program_leaves_behind_is_killed(self):
        result = self.explore(self.program('if (!fork()) pause(); puts("done");'), runs=2)
        self.assertEqual(outputs(result), {"done"})
        self.assertIn("left processes behind", "\n".join(result["warnings"]))

    def test_tasks_beyond_the_limit_are_reported(self):
        """A set-up cannot have so many processes, so the runs begin at the first task after all."""
        test = self.program("""
            int ends[2];
            pipe(ends);
            for (int n = 0; n < 65; n++)
                if (!fork()) { close(ends[1]); _exit(read(ends[0], &n, 1)); }
            close(ends[1]);
            for (int status; wait(&status) > 0;)
                if (status) puts("killed");

            pthread_t thread;
            pthread_create(&thread, NULL, rest, NULL);
            pthread_join(thread, NULL);
        """, "void *rest(void *x) { return x; }")
        result = self.explore(test, "--start-at", "thread", "--run-timeout", 60, runs=1)
        self.assertEqual(outputs(result), {""})
        self.assertEqual(result["losses"]["uncontrolled_tasks"], 2)


if __name__ == "__main__":
    unittest.main()
