#include "target/kernel/uninstrumented.h"

#include "model/trace.h"
#include "support/text.h"

#include <fmt/core.h>
#include <set>

namespace baton {
namespace {

/// That shows a function to have hooks, and spares reading its debug information.
bool starts_with_access(const Run& run, RecordIndex call) {
    if (call + 1 == run.records.size()) {
        return false;
    }

    const Record& next = run.records[call + 1];
    return next.is_access();
}

} // namespace

UninstrumentedCode::UninstrumentedCode(fs::path objects, std::span<const BuiltModule> modules)
    : objects_(std::move(objects)) {
    for (const BuiltModule& module : modules) {
        if (!module.folder.empty()) {
            modules_.emplace_back(module.name, module.folder);
        }
    }
}

/// Kbuild keeps the command that made NAME.o in .NAME.o.cmd. A header has none.
std::optional<std::string> UninstrumentedCode::command_for(const fs::path& source) const {
    if (source.extension() != ".c") {
        return std::nullopt;
    }

    const fs::path record = source.parent_path() / ("." + source.stem().string() + ".o.cmd");
    std::optional<std::string> command = try_read_file(objects_ / record);
    for (auto module = modules_.begin(); !command && module != modules_.end(); ++module) {
        const auto& [name, folder] = *module;
        command = try_read_file(folder / record);
        if (!command && *record.begin() == name) {
            command = try_read_file(folder / record.lexically_relative(name));
        }
    }
    return command;
}

bool UninstrumentedCode::lacks_hooks(const Step& function) {
    if (function.frame == nullptr || function.is(Role::Housekeeping, Role::Hidden)) {
        return false;
    }

    const auto [file, is_new] = files_.try_emplace(function.frame->file);
    if (is_new) {
        const std::optional<std::string> command = command_for(function.frame->file);
        file->second = command && !contains(*command, "-fsanitize=kernel-address");
    }
    return file->second;
}

void UninstrumentedCode::report(Run& run, const CodeMap& code) {
    std::vector<RecordIndex> calls;
    for (RecordIndex index = 0; index < run.records.size(); ++index) {
        const Record& record = run.records[index];
        if (!record.is(RecordKind::Enter)) {
            continue;
        }

        const auto [function, is_new] = functions_.try_emplace(record.address());
        if (is_new && !starts_with_access(run, index)) {
            function->second = lacks_hooks(code.function(record.address()));
        }
        if (function->second) {
            calls.push_back(index);
        }
    }
    if (calls.empty()) {
        return;
    }

    const Trace trace(run, code);
    std::set<std::string> files;
    for (const RecordIndex call : calls) {
        if (!trace.is_housekeeping(call)) {
            ++run.losses.uninstrumented_calls;
            files.insert(code.function(run.records[call].address()).frame->file);
        }
    }
    for (const std::string& file : files) {
        run.notes.push_back(fmt::format("{} is built without KASAN. To trace its accesses, take "
                                        "KASAN_SANITIZE out of its Makefile.",
                                        file));
    }
}

} // namespace baton
