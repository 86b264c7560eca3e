"""Corners of POSIX, in which a program has to do under Baton what it does without."""

import subprocess
import unittest

from harness import CommandTest, outputs
from test_unsupported_programs import FRAME

HEADERS = """
#include <errno.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/time.h>
"""

HANDLER = """
static volatile sig_atomic_t rung;
static void ring(int number) { rung = number; }
static sigset_t only(int number) {
    sigset_t set;
    sigemptyset(&set);
    if (number)
        sigaddset(&set, number);
    return set;
}
static void soon(void) { setitimer(ITIMER_REAL, &(struct itimerval){{0}, {0, 30000}}, NULL); }
"""


class Corners(CommandTest):
    def check(self, expected, top="", before="", main="", other=""):
        top = HEADERS + top
        source = self.write("program.c", FRAME % locals())
        subprocess.run(["cc", "-w", source, "-o", self.folder / "plain"], check=True)
        self.assertEqual(subprocess.check_output([self.folder / "plain"], text=True), expected)
        self.assertEqual(outputs(self.json("explore", source, "--max-runs", 60)), {expected})

    def test_a_cancelled_writer_leaves_its_file_as_it_was(self):
        self.check("0", top="static int ends[2];", before="pipe(ends)",
                   other='pthread_cancel(pthread_self()); write(ends[1], "", 1)',
                   main="""pthread_join(thread, NULL);
                           printf("%d", fcntl(ends[1], F_GETFL) & O_NONBLOCK);
                           return 0""")

    def test_a_cancelled_waiter_takes_no_signal_with_it(self):
        self.check("", top="""
            static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
            static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
            static int jobs;
            static void unlock(void *mutex) { pthread_mutex_unlock(mutex); }
            static void *take(void *took) {
                pthread_mutex_lock(&lock);
                pthread_cleanup_push(unlock, &lock);
                while (!jobs)
                    pthread_cond_wait(&changed, &lock);
                jobs--;
                pthread_cleanup_pop(1);
                return took;
            }
            static void give(void) {
                pthread_mutex_lock(&lock);
                jobs++;
                pthread_cond_signal(&changed);
                pthread_mutex_unlock(&lock);
            }""", other="usleep(1000); take(NULL)", main="""
            pthread_t doomed;
            void *end;
            pthread_create(&doomed, NULL, take, NULL);
            usleep(5000);
            give();
            pthread_cancel(doomed);
            pthread_join(doomed, &end);
            if (end != PTHREAD_CANCELED)
                give()""")

    def test_recvmsg_waits_for_all(self):
        self.check("4 abcd", top="static int ends[2];",
                   before="socketpair(AF_UNIX, SOCK_STREAM, 0, ends)",
                   other='write(ends[1], "a", 1); write(ends[1], "bcd", 3)', main="""
            char text[5] = "";
            struct iovec parts[] = {{text, 2}, {text + 2, 2}};
            struct msghdr message = {.msg_iov = parts, .msg_iovlen = 2};
            printf("%zd %s", recvmsg(ends[0], &message, MSG_WAITALL), text)""")

    def test_sigwait_for_an_alarm_is_no_deadlock(self):
        self.check("14", top=HANDLER,
                   before="sigset_t set = only(SIGALRM); sigprocmask(SIG_BLOCK, &set, NULL)",
                   main='int number; soon(); sigwait(&set, &number); printf("%d", number)')

    def test_pause_lasts_until_the_alarm(self):
        self.check("14", top=HANDLER, before="signal(SIGALRM, ring)", main="""
            pthread_join(thread, NULL); alarm(1); pause(); printf("%d", rung); return 0""")

    def test_a_mask_lets_a_signal_end_a_wait(self):
        for call in ("ppoll(NULL, 0, NULL, &none)", "pselect(0, NULL, NULL, NULL, NULL, &none)",
                     "epoll_pwait(epoll_create1(0), &(struct epoll_event){0}, 1, -1, &none)"):
            with self.subTest(call):
                self.check("-1 1 10", top=HANDLER + "static pthread_t first;", before="""
                    sigset_t set = only(SIGUSR1), none = only(0);
                    sigprocmask(SIG_BLOCK, &set, NULL);
                    signal(SIGUSR1, ring);
                    first = pthread_self()""", other="pthread_kill(first, SIGUSR1)", main=f"""
                    int result = {call};
                    printf("%d %d %d", result, errno == EINTR, rung)""")


if __name__ == "__main__":
    unittest.main()
