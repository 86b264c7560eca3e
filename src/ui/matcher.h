#pragma once

#include "ui/rows.h"

#include <map>

namespace baton::ui {

/// Whether a row has a text in its words or, if that looks like a file's name, its location. Case
/// counts only if the text has a capital. Rows of one place in the code are put into words only
/// once.
class Matcher {
public:
    Matcher(const RunView& view, std::string_view text);

    bool matches(const Row& row);

private:
    bool is_in(const Row& row) const;

    const RunView& view_;
    std::string text_;
    bool minds_case_;
    std::map<std::tuple<const void*, uint64_t, uint64_t>, bool> verdicts_;
};

} // namespace baton::ui
