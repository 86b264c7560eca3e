"""Every system call is seen, however it is made, and calls conflict on what they name."""

import os
import subprocess
import unittest

from harness import BATON, FAILURE, CommandTest, outputs, repeats

FRAME = """
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sem.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
static pthread_t thread;
static int ends[2];
static atomic_int begun;
%(top)s
static void *other(void *unused) { begun++; %(other)s; return unused; }
int main(void) {
    pipe(ends);
    %(before)s;
    pthread_create(&thread, NULL, other, NULL);
    begun++;
    %(main)s;
    pthread_join(thread, NULL);
    %(after)s;
}
"""


class ProgramTest(CommandTest):
    def program(self, top="", before="", main="", other="", after=""):
        return self.write("program.c", FRAME % locals())

    def covered(self, path, *options):
        """Returns the outputs of a search that has to pass with nothing left out or to warn of."""
        result = self.json("explore", path, *options)
        self.assertEqual((result["complete"], result["warnings"]), (True, []))
        return outputs(result)

    def found(self, path, kind, *options):
        """Returns the failure of a search, once it has replayed."""
        [failure] = self.json("explore", path, *options, status=FAILURE)["failures"]
        self.assertEqual(failure["kind"], kind)

        count = repeats(20, 1000)
        again = self.json("replay", path, "--schedule", failure["schedule"], "--repeat", count,
                          status=FAILURE)
        self.assertEqual((again["failed_runs"], again["ordering"]), (count, "forced"))
        return failure


