#pragma once

#include "model/call_tree.h"
#include "model/communication.h"

namespace baton {

/// One record of a run, as `baton trace` shows it: a point, an allocation or a hand-over.
struct ListedRecord {
    RecordIndex id = 0;
    std::string context;
    /// As Trace::describe_kind() has it, or "allocate" or "hand-over".
    std::string kind;
    /// For a hand-over, what the context did. Otherwise what is accessed, with its kind.
    std::string description;
    std::string location;

    /// For a point.
    std::string name;
    uint64_t address = 0;
    uint32_t size = 0;
    std::optional<uint64_t> value;
    /// "global", "stack" or "other".
    std::string storage;
    /// The global's name.
    std::string variable;
    std::vector<std::string> locks_held;
    bool housekeeping = false;
    bool admissible = true;

    /// For a communication point: "unprotected", "atomic", "common lock" or "synchronisation".
    std::string protection;
    std::string common_lock;
    std::vector<std::string> partners;

    /// For a hand-over: its reason as one word, and who took the baton, if anyone.
    std::string reason;
    std::string to;
};

struct ListOptions {
    Housekeeping housekeeping = Housekeeping::Hide;
    /// Also the allocations, and the points that communicate with none.
    bool everything = false;
};

std::vector<ListedRecord> list_records(const CallTree& calls, const ListOptions& options);

std::string_view to_string(Protection protection);

/// "switch", "sleep", "time_out" and so on.
std::string_view reason_word(Reason reason);

} // namespace baton
