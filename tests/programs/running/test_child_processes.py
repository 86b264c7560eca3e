"""A child process is ordered like a thread, with memory and descriptors of its own."""

import subprocess
import unittest

from harness import FAILURE, INCONCLUSIVE, CommandTest, is_alive, outputs
from test_system_calls import FRAME, ProgramTest

SHARED = """
static struct {
    int count;
    atomic_int flag;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    sem_t units;
} *shared;
static void set_up(void *memory) {
    pthread_mutexattr_t of_lock;
    pthread_condattr_t of_condition;
    shared = memory;
    pthread_mutexattr_init(&of_lock);
    pthread_mutexattr_setpshared(&of_lock, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&of_lock, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&shared->lock, &of_lock);
    pthread_condattr_init(&of_condition);
    pthread_condattr_setpshared(&of_condition, PTHREAD_PROCESS_SHARED);
    pthread_cond_init(&shared->changed, &of_condition);
    sem_init(&shared->units, 1, 0);
}
static void *map(int file) {
    const int flags = MAP_SHARED | (file < 0 ? MAP_ANONYMOUS : 0);
    return mmap(NULL, 4096, PROT_READ | PROT_WRITE, flags, file, 0);
}
static void add(int locks) {
    if (locks) pthread_mutex_lock(&shared->lock);
    shared->count = shared->count + 1;
    if (locks) pthread_mutex_unlock(&shared->lock);
}
static int status_of(pid_t child) {
    int status;
    while (waitpid(child, &status, 0) < 0) assert(errno == EINTR);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}
"""


class ProcessTest(ProgramTest):
    def processes(self, main, top=""):
        """A program that starts no thread unless `main` does."""
        headers = FRAME[:FRAME.index("static")]
        return self.write("program.c", f"""{headers}#include <sys/shm.h>
            {SHARED}static int ends[2];
            {top}
            int main(int count, char **words) {{ set_up(map(-1)); pipe(ends); {main}; }}""")


class Memory(ProcessTest):
    def test_a_lost_update_in_each_kind_of_shared_memory(self):
        for before, in_child in [
                ("", ""),
                ('int file = memfd_create("", 0); ftruncate(file, 4096); set_up(map(file))',
                 "shared = map(file)"),
                ("int id = shmget(IPC_PRIVATE, 4096, 0600); set_up(shmat(id, NULL, 0));"
                 "shmctl(id, IPC_RMID, NULL)", "shared = shmat(id, NULL, 0)")]:
            with self.subTest(before):
                main = before + "; if (!fork()) { " + in_child + """; add(%d); exit(0); }
                    add(%d); wait(NULL); assert(shared->count == 2)"""
                self.found(self.processes(main % (0, 0)), "assert")
                self.covered(self.processes(main % (1, 1)))

    def test_a_data_race_between_processes(self):
        self.found(self.processes("if (!fork()) { add(0); exit(0); } add(0); wait(NULL)"),
                   "data-race")

    def test_private_memory_and_locks_are_not_shared(self):
        top = "static int total; static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;"
        self.assertEqual(self.covered(self.processes("""
            int *block = calloc(1, sizeof(int));
            const pid_t child = fork();
            pthread_mutex_lock(&lock);
            total += ++*block;
            free(block);
            if (!child) exit(total);
            printf("%d %d", status_of(child), total)""", top)), {"1 1"})

    def test_unmapping_leaves_the_other_process_its_memory(self):
        self.covered(self.processes(
            "if (!fork()) { add(0); exit(0); } munmap(shared, 4096); wait(NULL)"))

    def test_a_race_after_a_long_loop(self):
        path = self.processes("""
            const pid_t child = fork();
            for (int turn = 0; turn < 20000; turn++) bump(turn < 19999 ? &own : &shared->count);
            if (!child) exit(0);
            wait(NULL);
            assert(shared->count == 2)""", """
            static int own;
            __attribute__((noinline)) static void bump(volatile int *it) { *it = *it + 1; }""")
        self.found(path, "assert")

    def test_a_fork_copies_what_another_thread_has_done_so_far(self):
        self.assertEqual(self.covered(self.program(
            SHARED + "static volatile int step;", other="step = 1; step = 2",
            main='const pid_t child = fork(); if (!child) _exit(step);'
                 'printf("%d", status_of(child))')), {"0", "1", "2"})

    def test_a_fork_while_a_finished_thread_is_still_exiting(self):
        # The last round of destructors follows the thread's last point, and takes real time. The
        # idle threads make the first fork slow enough for the exit to fall within it.
        top = """
            static pthread_key_t key;
            static void linger(void *round) {
                if ((long)round < 4) pthread_setspecific(key, (char *)round + 1); else usleep(2000);
            }
            static void *end(void *it) { sleep(2); pthread_setspecific(key, (void *)1); return it; }
            static void *idle(void *it) { pause(); return it; }"""
        program = self.processes("""
            pthread_t thread;
            pthread_key_create(&key, linger);
            for (int index = 0; index < 60; index++)
                pthread_create(&thread, NULL, index ? idle : end, NULL);
            sleep(3);
            if (!fork()) _exit(0);
            wait(NULL)""", top)
        self.assertEqual(self.json("explore", program, "--max-runs", 5)["warnings"], [])

    def test_a_use_after_free_among_the_threads_of_a_child(self):
        top = "static volatile int *block; static void *use(void *it) { *block = 1; return it; }"
        failure = self.found(self.processes("""
            if (fork()) return wait(NULL) < 0;
            pthread_t thread;
            block = malloc(4);
            pthread_create(&thread, NULL, use, NULL);
            free((void *)block);
            pthread_join(thread, NULL)""", top), "use-after-free")
        self.assertEqual(failure["title"], "use-after-free in use")


