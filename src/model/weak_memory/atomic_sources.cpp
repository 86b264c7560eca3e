#include "model/weak_memory/atomic_sources.h"

#include "support/text.h"

#include <algorithm>
#include <regex>

namespace baton {
namespace {

/// Whether it is one of the functions of <atomic> that only pass an operation on to the compiler.
bool is_atomic_wrapper(const Step& step) {
    const std::string_view file = step.frame == nullptr ? std::string_view() : step.frame->file;
    return (file.ends_with("/atomic") || file.ends_with("/atomic_base.h") ||
            contains(file, "/__atomic/")) &&
           !contains(step.name, "wait") && !contains(step.name, "notify");
}

} // namespace

UpdateSyntax syntax_of_update(const CodeMap& code, uint64_t pc) {
    static const std::regex standard_call(
        R"(\b(__atomic_|__c11_atomic_|atomic_(fetch_|exchange|compare_exchange_|flag_test)))");
    static const std::regex other_call(R"(\b(?!(if|while|for|return|assert)\b)[A-Za-z_]\w* ?\()");

    const Step& step = code.call_site(pc).steps.back();
    if (step.is(Role::Library)) {
        return UpdateSyntax::Standard;
    }

    const std::string statement =
        step.frame == nullptr ? "" : code.symbols().statement_at(*step.frame);
    if (contains(statement, "__sync_")) {
        return UpdateSyntax::SyncBuiltin;
    }

    // With no call at all, it is an operator on an _Atomic.
    const bool is_standard = std::regex_search(statement, standard_call) ||
                             (!statement.empty() && !std::regex_search(statement, other_call));
    return is_standard ? UpdateSyntax::Standard : UpdateSyntax::Unknown;
}

const Step* library_function_behind(const Trace& trace, RecordIndex operation) {
    for (const Step* step : trace.stack_of(operation)) {
        if (!step->is(Role::Library) || !is_atomic_wrapper(*step)) {
            return step->is(Role::Library) ? step : nullptr;
        }
    }
    return nullptr;
}

} // namespace baton
