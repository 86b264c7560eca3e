"""Generates small threaded programs, and finds their outcomes by brute force without Baton."""

import random

NO_BOUND = 40
WORDS = 2
DEADLOCK = "deadlock"

PRELUDE = """
#include <baton.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct { volatile int word[2]; long seen[3]; pthread_mutex_t mutex[2]; } memory, *shared;
#define word SHARED->word
#define seen SHARED->seen
#define mutex SHARED->mutex
static volatile int copied;
static pthread_t ids[3];
static pid_t children[3];
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static int ends[2], file;

static void handle(int signal) { word[0] = 5; }
static int get(void) { char byte = 0; read(ends[0], &byte, 1); return byte; }
static int load(void) { char byte = 0; pread(file, &byte, 1, 0); return byte; }
"""

STATEMENTS = {
    "read": "own = own * 10 + 1 + word[{0}];",
    "write": "word[{0}] = 1 + (own + {1}) % 4;",
    "lock": "pthread_mutex_lock(&mutex[{0}]);",
    "unlock": "pthread_mutex_unlock(&mutex[{0}]);",
    "wait": "pthread_cond_wait(&condition, &mutex[0]);",
    "relock": "",
    "mark": 'BATON_MARK("m{1}");',
    "signal": "pthread_cond_signal(&condition);",
    "broadcast": "pthread_cond_broadcast(&condition);",
    "post": "sem_post(&semaphore);",
    "take": "sem_wait(&semaphore);",
    "try": "own = own * 10 + (sem_trywait(&semaphore) ? 7 : 8);",
    "spawn": "pthread_create(&ids[{0}], NULL, program{2}_thread{0}, NULL);",
    "join": "pthread_join(ids[{0}], NULL);",
    "fork": "if (!(children[{0}] = fork())) {{ program{2}_thread{0}(NULL); _exit(0); }}",
    "reap": "while (waitpid(children[{0}], NULL, 0) < 0) continue;",
    "set": "copied = 1 + {1};",
    "look": "own = own * 10 + 1 + copied;",
    "send": "kill(getppid(), SIGUSR1);",
    "put": 'write(ends[1], "\\{1}", 1);',
    "get": "own = own * 10 + 1 + get();",
    "poll": "own = own * 10 + 1 + poll(&(struct pollfd){{ends[0], POLLIN}}, 1, 0);",
    "store": 'pwrite(file, "\\{1}", 1, 0);',
    "load": "own = own * 10 + 1 + load();",
    "make": 'own = own * 10 + 2 + mkdir("made", 0700);',
    "remove": 'own = own * 10 + 2 + rmdir("./made");',
    "sleep": "usleep(100 + 500 * {1});",
    "kill": "pthread_kill(ids[0], SIGUSR1);",
    "mask": "sigblock(1 << (SIGUSR1 - 1));",
    "unmask": "sigsetmask(0);",
}

CALLS = {
    "pipes": ["put", "put", "put", "get", "poll"],
    "files": ["store", "load", "make", "remove"],
    "delays": ["sleep"],
    "signals": ["kill"],
    "processes": ["put", "put", "get", "poll", "set", "look", "look"],
}


def generate(seed):
    """Three threads, each a list of (operation, object, operand). The first starts the others."""
    dice = random.Random(seed)

    def access():
        return [(dice.choice(["read", "write"]), dice.randrange(WORDS), dice.randrange(3))]

    def locked(lock, body):
        return [("lock", lock, 0), *body, ("unlock", lock, 0)]

    def statement():
        lock = dice.randrange(2)
        choices = [
            access(),
            access() + access(),
            locked(lock, access()),
            locked(lock, locked(1 - lock, access())),
            [(dice.choice(["post", "post", "take", "try"]), 0, 0)] + access(),
        ]
        if seed % 2:
            choices.append(locked(0, [("wait", 0, 0), ("relock", 0, 0), *access()]))
            choices.append(access() + [(dice.choice(["signal", "broadcast"]), 0, 0)])
        return dice.choice(choices)

    def block(least, most):
        return [step for _ in range(dice.randint(least, most)) for step in statement()]

    main = [("spawn", 1, 0), *block(0, 1), ("spawn", 2, 0), *block(0, 1)]
    main += [("join", 1, 0), *block(0, 1), ("join", 2, 0)]
    return [main, block(1, 2), block(1, 2)]


def generate_with_calls(seed, subject):
    """The same with system calls. Signals go to the first thread, whose handler writes a word."""
    dice = random.Random(seed)

    def step(names):
        return (dice.choice(names), dice.randrange(WORDS), dice.randrange(3))

    def block(least, most, calls=CALLS[subject]):
        return [step(dice.choice([["read", "write"], calls]))
                for _ in range(dice.randint(least, most))]

    body, first, second = block(1, 2), block(2, 3), block(1, 2)
    if subject == "signals":
        body, first, second = (block(most - 1, most, ["read"]) for most in (3, 2, 2))
        first.insert(dice.randrange(len(first) + 1), step(["kill"]))
        if seed % 2:
            body[1:2] = [("mask", 0, 0), body[1], ("unmask", 0, 0)]

    starts, ends = [("spawn", 1, 0), ("spawn", 2, 0)], [("join", 1, 0), ("join", 2, 0)]
    if subject == "processes":
        starts[1], ends[1] = ("fork", 2, 0), ("reap", 2, 0)
        if seed % 2 and seed % 3 != 2:
            starts[0], ends[0] = ("fork", 1, 0), ("reap", 1, 0)
        if seed % 3 == 1:
            body, second = ([("lock", 0, 0), *steps, ("unlock", 0, 0)] for steps in (body, second))
        if seed % 3 == 2:
            body, first, second = (block(1, 2, ["set", "look"]) for _ in range(3))
            second.insert(dice.randrange(len(second) + 1), step(["send"]))
    return [[*starts, *body, *ends], first, second]


