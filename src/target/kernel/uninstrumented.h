#pragma once

#include "model/code_map.h"
#include "model/run.h"
#include "target/kernel/modules/modules.h"

#include <span>
#include <unordered_map>

namespace baton {

/// Finds a run's calls into files that were built without KASAN, whose accesses no trace has.
class UninstrumentedCode {
public:
    /// `objects` is the folder that the kernel was compiled in.
    UninstrumentedCode(fs::path objects, std::span<const BuiltModule> modules);

    /// Counts those outside housekeeping among the run's losses, and names their files in notes.
    void report(Run& run, const CodeMap& code);

private:
    bool lacks_hooks(const Step& function);
    std::optional<std::string> command_for(const fs::path& source) const;

    fs::path objects_;
    /// The name and the folder of each module that is not the kernel's own.
    std::vector<std::pair<std::string, fs::path>> modules_;
    std::unordered_map<std::string, bool> files_;
    std::unordered_map<uint64_t, bool> functions_;
};

} // namespace baton
