#include "model/trace.h"

#include "model/name.h"
#include "runtime/core/steps.h"

namespace baton {

Trace::Trace(const Run& run, const CodeMap& code) : run_(&run), code_(&code) {
    std::vector<RecordIndex> current(run.context_count, no_record);
    caller_.reserve(size());

    for (RecordIndex index = 0; index < size(); ++index) {
        const Record& record = run.records[index];
        RecordIndex& call = current[record.context];
        caller_.push_back(call);

        if (record.kind == BATON_ENTER) {
            call = index;
        } else if (record.kind == BATON_EXIT && call != no_record) {
            call = caller_[call];
        } else if (record.kind == BATON_START) {
            starts_.push_back(index);
        } else if (record.kind == BATON_QUEUED) {
            queueings_.resize(run.context_count, no_record);
            queueings_[record.value] = index;
            has_tasks_ |= record.size == BATON_TASK;
        } else if (!is_admissible(record)) {
            is_all_admissible_ = false;
        }
    }
}

RecordIndex Trace::queueing_of(ContextId context) const {
    return index_of(context) < queueings_.size() ? queueings_[index_of(context)] : no_record;
}

baton_context_kind Trace::kind_of(ContextId context) const {
    const RecordIndex queueing = queueing_of(context);
    return queueing == no_record ? BATON_THREAD
                                 : static_cast<baton_context_kind>((*this)[queueing].size);
}

std::optional<ContextId> Trace::child_of(RecordIndex point) const {
    const Record& record = (*this)[point];
    if (record.kind == BATON_SPAWN) {
        return other_context_of(record);
    }

    // The same call may first take away an earlier one.
    for (RecordIndex index = point + 1; record.kind == BATON_QUEUE && index < size(); ++index) {
        if ((*this)[index].kind == BATON_QUEUED) {
            return other_context_of((*this)[index]);
        }
        if ((*this)[index].kind != BATON_CANCELLED) {
            break;
        }
    }
    return std::nullopt;
}

bool Trace::has_on_stack(RecordIndex point, Role role, Verdicts& calls) const {
    if (code_->call_site((*this)[point].pc).has(role)) {
        return true;
    }

    std::vector<RecordIndex> undecided;
    bool inside = false;
    for (RecordIndex call = caller_[point]; call != no_record && !inside; call = caller_[call]) {
        if (const auto known = calls.find(call); known != calls.end()) {
            inside = known->second;
            break;
        }

        const Record& entry = (*this)[call];
        undecided.push_back(call);
        inside = code_->function(entry.address).is(role) || code_->call_site(entry.pc).has(role);
    }

    for (const RecordIndex inner : undecided) {
        calls[inner] = inside;
    }
    return inside;
}

bool Trace::is_housekeeping(RecordIndex point) const {
    const Record& record = (*this)[point];
    return record.kind != BATON_FREE && record.kind != BATON_REQUEST &&
           has_on_stack(point, Role::Housekeeping, housekeeping_calls_);
}

bool Trace::is_routine(RecordIndex point) const {
    return has_tasks_ && (*this)[point].kind != BATON_CALL &&
           has_on_stack(point, Role::Routine, routine_calls_);
}

bool Trace::is_inside(RecordIndex record, Role role) const {
    for (RecordIndex call = caller_[record]; call != no_record; call = caller_[call]) {
        if (code_->function((*this)[call].address).is(role)) {
            return true;
        }
    }
    return false;
}

std::vector<const Step*> Trace::stack_of(RecordIndex point) const {
    std::vector<const Step*> stack;
    for (RecordIndex index = point; index != no_record; index = caller_[index]) {
        const std::vector<Step>& steps = code_->call_site((*this)[index].pc).steps;
        for (size_t place = steps.size(); place-- > 0;) {
            stack.push_back(&steps[place]);
        }

        // A function without hooks may lie between the two.
        if (const RecordIndex call = caller_[index]; call != no_record) {
            const Step& function = code_->function((*this)[call].address);
            if (stack.empty() || stack.back()->name != function.name) {
                stack.push_back(&function);
            }
        }
    }
    return stack;
}

SiteHash Trace::site_of(RecordIndex point) const {
    const auto path_at = [&](RecordIndex index) {
        return caller_[index] == no_record ? 0 : paths_[caller_[index]];
    };

    if (paths_.empty()) {
        paths_.resize(size());
        for (RecordIndex index = 0; index < size(); ++index) {
            if (const Record& call = (*this)[index]; call.kind == BATON_ENTER) {
                paths_[index] = baton_mix(path_at(index), baton_call_site(call.pc, call.address));
            }
        }
    }

    const Record& record = (*this)[point];
    const uint64_t path = access_of(record) == BATON_MARK ? 0 : path_at(point);
    return SiteHash{baton_mix(path, baton_place(record.pc, access_of(record)))};
}

bool Trace::is_atomic(RecordIndex point) const {
    const Record& record = (*this)[point];
    return has_flag(record, BATON_ATOMIC) || is_on_deferred_work(record.kind) ||
           code_->call_site(record.pc).has(Role::Atomic);
}

std::string Trace::describe_kind(RecordIndex point) const {
    const Record& record = (*this)[point];
    const std::string word(access_word(access_of(record)));

    if (access_of(record) == BATON_LOCK) {
        return (has_flag(record, BATON_TRY) ? "try " : "") +
               std::string(has_flag(record, BATON_SHARED) ? "read " : "") + word;
    }
    if (is_atomic(point) && !is_on_deferred_work(record.kind)) {
        return "atomic " + word;
    }
    if (has_flag(record, BATON_ANNOUNCED) && code_->call_site(record.pc).has(Role::UserCopy)) {
        return "user copy " + word;
    }
    return has_flag(record, BATON_BULK) ? "bulk " + word : word;
}

std::optional<ContextId> Trace::stack_owner(RecordIndex record) const {
    std::optional<ContextId> owner;
    for (const RecordIndex index : starts_) {
        const Record& start = (*this)[index];
        if ((*this)[record].address - start.address < start.size && (!owner || index < record)) {
            owner = context_of(start);
        }
    }
    return owner;
}

RecordIndex Trace::next_point(ContextId context, RecordIndex from) const {
    for (RecordIndex index = from; index < size(); ++index) {
        if (is_point((*this)[index]) && context_of((*this)[index]) == context) {
            return index;
        }
    }
    return no_record;
}

RecordIndex Trace::previous_point(ContextId context, RecordIndex from) const {
    for (RecordIndex index = std::min(from, size()); index-- > 0;) {
        if (is_point((*this)[index]) && context_of((*this)[index]) == context) {
            return index;
        }
    }
    return no_record;
}

RecordIndex Trace::arrival_before(RecordIndex action) const {
    for (RecordIndex index = action; index-- > 0;) {
        if ((*this)[index].kind == BATON_ARRIVE &&
            (*this)[index].context == (*this)[action].context) {
            return index;
        }
    }
    return no_record;
}

RecordIndex Trace::failing_point() const {
    for (RecordIndex index = size(); run_->failure && index-- > 0;) {
        if ((*this)[index].kind != BATON_REPORT) {
            continue;
        }

        // A report's own text is printed from code that is traced too.
        RecordIndex point = previous_point(context_of((*this)[index]), index);
        while (point != no_record && is_housekeeping(point)) {
            point = previous_point(context_of((*this)[index]), point);
        }
        return point;
    }
    return no_record;
}

} // namespace baton
