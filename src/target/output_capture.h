#pragma once

#include "target/output_pattern.h"

#include <cstdint>
#include <optional>

namespace baton {

struct CapturedOutput {
    /// All of the output, or for a long one its start, a line that stands for the middle, and its
    /// end. That line has a checksum, so two texts are equal just if the whole outputs were.
    std::string text;
    uint64_t dropped_bytes = 0;
    /// For the first line that matches the pattern, whether that was kept or not.
    std::optional<Failure> match;
};

/// Takes in a run's output as it comes, in bounded memory. The result does not depend on the sizes
/// of the pieces in which it came.
class OutputCapture {
public:
    /// The pattern may be null, and has to outlive this.
    explicit OutputCapture(const OutputPattern* pattern = nullptr) : pattern_(pattern) {}

    void append(std::string_view bytes);
    CapturedOutput finish() &&;

private:
    void match_lines(std::string_view bytes);
    void match_line(bool has_end);

    const OutputPattern* pattern_;
    CapturedOutput output_;
    uint64_t dropped_checksum_ = 0;
    /// The line that has not ended yet, or the last part of it if it is very long.
    std::string line_;
    bool has_line_start_ = true;
};

} // namespace baton
