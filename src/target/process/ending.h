#pragma once

#include "model/code_map.h"
#include "target/process/server.h"

namespace baton {

/// Fills in how a run ended: its failure, or that it was skipped or control was lost. `ending` is
/// what the runtime left, or null.
void explain_ending(Run& run, const Execution& execution, const baton_ending* ending,
                    const CodeMap& code, double time_out);

} // namespace baton
