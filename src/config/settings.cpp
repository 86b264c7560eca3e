#include "config/settings.h"

#include "support/text.h"

#include <cmath>
#include <limits>

namespace baton {
namespace {

/// The length of the longest part of `text` that is a file's path, and that the end of the text or
/// a separator follows.
std::optional<size_t> length_of_path(std::string_view text, char separator,
                                     const PathExists& exists) {
    for (size_t end = text.size(); exists && end != 0 && end != std::string_view::npos;
         end = text.rfind(separator, end - 1)) {
        if (exists(std::string(text.substr(0, end)))) {
            return end;
        }
    }
    return std::nullopt;
}

} // namespace

Names<Executor> executor_names() {
    return {{"spin", Executor::Spin}, {"sched-ext", Executor::SchedExt}};
}

double max_delay_of(const Settings& settings, double usual) {
    return settings.eager_time_outs.value_or(false) ? std::numeric_limits<double>::infinity()
                                                    : settings.max_delay.value_or(usual);
}

uint64_t delay_in_ns(double seconds) {
    constexpr double longest = 1e9;
    return seconds > longest ? UINT64_MAX : static_cast<uint64_t>(std::llround(seconds * 1e9));
}

bool is_path(std::string_view word) {
    return contains(word, "/") || word == "." || word == "..";
}

fs::path real_path(const fs::path& path) {
    const fs::path absolute = fs::absolute(path.empty() ? "." : path);
    std::error_code problem;
    fs::path real = fs::weakly_canonical(absolute, problem);
    if (problem) {
        real = absolute.lexically_normal();
    }
    return real.has_filename() ? real : real.parent_path();
}

Module parse_module(std::string_view text, const PathExists& exists) {
    const size_t equals = text.find('=', text.find(' '));
    if (equals == std::string_view::npos) {
        return {.source = std::string(trim(text))};
    }

    const size_t end = length_of_path(text, ' ', exists).value_or(text.rfind(' ', equals));
    return {std::string(trim(text.substr(0, end))), std::string(trim(text.substr(end)))};
}

std::string to_string(const Module& module) {
    return module.parameters.empty() ? module.source : module.source + " " + module.parameters;
}

Copy parse_copy(std::string_view text, const PathExists& exists) {
    const size_t end = length_of_path(text, ':', exists).value_or(text.rfind(':'));
    if (end >= text.size()) {
        return {.source = std::string(text)};
    }
    return {std::string(text.substr(0, end)), std::string(text.substr(end + 1))};
}

std::string to_string(const Copy& copy) {
    const bool needs_colon = !copy.place.empty() || contains(copy.source, ":");
    return needs_colon ? copy.source + ":" + copy.place : copy.source;
}

} // namespace baton