class Waits(ProcessTest):
    def test_a_fork_while_another_thread_holds_a_lock(self):
        parts = {
            "top": """static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
                      static void take(void) { pthread_mutex_lock(&lock); }
                      static void give(void) { pthread_mutex_unlock(&lock); }""",
            "other": "take(); give()", "main": "if (!fork()) { take(); _exit(0); } wait(NULL)"}
        failure = self.found(self.program(**parts), "deadlock")
        self.assertEqual(failure["title"], "deadlock in take")
        self.assertIn("thread 3 waits for the mutex lock", failure["report"])
        self.covered(self.program(before="pthread_atfork(take, give, give)", **parts))

    def test_a_lost_wake_up_between_processes(self):
        main = """
            if (!fork()) { add(1); pthread_cond_signal(&shared->changed); exit(0); }
            pthread_mutex_lock(&shared->lock);
            %s pthread_cond_wait(&shared->changed, &shared->lock);
            pthread_mutex_unlock(&shared->lock);
            wait(NULL)"""
        self.found(self.processes(main % ""), "deadlock")
        self.covered(self.processes(main % "while (!shared->count)"))

    def test_semaphores_futexes_and_spinning_order_processes(self):
        for post, wait in [
                ("sem_post(&shared->units)", "sem_wait(&shared->units)"),
                ("shared->flag = 1", "while (!shared->flag) continue"),
                ("shared->flag = 1; syscall(SYS_futex, &shared->flag, 1, 1)",
                 "while (!shared->flag) syscall(SYS_futex, &shared->flag, 0, 0, NULL)"),
                ("", "close(ends[1]); read(ends[0], &(char){0}, 1)")]:
            with self.subTest(wait):
                self.covered(self.processes(f"""
                    if (!fork()) {{ add(0); {post}; exit(0); }}
                    {wait}; assert(shared->count == 1)"""))

    def test_a_pipe_that_is_left_open_never_ends(self):
        failure = self.found(self.processes("""
            if (!fork()) exit(read(ends[0], &(char){0}, 1));
            close(ends[1]); wait(NULL)"""), "deadlock")
        self.assertIn("thread 2 waits for descriptor", failure["report"])

    def test_a_robust_mutex_outlives_its_owner(self):
        path = self.processes("""
            if (!fork()) { pthread_mutex_lock(&shared->lock); _exit(0); }
            puts(pthread_mutex_lock(&shared->lock) == EOWNERDEAD ? "died" : "first")""")
        self.assertEqual(self.covered(path), {"died", "first"})

    def test_the_end_of_a_child_releases_its_locks(self):
        for take, attempt in [
                ("pthread_mutex_lock(&shared->lock)",
                 "pthread_mutex_trylock(&shared->lock) == EBUSY"),
                ('flock(creat("lock", 0600), LOCK_EX)',
                 '!!flock(open("lock", O_RDONLY), LOCK_EX | LOCK_NB)')]:
            with self.subTest(take):
                self.assertEqual(self.covered(self.processes(f"""
                    if (!fork()) {{ {take}; sem_post(&shared->units); _exit(0); }}
                    sem_wait(&shared->units);
                    printf("%d", {attempt})""")), {"0", "1"})

    def test_a_race_for_a_file_and_its_lock(self):
        main = """
            const pid_t child = fork();
            const int file = open("count", O_RDWR | O_CREAT, 0600);
            char total = 0;
            %s;
            pread(file, &total, 1, 0);
            pwrite(file, &(char){total + 1}, 1, 0);
            if (!child) exit(0);
            flock(file, LOCK_UN);
            wait(NULL);
            pread(file, &total, 1, 0);
            assert(total == 2)"""
        self.found(self.processes(main % ""), "assert")
        self.covered(self.processes(main % "flock(file, LOCK_EX)"))
        self.assertFalse((self.folder / "count").exists())

    def test_a_sleep_does_not_wait_for_a_child(self):
        self.found(self.processes("""
            if (!fork()) { shared->flag = 1; exit(0); }
            usleep(1000); assert(shared->flag)"""), "assert")

    def test_each_way_to_wait_for_a_child_that_needs_another_thread(self):
        for wait in ["wait(&status)", "wait3(&status, 0, 0)", "wait4(-1, &status, 0, 0)",
                     "siginfo_t end; waitid(P_ALL, 0, &end, WEXITED); status = end.si_status << 8"]:
            with self.subTest(wait):
                self.covered(self.program(other='write(ends[1], "x", 1)', main=f"""
                    if (!fork()) _exit(read(ends[0], &(char){{0}}, 1) == 1 ? 7 : 0);
                    int status = 0;
                    {wait};
                    assert(status == 7 << 8)"""))

    def test_each_way_to_start_a_child(self):
        for start in ["clone(child, stack + sizeof(stack), SIGCHLD, NULL)",
                      "if (!syscall(SYS_fork)) child(NULL)",
                      "if (!vfork()) child(NULL)",
                      "if (!fork()) { setsid(); if (!fork()) child(NULL); _exit(0); }",
                      'dup2(ends[1], 9); system("(sleep 3600; echo >&9) &")']:
            with self.subTest(start):
                self.assertEqual(self.covered(self.processes(
                    start + '; printf("%zd", read(ends[0], &(char){0}, 1))', """
                    static _Alignas(64) char stack[1 << 12];
                    static int child(void *unused) {
                        usleep(10000);
                        _exit(write(ends[1], "x", 1));
                    }""")), {"1"})


