#include "replay/written_names.h"

#include "schedule/short_forms.h"

#include <fmt/core.h>
#include <stdexcept>

namespace baton {
namespace {

/// A short form that gives a count of 1 may be a whole name.
RecordIndex find_whole(const CallTree& calls, const std::string& text) {
    try {
        return calls.find(parse_name(text));
    } catch (const std::invalid_argument&) {
        return no_record;
    }
}

} // namespace

std::string explain_absence(const CallTree& calls, const Name& name, const Clues& clues) {
    const bool is_short = !name.short_form.empty();
    const std::vector<RecordIndex> nearest =
        is_short ? nearest_to(calls, parse_short_form(name.short_form))
                 : nearest_to(calls, name, clues);

    std::string text = fmt::format("there is no \"{}\"", to_string(name));
    if (!is_short) {
        text += calls.find(name) == no_record
                    ? ": " + calls.explain_absence(name)
                    : fmt::format(" in the statement `{}`", clues.statement);
    }
    return nearest.empty() ? text : text + "; nearest: " + list_points(calls, nearest);
}

std::vector<RecordIndex> match_as_written(const CallTree& calls, const Name& name,
                                          const Clues& clues, std::optional<ContextId> not_in) {
    if (!name.short_form.empty()) {
        if (const RecordIndex point = find_whole(calls, name.short_form); point != no_record) {
            return {point};
        }
        return match_short_form(calls, parse_short_form(name.short_form), not_in);
    }

    if (clues != Clues()) {
        return {};
    }
    if (const RecordIndex point = calls.find(name); point != no_record) {
        return {point};
    }

    ShortForm form = {.context = name.context,
                      .path = name.path,
                      .access = name.access,
                      .field = name.field,
                      .occurrence = name.occurrence == 1 ? 0 : name.occurrence};
    for (Call& call : form.path) {
        call.count = call.count == 1 ? 0 : call.count;
    }
    return match_short_form(calls, form, {});
}

bool abbreviates(const Name& written, const Name& found) {
    const bool starts_alike = !written.path.empty() && !found.path.empty() &&
                              written.path.front().function == found.path.front().function;
    return !starts_alike || written.field != found.field;
}

std::string explain_match(const Name& wanted, const Clues& clues, const Name& found,
                          const Clues& found_clues) {
    if (wanted == found) {
        return fmt::format("\"{}\" was in `{}` and is now in `{}`", to_string(wanted),
                           clues.statement, found_clues.statement);
    }
    return fmt::format(R"("{}" was taken to be "{}"{})", to_string(wanted), to_string(found),
                       found_clues.location.empty() ? "" : " at " + found_clues.location);
}

} // namespace baton
