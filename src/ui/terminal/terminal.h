#pragma once

#include "ui/workbench.h"

namespace baton::ui {

/// Takes over the terminal until the user quits.
void run_in_terminal(Workbench& bench);

} // namespace baton::ui
