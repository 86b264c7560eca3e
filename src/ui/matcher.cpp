#include "ui/matcher.h"

#include "ui/lines.h"

#include <algorithm>
#include <cctype>

namespace baton::ui {

Matcher::Matcher(const RunView& view, std::string_view text)
    : view_(view), text_(text),
      minds_case_(std::ranges::any_of(text, [](unsigned char one) { return std::isupper(one); })) {}

bool Matcher::is_in(const Row& row) const {
    const bool is_place = text_.find_first_of(".:/") != std::string::npos;
    const std::string words =
        words_of(view_, row) + "\n" + (is_place ? location_of(view_, row) : "");
    const auto is_same = [&](unsigned char one, unsigned char wanted) {
        return (minds_case_ ? one : std::tolower(one)) == wanted;
    };
    return !std::ranges::search(words, text_, is_same).empty();
}

bool Matcher::matches(const Row& row) {
    if (row.kind > RowKind::HandOver) {
        return is_in(row);
    }

    const Record& record = view_.trace()[row.record];
    std::tuple<const void*, uint64_t, uint64_t> key = {
        view_.calls().place_of(row.record), record.pc(), static_cast<uint64_t>(record.kind())};
    if (row.kind == RowKind::Call) {
        const CallTree::Node& call = view_.calls().node(row.call);
        key = {call.step, reinterpret_cast<uintptr_t>(call.call_site), 0};
    } else if (row.kind == RowKind::HandOver || record.is(RecordKind::Spawn, RecordKind::Mark)) {
        return is_in(row);
    }

    const auto [entry, is_new] = verdicts_.try_emplace(key);
    if (is_new) {
        entry->second = is_in(row);
    }
    return entry->second;
}

} // namespace baton::ui
