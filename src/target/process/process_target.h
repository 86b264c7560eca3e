#pragma once

#include "config/run_options.h"
#include "target/process/build/program.h"
#include "target/target.h"

#include <memory>

namespace baton {

/// Runs a program as a local process.
std::unique_ptr<Target> make_process_target(Program program, RunOptions options);

} // namespace baton
