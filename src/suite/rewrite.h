#pragma once

#include "schedule/schedule.h"

namespace baton {

/// The text of a schedule file, changed to say `updated`. Comments, spacing and values that still
/// hold stay as they were written, and what no longer applies becomes a comment. `folder` is the
/// one that its paths start from.
std::string rewrite_schedule(std::string_view text, Schedule updated, const fs::path& folder);

} // namespace baton
