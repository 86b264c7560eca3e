#pragma once

#include "fuzz/calls/meetings.h"
#include "fuzz/calls/program.h"
#include "fuzz/dice.h"

namespace baton::fuzz {

/// For each call, whether a chain of shared resources and names leads to it from this one.
std::vector<bool> relatives_of(const Program& program, size_t call);

/// Whether the calls that made what it uses have succeeded, and so are placed in the set-up.
bool has_its_resources(const Program& program, size_t call);

/// Makes a race of two calls. In `program`, those that succeeded have the place BATON_IN_SETUP.
Program arrange(const Program& program, const Meeting& meeting, Dice& dice);

/// Whether neither thread uses what the other has yet to make.
bool is_runnable(const Program& race);

} // namespace baton::fuzz
