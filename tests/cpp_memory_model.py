"""Small programs of atomics, and all their outcomes by the axioms of C++20.

It shares nothing with Baton's model: it guesses what each load reads and each modification order,
and then checks whole relations. A relation is a set of pairs of events.
"""

import itertools
import random
from collections import namedtuple

Operation = namedtuple("Operation", "kind order variable value expected", defaults=(None, 0, 0))
Event = namedtuple("Event", "thread index")

ORDERS = {
    "load": ["relaxed", "acquire", "seq_cst"],
    "store": ["relaxed", "release", "seq_cst"],
    "add": ["relaxed", "acquire", "release", "acq_rel", "seq_cst"],
    "swap": ["relaxed", "acquire", "release", "acq_rel", "seq_cst"],
    "fence": ["acquire", "release", "acq_rel", "seq_cst", "seq_cst"],
}
ORDER_ON_FAILURE = {"release": "relaxed", "acq_rel": "acquire"}
TYPES = ["unsigned char", "unsigned", "unsigned long", "unsigned __int128"]
VARIABLES = 3


def generate(seed):
    """Threads in a ring, each of which shares a variable with the next, as in litmus tests."""
    draw = random.Random(seed)
    values = itertools.count(1)
    strength = draw.choice([0, 0.3, 0.8])

    def operation(variable, kinds=("load", "load", "load", "store", "store", "add", "swap")):
        kind = draw.choice(kinds)
        order = "seq_cst" if draw.random() < strength else draw.choice(ORDERS[kind])
        return Operation(kind, order, variable, next(values), draw.choice([0, 0, 1, 2]))

    count = draw.choice([2, 2, 3])
    threads = [[operation(number), operation((number + 1) % count)] for number in range(count)]
    for number, thread in enumerate(threads):
        if thread[0].kind == threads[number - 1][1].kind == "load":
            thread[0] = operation(number, ["store"])

    for thread in threads:
        if draw.random() < 0.4:
            thread.insert(1, operation(None, ["fence"]))
    if draw.random() < 0.5:
        thread = draw.choice(threads)
        thread.insert(draw.randint(0, len(thread)), operation(draw.randrange(count)))
    elif count == 2:
        threads.append([operation(draw.randrange(count))])
    return threads


def statement_for(operation, result):
    kind, order, variable, value, expected = operation
    failure = "__ATOMIC_" + ORDER_ON_FAILURE.get(order, order).upper()
    order = "__ATOMIC_" + order.upper()
    return {
        "load": f"{result} = __atomic_load_n(&x[{variable}], {order});",
        "store": f"__atomic_store_n(&x[{variable}], {value} * unit, {order});",
        "add": f"{result} = __atomic_fetch_add(&x[{variable}], {value} * unit, {order});",
        "swap": f"{result} = {expected} * unit;\n"
                f"__atomic_compare_exchange_n(&x[{variable}], &{result}, {value} * unit, 0,"
                f" {order}, {failure});",
        "fence": f"__atomic_thread_fence({order});",
    }[kind]


def source_of(programs):
    """One C++ program, whose argument says which of these to run. It prints what they read."""
    lines = ["#include <pthread.h>", "#include <stdio.h>", "#include <stdlib.h>"]
    for seed, threads in programs.items():
        # The widest has its value in both halves.
        lines += [f"namespace p{seed} {{", f"typedef {TYPES[seed % len(TYPES)]} word;",
                  "const word unit = (word)((unsigned __int128)1 << 64 | 1);",
                  f"word x[{VARIABLES}], r[4][4];"]
        for number, thread in enumerate(threads):
            lines += [f"void *t{number}(void *) {{",
                      *(statement_for(operation, f"r[{number}][{index}]")
                        for index, operation in enumerate(thread)), "return 0; }"]

        numbers = range(len(threads))
        shown = [f"r[{event.thread}][{event.index}]" for event in readers_in(threads)]
        shown += [f"x[{variable}]" for variable in range(VARIABLES)]
        lines += ["void run() { pthread_t t[4];",
                  *(f"pthread_create(&t[{number}], 0, t{number}, 0);" for number in numbers),
                  *(f"pthread_join(t[{number}], 0);" for number in numbers),
                  *(f'printf("%d ", {one} % unit ? -1 : (int)({one} / unit));' for one in shown),
                  "} }"]

    lines += ["int main(int, char **arguments) { switch (atoi(arguments[1])) {",
              *(f"case {seed}: p{seed}::run(); break;" for seed in programs), "} }"]
    return "\n".join(lines) + "\n"


def readers_in(threads):
    return [Event(number, index) for number, thread in enumerate(threads)
            for index, operation in enumerate(thread) if operation.kind in ("load", "add", "swap")]


def compose(first, *others):
    for other in others:
        first = {(a, d) for a, b in first for c, d in other if b == c}
    return first


def closure(relation):
    while not (longer := compose(relation, relation)) <= relation:
        relation = relation | longer
    return relation


