#pragma once

// The progress line of a kernel build. Kbuild does not say how much is left to do, so the number of
// files is guessed from the config, and the pace is taken from the files compiled so far. Nothing
// here decides what is built: a wrong guess only makes the line wrong.

#include "support/files.h"
#include "target/kernel/build/config.h"

#include <optional>
#include <string>
#include <string_view>

namespace baton {

/// Roughly how many files a full build compiles.
size_t guess_file_count(const ConfigValues& config);

/// How many object files earlier builds have left under `folder`.
size_t count_objects(const fs::path& folder);

/// Follows make's output. Times are seconds since make started.
class BuildEstimate {
public:
    /// At first, only the files that have no object yet are expected to be compiled.
    BuildEstimate(size_t all_files, size_t existing_objects, unsigned jobs);

    void observe(std::string_view line, double now);

    size_t compiled_files() const { return compiled_; }

    /// "42%, about 8 min left (510 of 1,200 files)". The percentage falls only if the work grows.
    std::string status(double now);

private:
    size_t all_;
    size_t expected_;
    unsigned jobs_;
    size_t compiled_ = 0;
    double first_compile_ = 0;
    std::optional<double> link_start_;
    int percent_ = 0;
};

} // namespace baton
