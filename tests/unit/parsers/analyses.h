#pragma once

#include "model/run_file.h"

namespace baton {

/// Does with a run what a search does. It may hold any records that are well formed.
void search_through(const Run& run, const CodeMap& code);

/// Does with it what `baton show` and the interfaces do.
void show_in_every_way(SavedRun saved);

} // namespace baton
