"""Programs that Baton cannot test, or not wholly, and those that misbehave."""

import os
import resource
import signal
import subprocess
import unittest

from harness import (FAILURE, INCONCLUSIVE, CommandTest, children_of, is_alive, outputs,
                     wait_for)

FRAME = """
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
static atomic_int shared;
%(top)s
static void *other(void *unused) { shared++; %(other)s; return unused; }
int main(int count, char **arguments) {
    pthread_t thread;
    %(before)s;
    pthread_create(&thread, NULL, other, NULL);
    shared++;
    %(main)s;
    pthread_join(thread, NULL);
}
"""


class UnsupportedPrograms(CommandTest):
    def program(self, top="", before="", main="", other=""):
        return self.write("program.c", FRAME % locals())

    def assertWarning(self, result, text):
        self.assertIn(text, "\n".join(result["warnings"]))

    def test_single_thread_is_inconclusive(self):
        path = self.write("alone.c", "int x; int main(void) { x = 1; }")
        result = self.json("explore", path, status=INCONCLUSIVE)
        self.assertFalse(result["complete"])
        self.assertIn("never started a second thread", result["inconclusive_because"])

    def test_plain_build_and_missing_debug_information_are_refused(self):
        subprocess.run(["cc", "-g", self.program(), "-o", self.folder / "plain"], check=True)
        self.assertIn("baton cc", self.refusal("explore", "./plain"))
        self.baton("cc", "-g0", self.program(), "-o", "bare")
        self.assertIn("debug information", self.refusal("explore", "./bare"))

    def test_arguments_arrive_as_they_were_typed(self):
        path = self.program(main='while (*++arguments) printf("<%s>", *arguments)')
        words = ["", "--json", "[a,b]", "two words", "--", 'qu"ote\\', "é"]
        result = self.json("explore", path, "--", *words)
        expected = {"".join(f"<{word}>" for word in words)}
        self.assertEqual(outputs(result), expected)
        schedule = result["outcomes"][0]["schedule"]
        self.assertEqual(outputs(self.json("replay", path, "--schedule", schedule)), expected)

    def test_a_pattern_with_an_escape_replays(self):
        path = self.program(main=r'printf("\033[31mbad")')
        result = self.json("explore", path, "--fail-on-output", "\x1b.31m", status=FAILURE)
        self.baton("replay", path, "--schedule", result["failures"][0]["schedule"], status=FAILURE)

    def test_clocks_and_randomness_repeat(self):
        path = self.program(main=r"""
            unsigned numbers[3];
            getrandom(numbers, 4, 0);
            read(open("/dev/urandom", O_RDONLY), numbers + 1, 4);
            fread(numbers + 2, 4, 1, fopen("/dev/urandom", "r"));
            sleep(86400);
            printf("%u %u %u %ld\n", numbers[0], numbers[1], numbers[2], time(NULL))""")
        first = outputs(self.json("explore", path))
        self.assertEqual(len(first), 1)
        self.assertEqual(first, outputs(self.json("explore", path)))
        self.assertEqual(len(set(first.pop().split())), 4)

    def test_outside_input_is_reported_with_the_first_difference(self):
        path = self.program(top="static volatile int odd, even;", before="""
            const int file = open("count", O_RDWR);
            char byte;
            write(file, "x", 1);
            if (read(file, &byte, 1) && byte == 'x') odd = 1; else even = 1""")
        self.fifo("count", b"a")
        result = self.json("explore", path, status=INCONCLUSIVE)
        self.assertIn("behaves differently", result["inconclusive_because"])
        self.assertWarning(result, "write even in main")
        self.assertWarning(result, "write odd in main")

    def test_queued_signal_and_epoll_pwait2_hand_over(self):
        path = self.program(
            top="#include <sys/epoll.h>\nstatic sigset_t set; static int ends[2];",
            before="pipe(ends); sigaddset(&set, SIGUSR1); sigprocmask(SIG_BLOCK, &set, 0)",
            other='sigwaitinfo(&set, 0); write(ends[1], "x", 1)', main="""
                struct epoll_event event = {EPOLLIN};
                const int epoll = epoll_create1(0);
                epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event);
                pthread_sigqueue(thread, SIGUSR1, (union sigval){0});
                printf("%d\\n", epoll_pwait2(epoll, &event, 1, 0, 0))""")
        result = self.json("explore", path)
        self.assertEqual((outputs(result), result["losses"]["time_outs"]), ({"1"}, 0))

    def test_annotated_attempt_at_a_lock_orders_only_if_it_succeeds(self):
        for flags, status in [("__tsan_mutex_try_lock", 0), ("__tsan_mutex_try_lock_failed", 1)]:
            path = self.program(
                top="#include <sanitizer/tsan_interface.h>\nint lock, data;",
                other="data = 1; __tsan_mutex_pre_unlock(&lock, 0)",
                main=f"sleep(1); __tsan_mutex_post_lock(&lock, {flags}, 0); data = 2")
            path.write_text(path.read_text().replace("shared++;", ""))
            self.json("trace", path, "--fail-on-race", status=status)

    def semaphore(self):
        """The id of a new one of System V's."""
        number = subprocess.check_output(["ipcmk", "--semaphore", "1"], text=True).split()[-1]
        self.addCleanup(subprocess.run, ["ipcrm", "--semaphore-id", number], check=True)
        return number

    def test_call_that_baton_cannot_control_is_named(self):
        path = self.program(
            "#include <sys/sem.h>", f"const int units = {self.semaphore()}",
            "semop(units, &(struct sembuf){0, -1, 0}, 1)")
        result = self.json("explore", path, "--run-timeout", 5, status=INCONCLUSIVE)
        self.assertRegex("".join(result["warnings"]), r"in main \(program.c:\d+\) blocked in")

    def test_plain_library_is_named_and_its_locks_are_controlled(self):
        library = self.write("library.c", """
            #include <pthread.h>
            static pthread_mutex_t locks[2];
            void take(int first) {
                pthread_mutex_lock(&locks[first]);
                pthread_mutex_lock(&locks[!first]);
                pthread_mutex_unlock(&locks[0]);
                pthread_mutex_unlock(&locks[1]);
            }
        """)
        subprocess.run(["cc", "-shared", "-fPIC", library, "-o", self.folder / "libplain.so"],
                       check=True)
        path = self.program(top="void take(int);", main="take(0)", other="take(1)")
        self.baton("cc", path, "-L.", "-lplain", "-Wl,-rpath,$ORIGIN", "-o", "program")

        result = self.json("explore", "./program", status=FAILURE)
        self.assertEqual(result["failures"][0]["kind"], "deadlock")
        self.assertIn("the plain accesses of libplain.so race with nothing", result["bound"])

    def test_race_in_an_instrumented_library_replays(self):
        library = self.write("library.c", "volatile int total; int add(void) { return ++total; }")
        self.baton("cc", "-shared", "-fPIC", library, "-o", "libsum.so")
        path = self.program(
            top="#include <dlfcn.h>\nstatic int (*add)(void);",
            before='add = dlsym(dlopen("./libsum.so", RTLD_NOW), "add")',
            main="add(); pthread_join(thread, NULL); return add() != 3", other="add()")

        result = self.json("explore", path, status=FAILURE)
        self.assertNotIn("libsum.so", "".join(result["warnings"]))
        replay = self.json("replay", path, "--schedule", result["failures"][0]["schedule"],
                           status=FAILURE)
        self.assertIn("total", replay["failures"][0]["diagram"])

    def test_own_allocator_is_diagnosed(self):
        path = self.program(top="""
            #include <string.h>
            static _Alignas(16) char pool[1 << 22];
            static atomic_size_t used;
            void *malloc(size_t size) { return pool + atomic_fetch_add(&used, (size + 31) & ~15); }
            void *calloc(size_t count, size_t size) { return malloc(count * size); }
            void *realloc(void *old, size_t size) {
                return old ? memmove(malloc(size), old, size) : malloc(size);
            }
            void free(void *block) {}""", main="free(malloc(8))")
        self.assertWarning(self.json("explore", path), "allocator of its own")

    def test_too_many_threads_are_refused(self):
        path = self.program(main="for (int n = 300; n--;) pthread_create(&thread, 0, other, 0)")
        self.assertIn("more than 256 threads", self.refusal("explore", path))

    def test_flood_of_output_is_counted_and_its_end_is_kept(self):
        path = self.program(top="#include <assert.h>", main="""
            for (int line = 0; line < 5000; line++) printf("%1000d\\n", line);
            assert(!"flooded")""")
        result = self.json("explore", path, status=FAILURE)
        self.assertEqual(result["failures"][0]["kind"], "assert")
        self.assertGreater(result["losses"]["output_bytes"], 3000000)

    def test_forks_without_end_are_a_failure_and_none_is_left(self):
        path = self.program(main="""
            for (int n = 0; n < 3000; n++, clock()) {
                const pid_t child = fork();
                if (!child) pause();
                if (!n) printf("%d\\n", child);
            }
            for (;;) shared++""")
        result = self.json("trace", path, "--run-timeout", 100, status=FAILURE)
        self.assertEqual(result["failure"]["title"], "too many processes")
        wait_for(lambda: not is_alive(int(result["output"])))

    def test_filling_memory_is_a_failure(self):
        usual = resource.getrlimit(resource.RLIMIT_RSS)
        self.addCleanup(resource.setrlimit, resource.RLIMIT_RSS, usual)
        resource.setrlimit(resource.RLIMIT_RSS, (100 << 20, usual[1]))

        path = self.program(main="""
            for (int n = 0; n < 200000; n++) *(volatile char *)malloc(4096) = 1;
            for (;;) shared++""")
        failure = self.json("explore", path, "--run-timeout", 100, status=FAILURE)["failures"][0]
        self.assertEqual(failure["kind"], "out-of-memory")
        self.assertRegex(failure["report"], "100 MiB.*ulimit -m")

    def test_endless_work_is_a_hang(self):
        result = self.json("explore", self.program(other="for (;;) shared++"),
                           "--run-timeout", 1, status=FAILURE)
        self.assertEqual(result["failures"][0]["kind"], "hang")
        self.assertRegex(result["failures"][0]["report"], r"thread 2 can run\n  other program.c")

    def test_workers_that_run_until_a_sleeper_stops_them(self):
        path = self.program(top="static atomic_int stop;", main="sleep(2); stop = 1",
                            other="while (!stop) shared++")
        self.json("explore", path, "--max-runs", 3)

    def test_long_work_does_not_use_up_a_generous_time_out(self):
        for work in ["clock()", "sched_yield()", "shared++", "(void)atomic_load(&shared)"]:
            with self.subTest(work):
                path = self.program(
                    other=f"for (int n = 0; n < 50000; n++) {work}",
                    main="""const struct timespec soon = {time(NULL) + 5};
                            return pthread_timedjoin_np(thread, NULL, &soon)""")
                self.json("explore", path, "--max-runs", 2)

    def test_spinner_does_not_hold_a_time_out_up(self):
        for kind in ["atomic_int", "volatile int", "int"]:
            with self.subTest(kind):
                path = self.program(
                    top=f"static {kind} stop;", other="while (!stop) continue",
                    main="""const struct timespec late = {time(NULL) + 3600};
                            if (!pthread_timedjoin_np(thread, NULL, &late)) abort();
                            stop = 1""")
                result = self.json("explore", path, "--cflag=-O0", "--max-runs", 2,
                                   "--run-timeout", 60, "--races", "warn")
                self.assertEqual(result["losses"]["records"], 0)

    def test_heartbeat_that_only_yields_hides_no_lost_wake_up(self):
        path = self.program(top="#include <semaphore.h>\nstatic sem_t never;",
                            other="for (;;) { shared++; sched_yield(); }", main="sem_wait(&never)")
        result = self.json("explore", path, "--run-timeout", 60, status=FAILURE)
        self.assertEqual(result["failures"][0]["title"], "deadlock: lost wake-up in main")

    def test_nothing_outlives_baton(self):
        path = self.program(main="if (!fork()) for (setsid();;) getppid(); wait(NULL)")
        for number in [signal.SIGKILL, signal.SIGINT]:
            baton = self.start("explore", path, "--run-timeout", 600)
            [server] = wait_for(lambda: children_of(baton.pid, "program"))
            [run] = wait_for(lambda: children_of(server, "program"))
            [child] = wait_for(lambda: children_of(run, "program"))

            os.kill(baton.pid, number)
            self.assertEqual(baton.wait(), -number)
            wait_for(lambda: not any(map(is_alive, [server, run, child])))


if __name__ == "__main__":
    unittest.main()
