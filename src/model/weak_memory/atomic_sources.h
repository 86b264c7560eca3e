// What the source says about an atomic operation, where its hook does not.

#pragma once

#include "model/trace.h"

namespace baton {

/// The hooks report a __sync builtin as a seq_cst operation, but only the builtin is a full
/// barrier.
enum class UpdateSyntax : uint8_t {
    Standard,
    SyncBuiltin,
    /// It is in a macro, or the source is gone.
    Unknown,
};

UpdateSyntax syntax_of_update(const CodeMap& code, uint64_t pc);

/// For an atomic that the standard library makes for its own purposes, as in `notify_one()` or a
/// shared_ptr: the function that makes it. Null if the program has chosen its variable and order.
const Step* library_function_behind(const Trace& trace, RecordIndex operation);

} // namespace baton