class Endings(ProcessTest):
    def test_how_a_child_ends_is_for_its_parent_to_judge(self):
        for ending, status in [("abort()", -6), ("*(volatile int *)0 = 1", -11), ("exit(3)", 3),
                               ("raise(SIGKILL)", -9), ("alarm(100); pause()", -14),
                               ("pthread_exit(NULL)", 0),
                               ('pipe(ends); close(ends[0]); write(ends[1], "x", 1)', -13)]:
            with self.subTest(ending):
                self.assertEqual(self.covered(self.processes(f"""
                    const pid_t child = fork();
                    if (!child) {{ {ending}; }}
                    printf("%d", status_of(child))""")), {str(status)})

    def test_a_signal_may_come_before_the_child_has_its_handler(self):
        path = self.processes("""
            const pid_t child = fork();
            if (!child) { signal(SIGTERM, leave); for (;;) pause(); }
            kill(child, SIGTERM);
            printf("%d", status_of(child))""", "static void leave(int number) { _exit(5); }")
        self.assertEqual(self.covered(path), {"-15", "5"})

    def test_a_child_is_killed_at_any_point(self):
        self.assertEqual(self.covered(self.processes("""
            const pid_t child = fork();
            if (!child) { shared->flag = 1; shared->flag = 2; _exit(0); }
            kill(child, SIGKILL);
            status_of(child);
            printf("%d", shared->flag)""")), {"0", "1", "2"})

    def test_sigchld_may_come_before_the_parent_has_noted_its_child(self):
        top = """static volatile sig_atomic_t running, ended;
                 static void on_end(int number) { ended = 1; running = 0; }"""
        main = """
            sigset_t set = {0}, none = {0};
            sigaddset(&set, SIGCHLD);
            signal(SIGCHLD, on_end);
            %s;
            if (!fork()) _exit(0);
            running = 1;
            sigprocmask(SIG_BLOCK, &set, NULL);
            while (!ended) sigsuspend(&none);
            assert(!running)"""
        self.found(self.processes(main % "", top), "assert")
        self.covered(self.processes(main % "sigprocmask(SIG_BLOCK, &set, NULL)", top))

    def test_no_child_outlives_its_run(self):
        result = self.json("explore", self.processes("""
            const pid_t child = fork();
            if (!child) { setsid(); sem_post(&shared->units); pause(); }
            sem_wait(&shared->units);
            printf("%d", child)"""))
        self.assertEqual([pid for pid in outputs(result) if is_alive(int(pid))], [])