class BlockingCalls(ProgramTest):
    def test_a_wait_is_controlled_however_it_is_made(self):
        for wait in [
                'fgetc(fdopen(ends[0], "r"))',
                "syscall(SYS_read, ends[0], &(char){0}, 1)",
                "__poll_chk(&(struct pollfd){ends[0], POLLIN}, 1, -1, 8)",
                """struct epoll_event event = {EPOLLIN};
                   int epoll = epoll_create1(0);
                   epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event);
                   syscall(SYS_epoll_wait, epoll, &event, 1, -1)""",
                """long number = SYS_read;
                   char byte;
                   __asm__ volatile("syscall" : "+a"(number) : "D"(ends[0]), "S"(&byte), "d"(1)
                                    : "rcx", "r11", "memory")"""]:
            with self.subTest(wait):
                path = self.program(top="int __poll_chk(struct pollfd *, nfds_t, int, size_t);",
                                    main=wait + '; puts("woken")',
                                    other='puts("writing"); write(ends[1], "x", 1)')
                self.assertEqual(self.covered(path), {"writing\nwoken"})

    def test_printf_waits_for_a_stream_that_a_stopped_thread_has_locked(self):
        path = self.program(
            top="static atomic_int count;", main='count++; puts("main")',
            other='flockfile(stdout); puts("1"); count++; puts("2"); funlockfile(stdout)')
        self.assertEqual(self.covered(path), {"main\n1\n2", "1\n2\nmain"})

    def test_a_thread_can_be_cancelled_inside_stdio(self):
        path = self.program(other='fgetc(fdopen(ends[0], "r")); abort()',
                            main="pthread_cancel(thread)", after='puts("cancelled")')
        self.assertEqual(self.covered(path), {"cancelled"})

    def test_a_thread_is_told_the_usual_affinity_until_it_sets_its_own(self):
        top = """static cpu_set_t set;
                 static int count(void) {
                     sched_getaffinity(0, sizeof set, &set);
                     return CPU_COUNT(&set);
                 }"""
        path = self.program(top, other='printf("%d", count())', before="""
            printf("%d ", count());
            CPU_ZERO(&set);
            CPU_SET(sched_getcpu(), &set);
            sched_setaffinity(0, sizeof set, &set)""")
        self.assertEqual(self.covered(path), {f"{len(os.sched_getaffinity(0))} 1"})

    def test_a_call_without_a_model_is_a_loss_that_names_it(self):
        result = self.json("explore", self.program(other="semctl(-1, 0, GETVAL)"))
        self.assertEqual((result["complete"], result["losses"]["unmodelled_calls"]),
                         (False, result["runs"]))
        self.assertIn("Baton has no model of the system call semctl in other.", result["warnings"])

    def test_a_machine_without_dispatch_is_a_loss(self):
        launcher = self.write("refuse.c", """
            #include <errno.h>
            #include <linux/filter.h>
            #include <linux/seccomp.h>
            #include <stddef.h>
            #include <sys/prctl.h>
            #include <sys/syscall.h>
            #include <unistd.h>
            #define LOAD(field) \\
                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
            int main(int count, char **words) {
                struct sock_filter rules[] = {
                    LOAD(nr), BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_prctl, 0, 3),
                    LOAD(args), BPF_JUMP(BPF_JMP | BPF_JEQ, PR_SET_SYSCALL_USER_DISPATCH, 0, 1),
                    BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EINVAL),
                    BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
                prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
                prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){6, rules});
                return execv(words[1], words + 1);
            }""")
        subprocess.run(["cc", launcher, "-o", self.folder / "refuse"], check=True)
        path = self.program(main="read(ends[0], &(char){0}, 1)", other='write(ends[1], "x", 1)')

        result = subprocess.run(["./refuse", BATON, "explore", path], cwd=self.folder, check=True,
                                text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertIn("no syscall user dispatch", result.stdout)
        self.assertIn("short of", result.stdout)


class Files(ProgramTest):
    def both(self, code, top="", before="", after=""):
        return self.program(top=f"{top}\nstatic void work(void) {{ {code}; }}", before=before,
                            main="work()", other="work()", after=after)

    def test_a_check_and_then_a_mkdir(self):
        made = 'if (access("logs", F_OK)) assert(!mkdir("./logs/", 0700) %s)'
        failure = self.found(self.both(made % "", before='rmdir("logs")'), "assert")
        self.assertIn("call mkdir", failure["diagram"])
        self.covered(self.both(made % "|| errno == EEXIST", before='rmdir("logs")'))

    def test_two_paths_to_one_entry_conflict(self):
        (self.folder / "real").mkdir()
        (self.folder / "link").symlink_to("real")
        path = self.program(before='unlink("real/file")', other='creat("link/file", 0600)',
                            main='printf("%d", access("real/file", F_OK))')
        self.assertEqual(self.covered(path), {"0", "-1"})

    def test_a_listing_conflicts_with_a_new_entry(self):
        (self.folder / "spool").mkdir()
        path = self.program(before='unlink("spool/job"); DIR *spool = opendir("spool")',
                            other='mknod("spool/job", S_IFREG | 0600, 0)',
                            main='int n = 0; while (readdir(spool)) n++; printf("%d", n)')
        self.assertEqual(self.covered(path), {"2", "3"})

    def test_calls_on_different_files_are_independent(self):
        path = self.program(top="static int one, two;",
                            before='one = creat("one", 0600); two = creat("two", 0600)',
                            main='for (int n = 5; n--;) write(one, "x", 1)',
                            other='for (int n = 5; n--;) write(two, "x", 1)')
        self.assertLess(self.json("explore", path)["runs"], 5)

    def test_a_close_races_with_a_write(self):
        self.found(self.program(top="static int file;", before='file = open("/dev/null", O_WRONLY)',
                                other="close(file)", main='assert(write(file, "x", 1) == 1)'),
                   "assert")

    def test_a_second_close_takes_the_descriptor_of_another_thread(self):
        self.found(self.program(
            main='int file = open("/dev/null", O_RDONLY); close(file); close(file)',
            other='assert(write(open("/dev/null", O_WRONLY), "x", 1) == 1)'), "assert")

    def test_a_seek_and_then_a_read_share_the_offset(self):
        shared = {"top": "static int file;",
                  "before": 'file = open("data", O_RDWR | O_CREAT, 0600); write(file, "ab", 2)'}
        check = "char byte; %s; assert(byte == 'a')"
        self.found(self.both(check % "lseek(file, 0, SEEK_SET); read(file, &byte, 1)", **shared),
                   "assert")
        self.covered(self.both(check % "pread(file, &byte, 1, 0)", **shared))

    def test_a_lock_on_a_file_excludes_and_orders(self):
        self.covered(self.both('int file = open("lock", O_RDWR); flock(file, LOCK_EX); total++; '
                               "close(file)", top="static int total;",
                               before='creat("lock", 0600)', after="assert(total == 2)"))

    def test_an_unmapping_races_with_a_use(self):
        self.found(self.program(
            top="static atomic_int *page;", other="munmap(page, 4096)", main="++*page",
            before="page = mmap(0, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)"),
            "signal")


if __name__ == "__main__":
    unittest.main()
