#include "target/output_capture.h"

#include "support/digest.h"
#include "support/text.h"

#include <fmt/core.h>

namespace baton {
namespace {

/// The end is kept too, as that is where a failure says what it is.
constexpr size_t most_kept = 1 << 20;
constexpr size_t kept_start = most_kept / 2;
constexpr size_t dropped_at_once = most_kept / 4;

/// A longer line is searched in windows of this size, each of which overlaps half of the last.
constexpr size_t longest_line = 1 << 20;

} // namespace

void OutputCapture::append(std::string_view bytes) {
    match_lines(bytes);

    std::string& text = output_.text;
    text += bytes;
    while (text.size() > most_kept) {
        const std::string_view dropped = std::string_view(text).substr(kept_start, dropped_at_once);
        dropped_checksum_ = short_digest(dropped, dropped_checksum_);
        output_.dropped_bytes += dropped.size();
        text.erase(kept_start, dropped_at_once);
    }
}

CapturedOutput OutputCapture::finish() && {
    if (!line_.empty() && !output_.match) {
        match_line(true);
    }
    if (output_.dropped_bytes > 0) {
        output_.text.insert(kept_start,
                            fmt::format("\n[{} left out, with the checksum {:016x}]\n",
                                        counted(output_.dropped_bytes, "byte"), dropped_checksum_));
    }
    return std::move(output_);
}

void OutputCapture::match_lines(std::string_view bytes) {
    while (pattern_ != nullptr && !output_.match && !bytes.empty()) {
        const size_t length =
            std::min({bytes.find('\n'), bytes.size(), longest_line - line_.size()});
        line_ += bytes.substr(0, length);
        bytes.remove_prefix(length);

        if (bytes.starts_with('\n')) {
            bytes.remove_prefix(1);
            match_line(true);
        } else if (!bytes.empty()) {
            match_line(false);
        }
    }
}

void OutputCapture::match_line(bool has_end) {
    if (has_end && line_.ends_with('\r')) {
        line_.pop_back();
    }
    if (pattern_->matches(line_, has_line_start_, has_end)) {
        output_.match = pattern_->failure_for(line_);
    }

    line_.erase(0, has_end ? line_.size() : longest_line / 2);
    has_line_start_ = has_end;
}

} // namespace baton