class Programs(ProcessTest):
    def test_a_race_with_a_program_that_has_hooks(self):
        main = """
            const int locks = %d;
            if (count > 1) { shared = map(9); add(locks); return 0; }
            dup2(memfd_create("", 0), 9); ftruncate(9, 4096); set_up(map(9));
            char *arguments[] = {words[0], "child", NULL};
            %s;
            add(locks); wait(NULL); assert(shared->count == 2)"""
        for start in ["if (!fork()) execv(words[0], arguments)",
                      "posix_spawn(&(pid_t){0}, words[0], NULL, NULL, arguments, environ)"]:
            with self.subTest(start):
                self.found(self.processes(main % (0, start)), "assert")
                self.covered(self.processes(main % (1, start)))

    def test_a_race_with_a_program_that_has_none(self):
        main = """
            FILE *child = popen("mkdir made", "r");
            %s;
            if (access("made", F_OK)) assert(!mkdir("made", 0700))"""
        self.found(self.processes(main % "(void)child"), "assert")
        self.covered(self.processes(main % "pclose(child)"))
        self.assertFalse((self.folder / "made").exists())

    def test_a_program_gets_just_the_environment_that_it_is_given(self):
        self.assertEqual(self.covered(self.processes("""
            if (!fork()) execle("/usr/bin/env", "env", NULL, (char *[]){"A=b", NULL});
            wait(NULL)""")), {"A=b"})

    def test_posix_spawn_reports_its_error(self):
        path = self.program(main="""
            printf("%d", posix_spawn(&(pid_t){0}, "/missing", 0, 0, environ, 0) == ENOENT)""")
        self.assertEqual(self.covered(path), {"1"})

    def check_free(self, main, reason, *options):
        result = self.json("explore", self.program(SHARED, main=main), *options)
        self.assertEqual((result["complete"], outputs(result)), (False, {"7"}))
        self.assertGreater(result["losses"]["uncontrolled_tasks"], 0)
        self.assertIn(reason, "\n".join(result["warnings"]))

    def test_children_that_cannot_be_ordered_are_a_loss(self):
        subprocess.run(["cc", "-static", self.write("seven.c", "int main(void) { return 7; }"),
                        "-o", self.folder / "seven"], check=True)
        main = 'const pid_t child = fork(); if (!child) { %s; } %s; printf("%%d", status_of(child))'
        self.check_free(main % ('execl("./seven", "seven", NULL)', ""), "it executes seven")
        self.check_free(main % ("raise(SIGSTOP); exit(7)",
                                "waitpid(child, NULL, WUNTRACED); kill(child, SIGCONT)"),
                        "it stops a process")
        self.check_free(main % ("exit(7)", ""), "child process", "--free-children")

    def test_what_a_free_child_leaves_behind_fails_no_later_run(self):
        result = self.json("explore", self.program(after='assert(!system("mkdir made"))'),
                           "--free-children", status=INCONCLUSIVE)
        self.assertIn("may have left files behind", "".join(result["warnings"]))

    def test_a_free_daemon_is_waited_for_and_ended(self):
        result = self.json("explore", self.program(main="""
            pid_t daemon;
            if (!fork()) {
                setsid();
                if (fork()) _exit(0);
                usleep(50000);
                write(ends[1], &(pid_t){getpid()}, sizeof(daemon));
                pause();
            }
            read(ends[0], &daemon, sizeof(daemon));
            printf("%d", daemon)"""), "--free-children", "--max-runs", 3)
        self.assertEqual({is_alive(int(pid)) for pid in outputs(result)}, {False})


class SavedSchedules(CommandTest):
    def test_one_without_the_starts_of_its_threads_does_not_count_children(self):
        path = self.write("program.c", FRAME % {
            "top": "static atomic_int step;", "before": "if (!fork()) _exit(0); wait(NULL)",
            "main": "step = 1; step = 2", "other": "assert(step != 1)", "after": ""})
        [failure] = self.json("explore", path, status=FAILURE)["failures"]

        text = (self.folder / failure["schedule"]).read_text()
        parts = [part for part in text.split("\n\n") if not part.startswith("[started-by]")]
        self.assertEqual(len(parts), text.count("\n\n"))
        old = self.write("old.toml", "\n\n".join(parts).replace("thread 3", "thread 2"))
        again = self.json("replay", path, "--schedule", old, status=FAILURE)
        self.assertEqual(again["ordering"], "forced")


if __name__ == "__main__":
    unittest.main()
