#pragma once

#include "config/settings.h"
#include "model/run.h"

namespace baton {

/// Says in the title of a program's failure if it took an eager time-out or a spurious wake-up. A
/// failure that real hardware makes only rarely must not be mistaken for an everyday one. The
/// report says which threads had to be late, and by how much.
void label_failure(Run& run, const Settings& settings);

} // namespace baton
