#pragma once

#include "suite/judge.h"

namespace baton {

using TargetOpener = std::function<std::unique_ptr<Target>(const Entry&)>;

/// Judges each entry in turn, and passes it to `on_judged`. What goes wrong with one entry is part
/// of its judgement. After Ctrl-C the rest are inconclusive.
std::vector<Judgement> run_suite(const std::vector<Entry>& entries, const SuiteOptions& options,
                                 const TargetOpener& open, Progress& progress,
                                 const std::function<void(const Judgement&)>& on_judged);

/// A failure if there is one, then Baton's own trouble, then bad input, then inconclusive.
ExitStatus status_of(const std::vector<Judgement>& judgements);

} // namespace baton
