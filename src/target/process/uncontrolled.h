#pragma once

#include "model/code_map.h"
#include "target/process/mailbox.h"

namespace baton {

/// Names what the run that has just ended did that Baton does not control.
void note_uncontrolled(const ProgramMailbox& mailbox, const CodeMap& code, Run& run);

/// Whether that run could have waited for something that takes real time.
bool depends_on_real_time(const ProgramMailbox& mailbox);

} // namespace baton