def is_acyclic(relation):
    return all(one != other for one, other in closure(relation))


def identity(events):
    return {(event, event) for event in events}


def in_order(events):
    return set(itertools.combinations(events, 2))


class Execution:
    """`source` has the store that each reader reads, or None for the initial 0."""

    def __init__(self, operations, source, orders):
        self.operations, self.source, self.orders = operations, source, orders
        self.stores = {store for order in orders for store in order}
        self.sequenced = {(one, other) for one, other in in_order(operations)
                          if one.thread == other.thread}
        self.reads_from = {(store, reader) for reader, store in source.items() if store}

    def value_of(self, store):
        if store is None:
            return 0
        own = self.operations[store]
        return own.value + (self.value_of(self.source[store]) if own.kind == "add" else 0)

    def outcome(self):
        stores = [*self.source.values(), *(order[-1] if order else None for order in self.orders)]
        return " ".join(str(self.value_of(store)) for store in stores)

    def swaps_are_right(self):
        return all((self.value_of(self.source[event]) == own.expected) == (event in self.stores)
                   for event, own in self.operations.items() if own.kind == "swap")

    def with_order(self, *names):
        def order_of(event, own):
            has_failed = own.kind == "swap" and event not in self.stores
            return ORDER_ON_FAILURE.get(own.order, own.order) if has_failed else own.order

        return identity(event for event, own in self.operations.items()
                        if order_of(event, own) in names)

    def coherence(self):
        modified = {pair for order in self.orders for pair in in_order(order)}
        read_before = {(reader, store) for reader, source in self.source.items()
                       for store in self.orders[self.operations[reader].variable]
                       if store != reader and (source is None or (source, store) in modified)}
        return closure(self.reads_from | modified | read_before)

    def is_allowed(self, by_rc11):
        """RC11, which repairs C11, forbids a little more than C++20 does. A thread's own stores
        continue its release sequence, and a fence precedes all that it happens before."""
        everything = identity(self.operations)
        fences = identity(event for event, own in self.operations.items() if own.kind == "fence")
        own_stores = {pair for order in self.orders for pair in in_order(order)} & self.sequenced
        release_sequences = compose(
            everything | own_stores if by_rc11 else everything,
            everything | closure(compose(self.reads_from, identity(self.stores))))
        synchronises = compose(
            self.with_order("release", "acq_rel", "seq_cst"),
            everything | compose(fences, self.sequenced), release_sequences, self.reads_from,
            everything | compose(self.sequenced, fences),
            self.with_order("acquire", "acq_rel", "seq_cst"))
        happens_before = closure(self.sequenced | synchronises)

        coherence = self.coherence()
        if any(one == other or (other, one) in happens_before for one, other in coherence):
            return False

        seq_cst = self.with_order("seq_cst")
        strongly = closure(self.sequenced | compose(seq_cst, synchronises, seq_cst) |
                           compose(self.sequenced, happens_before, self.sequenced))
        total = compose(seq_cst, strongly, seq_cst) | compose(
            seq_cst | compose(seq_cst & fences, happens_before), coherence,
            seq_cst | compose(happens_before, seq_cst & fences))
        if by_rc11:
            total |= compose(seq_cst & fences, happens_before, seq_cst)
        return is_acyclic(total)


def executions_of(threads):
    """All in which no value comes from its own thread's future, as it does in load buffering."""
    operations = {Event(number, index): operation for number, thread in enumerate(threads)
                  for index, operation in enumerate(thread)}

    def orders_of(variable):
        own = {event: one.kind for event, one in operations.items() if one.variable == variable}
        certain = [event for event, kind in own.items() if kind in ("store", "add")]
        swaps = [event for event, kind in own.items() if kind == "swap"]
        for count in range(len(swaps) + 1):
            for successes in itertools.combinations(swaps, count):
                yield from itertools.permutations([*certain, *successes])

    def sources_of(reader, orders):
        order = [None, *orders[operations[reader].variable]]
        return [order[order.index(reader) - 1]] if reader in order else order

    readers = readers_in(threads)
    for orders in itertools.product(*map(orders_of, range(VARIABLES))):
        for sources in itertools.product(*(sources_of(reader, orders) for reader in readers)):
            execution = Execution(operations, dict(zip(readers, sources)), orders)
            if execution.swaps_are_right() and is_acyclic(execution.sequenced |
                                                          execution.reads_from):
                yield execution


def outcomes_of(threads):
    """The outcomes by each of "c++", "rc11" and "sequential"."""
    outcomes = {"c++": set(), "rc11": set(), "sequential": set()}
    for execution in executions_of(threads):
        for model in ("c++", "rc11"):
            if execution.is_allowed(by_rc11=model == "rc11"):
                outcomes[model].add(execution.outcome())
        if is_acyclic(execution.sequenced | execution.coherence()):
            outcomes["sequential"].add(execution.outcome())
    return outcomes
