#pragma once

#include "replay/resolver.h"
#include "target/target.h"

namespace baton {

/// For a switch whose context had to wait in `attempt`. The baton then goes back to a stopped
/// context, though the wait may be for a third one that could run, such as a kernel thread. This
/// runs the plan again with the stopped contexts held back until the switch's turn is over. If the
/// turn does end, the holds are added to the resolution and that run is returned.
std::optional<Run> hold_behind_switch(Target& target, Resolution& resolution, size_t index,
                                      const Trace& attempt);

} // namespace baton
