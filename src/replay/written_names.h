#pragma once

// Finds a name in a run as its schedule has written it, and explains a miss or an inexact match.

#include "schedule/matching.h"

namespace baton {

/// A name that was written by hand has no clues, and may be meant as a short form.
std::vector<RecordIndex> match_as_written(const CallTree& calls, const Name& name,
                                          const Clues& clues, std::optional<ContextId> not_in);

/// Whether a name was written short, as opposed to one that was whole in another build.
bool abbreviates(const Name& written, const Name& found);

std::string explain_absence(const CallTree& calls, const Name& name, const Clues& clues);
std::string explain_match(const Name& wanted, const Clues& clues, const Name& found,
                          const Clues& found_clues);

} // namespace baton
