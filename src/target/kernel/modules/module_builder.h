#pragma once

#include "support/progress.h"
#include "target/kernel/build/kernel.h"
#include "target/kernel/build/toolchain.h"

namespace baton {

/// Builds modules for one kernel, and keeps them in its derived folder. While this object lives,
/// no other Baton does so.
class ModuleBuilder {
public:
    ModuleBuilder(const Kernel& kernel, Progress& progress);

    struct Built {
        /// The copy of the source that was compiled.
        fs::path folder;
        std::vector<fs::path> objects;
    };

    /// The modules in a folder or a C file. They may use what those built before them export.
    Built build(const fs::path& source);

    /// The object of one of the kernel's own modules.
    fs::path find_in_tree(const std::string& name);

private:
    /// What make said, if it failed.
    std::optional<std::string> make(const std::string& target, std::vector<std::string> variables,
                                    std::string_view activity);
    void check_tree_is_writable(std::string_view lack) const;
    void prepare_tree();
    void build_tree_modules();
    void compile(const fs::path& source, const fs::path& folder);
    std::string stamp_of(const std::string& contents, const fs::path& place) const;

    const Kernel& kernel_;
    Progress& progress_;
    KernelFolder kernel_folder_;
    /// As make sees it, without links.
    fs::path home_;
    /// Has the files that say what was added to the kernel's tree for modules.
    fs::path tree_notes_;
    std::string config_;
    Descriptor lock_;
    std::optional<Toolchain> toolchain_;
    /// The Module.symvers of each folder so far.
    std::vector<std::string> exports_;
};

/// As the kernel spells it: "snd_timer" for "sound/core/snd-timer.ko".
std::string module_name(const fs::path& object);

} // namespace baton
