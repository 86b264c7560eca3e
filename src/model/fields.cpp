// The part of CallTree that says what a point accesses.

#include "model/call_tree.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/core.h>
#include <unordered_set>

namespace baton {
namespace {

/// A call that starts, joins or ends a thread, or sleeps, has no variable to be named after.
bool lacks_object(const Record& record) {
    return record.access() >= RecordKind::Wait &&
           (record.address() == 0 || record.address() == pseudo_address::grace_period ||
            record.address() == pseudo_address::system_calls);
}

bool is_same_place(const SourceFrame* first, const SourceFrame* second) {
    return first != nullptr && second != nullptr && first->line == second->line &&
           first->column == second->column && first->file == second->file;
}

} // namespace

std::string CallTree::field_of(RecordIndex point) const {
    const SourceFrame* place = place_of(point);
    const Record& record = (*trace_)[point];
    if (record.access() == RecordKind::Mark ||
        (record.access() == RecordKind::Call && trace_->semantics().traces_test_code)) {
        return normalised_field(mark_name(trace_->run(), point));
    }
    if (record.access() == RecordKind::Request && record.is_of_pages()) {
        return std::string(pages_field);
    }
    if (place == nullptr || lacks_object(record)) {
        return "";
    }

    if (const RecordIndex lock = namesake_of(point); lock != point) {
        return field_of(lock);
    }

    const Symbols& symbols = trace_->code().symbols();
    const bool in_helper = place != trace_->code().call_site(record.pc()).steps.back().frame;
    const bool is_plain = !in_helper && !record.is_flagged_atomic();

    std::string field;
    if (in_helper) {
        field = symbols.operand_at(*place);
    } else if (is_plain && record.access() == RecordKind::Write) {
        field = symbols.assigned_at(*place);
    } else if (is_plain && record.access() == RecordKind::Read) {
        field = symbols.copied_at(*place);
    }

    field = normalised_field(field.empty() ? symbols.expression_at(*place) : field);
    return contains(field, ";") ? one_of_locks(field, point) : field;
}

/// A guard's end and a wait on a condition do not spell out their lock: the call that took it did.
RecordIndex CallTree::namesake_of(RecordIndex point) const {
    const Record& record = (*trace_)[point];
    const auto is_in_wait = [&](RecordIndex index) {
        const SourceFrame* place = place_of(index);
        while (index != no_record && is_same_place(place_of(index), place)) {
            if ((*trace_)[index].is(RecordKind::Wait)) {
                return true;
            }
            index = trace_->previous_point(record.context(), index);
        }
        return false;
    };

    const RecordKind access = record.access();
    if (!trace_->semantics().traces_test_code ||
        (access != RecordKind::Lock && access != RecordKind::Unlock)) {
        return point;
    }
    const bool in_library = trace_->code().call_site(record.pc()).steps.back().is(Role::Library);
    if (!(access == RecordKind::Unlock && in_library) && !is_in_wait(point)) {
        return point;
    }

    for (RecordIndex index = point; index-- > 0;) {
        const Record& earlier = (*trace_)[index];
        if (earlier.is(RecordKind::Lock) && earlier.address() == record.address() &&
            earlier.context() == record.context() && !is_in_wait(index)) {
            return index;
        }
    }
    return point;
}

/// A call that takes several locks first tries them in the order of its arguments.
std::string CallTree::one_of_locks(const std::string& locks, RecordIndex point) const {
    const std::vector<std::string_view> names = split(locks, ';');
    std::unordered_set<uint64_t> addresses;

    for (const RecordIndex other : points_in(node_of(point))) {
        const Record& record = (*trace_)[other];
        if (other >= point || !record.is(RecordKind::Lock) ||
            !is_same_place(place_of(other), place_of(point))) {
            continue;
        }
        if (record.address() == (*trace_)[point].address()) {
            break;
        }
        addresses.insert(record.address());
    }
    return std::string(names[addresses.size() % names.size()]);
}

bool CallTree::is_on_own_stack(RecordIndex point) const {
    const Record& record = (*trace_)[point];
    return record.access() <= RecordKind::Write && !record.is_flagged_atomic() &&
           trace_->stack_owner(point) == record.context();
}

std::string CallTree::field_in_name(RecordIndex point) const {
    std::string field = field_of(point);
    if (!is_on_own_stack(point)) {
        return field;
    }

    const auto [entry, is_new] = fields_elsewhere_.try_emplace(node_of(point));
    if (is_new) {
        for (const RecordIndex other : points_in(node_of(point))) {
            if (!is_on_own_stack(other)) {
                entry->second.insert(field_of(other));
            }
        }
    }

    if (!entry->second.contains(field)) {
        return field;
    }
    return std::string(trim(fmt::format("{} {}", field, stack_mark)));
}

} // namespace baton