def source_of(programs):
    forks = any(name == "fork" for threads in programs.values() for name, *_ in threads[0])
    text = f"#define SHARED {'shared' if forks else '(&memory)'}{PRELUDE}"
    for seed, threads in programs.items():
        for number, steps in reversed(list(enumerate(threads))):
            body = "\n".join(STATEMENTS[name].format(*rest, seed) for name, *rest in steps)
            text += f"static void *program{seed}_thread{number}(void *unused) {{\nlong own = 0;\n"
            text += f"{body}\nseen[{number}] = own;\nreturn unused;\n}}\n"

    cases = "".join(f"case {seed}: program{seed}_thread0(NULL); break;\n" for seed in programs)
    return f"""{text}
    int main(int count, char **words) {{
        pthread_mutexattr_t attributes;
        pthread_mutexattr_init(&attributes);
        pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
        shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        pthread_mutex_init(&mutex[0], &attributes);
        sem_init(&semaphore, 0, 0);
        pipe(ends);
        file = open("file", O_RDWR | O_CREAT, 0600);
        ids[0] = pthread_self();
        signal(SIGUSR1, handle);
        switch (atoi(words[1])) {{ {cases} }}
        printf("%ld %ld %ld %d %d", seen[0], seen[1], seen[2], word[0], word[1]);
    }}
    """


class Model:
    """A state is a dict of small values. A thread that blocks passes the turn on for nothing."""

    def __init__(self, threads):
        self.threads = threads
        self.visited = set()
        self.outcomes = set()

    def next_step(self, state, thread):
        place = state.get(("place", thread), 0 if thread == 0 else None)
        steps = self.threads[thread]
        if thread == 0 and state.get("signal") and not state.get("masked"):
            return ("handle", 0, 0)
        return None if place is None or place == len(steps) else steps[place]

    def can_go(self, state, thread):
        name, target, _ = self.next_step(state, thread)
        return {
            "lock": not state.get(("held", target)),
            "relock": not state.get(("held", 0)),
            "take": state.get("count", 0) > 0,
            "get": bool(state.get("pipe")),
            "join": self.next_step(state, target) is None,
            "reap": self.next_step(state, target) is None,
        }.get(name, True)

    def can_run(self, state, thread):
        if self.next_step(state, thread) is None or state.get(("waits", thread)):
            return False
        return not state.get(("blocked", thread)) or self.can_go(state, thread)

    def successors(self, state, thread):
        if not self.can_go(state, thread):
            return [{**state, ("blocked", thread): True}]

        name, target, operand = self.next_step(state, thread)
        own, count = state.get(("own", thread), 0), state.get("count", 0)
        if name == "handle":
            return [{**state, "signal": False, ("word", 0): 5, ("blocked", 0): False}]

        def sees(value):
            return {("own", thread): own * 10 + 1 + value}

        pipe, made = state.get("pipe", ()), state.get("made", False)
        copy = ("copied", thread if ("fork", thread, 0) in self.threads[0] else 0)
        waiters = [other for other in range(3) if state.get(("waits", other))]
        changes = {
            "read": [sees(state.get(("word", target), 0))],
            "write": [{("word", target): 1 + (own + operand) % 4}],
            "lock": [{("held", target): True}],
            "relock": [{("held", 0): True}],
            "unlock": [{("held", target): False}],
            "wait": [{("held", 0): False, ("waits", thread): True}],
            "signal": [{("waits", other): False} for other in waiters],
            "broadcast": [{("waits", other): False for other in waiters}],
            "post": [{"count": count + 1}],
            "take": [{"count": count - 1}],
            "try": [{"count": max(count - 1, 0), ("own", thread): own * 10 + (8 if count else 7)}],
            "spawn": [{("place", target): 0}],
            "fork": [{("place", target): 0, ("copied", target): state.get(copy, 0)}],
            "set": [{copy: 1 + operand}],
            "look": [sees(state.get(copy, 0))],
            "send": [{"signal": True}],
            "put": [{"pipe": (*pipe, operand)}],
            "get": [{**sees(sum(pipe[:1])), "pipe": pipe[1:]}],
            "poll": [sees(bool(pipe))],
            "store": [{"file": operand}],
            "load": [sees(state.get("file", 0))],
            "make": [{**sees(not made), "made": True}],
            "remove": [{**sees(made), "made": False}],
            "kill": [{"signal": True}],
            "mask": [{"masked": True}],
            "unmask": [{"masked": False}],
        }.get(name)
        moved = {("place", thread): state.get(("place", thread), 0) + 1, ("blocked", thread): False}
        return [{**state, **moved, **change} for change in changes or [{}]]

    def visit(self, state, last, preemptions):
        key = (frozenset(state.items()), *((last, preemptions) if preemptions < NO_BOUND else ()))
        if key in self.visited:
            return
        self.visited.add(key)

        runnable = [thread for thread in range(3) if self.can_run(state, thread)]
        for thread in runnable:
            cost = preemptions < NO_BOUND and last in runnable and thread != last
            for successor in self.successors(state, thread) if cost <= preemptions else []:
                self.visit(successor, thread, preemptions - cost)

        if not runnable and self.next_step(state, 0):
            self.outcomes.add(DEADLOCK)
        elif not runnable:
            keys = [("own", 0), ("own", 1), ("own", 2), ("word", 0), ("word", 1)]
            self.outcomes.add(" ".join(str(state.get(key, 0)) for key in keys))
