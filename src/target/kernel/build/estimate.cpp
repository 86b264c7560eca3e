#include "target/kernel/build/estimate.h"

#include "support/text.h"

#include <algorithm>
#include <cmath>
#include <fmt/core.h>

namespace baton {
namespace {

/// The default kernel has 630 options built in, and its build compiles 1,024 files.
constexpr double files_per_option = 1.6;

/// Seconds for one job to compile one file, and for how many files that first guess counts.
constexpr double usual_compile_seconds = 1.5;
constexpr double first_guess_weight = 20;

/// Linking, with BTF and kallsyms, takes as long as one job takes for this many files.
constexpr double link_weight = 20;

/// More unexpected files than this mean that a common header or the flags have changed. The
/// estimate then assumes that everything is compiled.
constexpr size_t tolerated_surprises = 60;

std::string describe_duration(double seconds) {
    if (seconds >= 90) {
        return fmt::format("{:.0f} min", seconds / 60);
    }
    return fmt::format("{:.0f} s", std::max(std::ceil(seconds / 5), 1.0) * 5);
}

} // namespace

size_t guess_file_count(const ConfigValues& config) {
    const auto built_in = std::ranges::count(config, "y", &ConfigValues::value_type::second);
    return static_cast<size_t>(static_cast<double>(built_in) * files_per_option);
}

size_t count_objects(const fs::path& folder) {
    return static_cast<size_t>(std::ranges::count_if(
        fs::recursive_directory_iterator(folder),
        [](const fs::directory_entry& entry) { return entry.path().extension() == ".o"; }));
}

BuildEstimate::BuildEstimate(size_t all_files, size_t existing_objects, unsigned jobs)
    : all_(std::max(all_files, existing_objects)), expected_(all_ - existing_objects), jobs_(jobs) {
}

void BuildEstimate::observe(std::string_view line, double now) {
    if (line.starts_with("  LD ") && line.ends_with(" vmlinux.o")) {
        link_start_ = now;
    }

    // Absolute paths are those of the tools that the build makes for itself.
    const bool compiles = line.starts_with("  CC ") || line.starts_with("  AS ");
    if (!compiles || !line.ends_with(".o") || contains(line, " /") || link_start_) {
        return;
    }

    if (++compiled_ == 1) {
        first_compile_ = now;
    }
    if (compiled_ > expected_ + tolerated_surprises && expected_ < all_) {
        expected_ = all_;
        percent_ = 0;
    }
}

std::string BuildEstimate::status(double now) {
    const double compiling = compiled_ == 0 ? 0 : link_start_.value_or(now) - first_compile_;
    const double file_seconds = (usual_compile_seconds * first_guess_weight + compiling * jobs_) /
                                (first_guess_weight + static_cast<double>(compiled_));

    const size_t total = link_start_ ? compiled_ : std::max(expected_, compiled_);
    const double linked = now - link_start_.value_or(now);
    const double left = static_cast<double>(total - compiled_) * file_seconds / jobs_ +
                        std::max(link_weight * file_seconds - linked, 1.0);
    percent_ = std::max(percent_, static_cast<int>(100 * now / (now + left)));

    const std::string step =
        link_start_ ? "linking" : fmt::format("{} of {}", compiled_, counted(total, "file"));
    return fmt::format("{}%, about {} left ({})", percent_, describe_duration(left), step);
}

} // namespace baton
