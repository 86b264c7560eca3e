#pragma once

#include "fixtures/run_builder.h"

namespace baton {

constexpr uint16_t relaxed = BATON_ATOMIC | BATON_WEAK;
constexpr uint16_t acquires = relaxed | BATON_ACQUIRES;
constexpr uint16_t releases = relaxed | BATON_RELEASES;

/// Adds the records that only a program's runs have. Threads count from 1.
class ProgramRun : public RunBuilder {
public:
    explicit ProgramRun(size_t context_count = 2) : RunBuilder(context_count) {
        run().semantics = process_semantics;
    }

    void spawn(size_t thread) { add_about(BATON_SPAWN, thread); }
    void join(size_t thread) { add_about(BATON_JOINED, thread); }

    void order(uint64_t address, uint16_t flags) {
        add(BATON_ORDER, {.address = address, .size = 0, .flags = flags});
    }

    void fence(uint16_t flags) { order(0, flags); }

private:
    void add_about(baton_record_kind kind, size_t thread) {
        const RecordIndex index = add(kind, {.address = 0, .size = 0});
        run().records[index].raw().value = thread - 1;
    }
};

} // namespace baton
