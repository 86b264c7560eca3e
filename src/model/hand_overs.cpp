#include "model/hand_overs.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton {

std::string function_around(const CallTree& calls, RecordIndex record) {
    std::string function;
    for (const CallTree::NodeIndex index : calls.path_of(record)) {
        const Step& step = *calls.node(index).step;
        if (step.is(Role::Housekeeping) || (step.is(Role::Wait) && !function.empty())) {
            break;
        }
        if (!step.is(Role::Helper)) {
            function = step.name;
        }
    }
    return function;
}

RecordIndex end_of_turn(const Trace& trace, RecordIndex action) {
    // The switch's own hand-over comes straight after its action.
    for (RecordIndex index = action + 2; index < trace.size(); ++index) {
        if (trace[index].kind == BATON_HAND_OVER) {
            return index;
        }
    }
    return no_record;
}

bool is_blocking(const Record& hand_over) {
    return hand_over.size != BATON_REASON_SWITCH && hand_over.size != BATON_REASON_WAIT &&
           hand_over.size != BATON_REASON_FINISH;
}

std::string describe_obstacle(const CallTree& calls, uint64_t address) {
    const Trace& trace = calls.trace();
    if (address == BATON_GRACE_PERIOD) {
        return "an RCU grace period";
    }
    if (std::optional<std::string> variable = trace.code().symbols().variable_at(address)) {
        return *variable;
    }

    // What sets a lock up, or shares its address, is named after the object around it.
    const auto is_operation = [&](const Record& record) {
        return record.address == address && is_point(record) && record.kind > BATON_FREE;
    };
    const bool has_operations = std::ranges::any_of(trace.run().records, is_operation);

    std::string fallback;
    for (RecordIndex index = 0; index < trace.size(); ++index) {
        const Record& record = trace[index];
        if (!is_point(record) || record.address != address || has_flag(record, BATON_INSIDE_LOCK) ||
            (has_operations && !is_operation(record))) {
            continue;
        }

        std::string field = calls.field_of(index);
        if (!field.empty()) {
            return field;
        }
        if (fallback.empty()) {
            fallback = fmt::format("the {} in {}", record.kind == BATON_LOCK ? "lock" : "word",
                                   function_around(calls, index));
        }
    }
    return fallback.empty() ? fmt::format("{:#x}", address) : fallback;
}

std::string describe_hand_over(const CallTree& calls, RecordIndex hand_over) {
    const Record& record = calls.trace()[hand_over];
    const std::string function = function_around(calls, hand_over);
    const std::string where = function.empty() ? "" : " in " + function;

    switch (record.size) {
    case BATON_REASON_SWITCH:
        return "is preempted";
    case BATON_REASON_WAIT:
        return "is held back";
    case BATON_REASON_SLEEP:
        return record.address == 0 || record.address == BATON_DESCRIPTORS
                   ? "sleeps" + where
                   : "sleeps on " + describe_obstacle(calls, record.address);
    case BATON_REASON_LOCK:
        return "waits for " + describe_obstacle(calls, record.address);
    case BATON_REASON_SPIN:
        if (record.address != 0) {
            return "spins on " + describe_obstacle(calls, record.address);
        }
        return "spins" + (where.empty() ? " in the test's own code" : where);
    case BATON_REASON_YIELD:
        return "yields";
    case BATON_REASON_FINISH:
        return "finishes";
    case BATON_REASON_FAIRNESS:
        return "has had a very long turn";
    default:
        return "shows no sign of life" + where;
    }
}

} // namespace baton
