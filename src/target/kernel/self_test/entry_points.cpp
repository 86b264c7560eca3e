#include "target/kernel/self_test/entry_points.h"

#include "support/text.h"

#include <algorithm>
#include <array>
#include <fmt/core.h>
#include <fnmatch.h>
#include <set>

namespace baton {
namespace {

/// A source file, and patterns for those of its exported functions that need a wrapper.
struct HookFamily {
    const char* file;
    std::vector<const char*> patterns;
};

std::vector<HookFamily> hook_families() {
    return {
        {"kernel/locking/spinlock.c", {"_raw_*"}},
        {"kernel/locking/spinlock_rt.c", {"rt_*_*lock", "rt_*lock_nest*", "rt_*lock_bh"}},
        {"kernel/locking/mutex.c", {"mutex_*lock*", "_mutex_*lock*"}},
        {"kernel/locking/rwsem.c", {"down*", "_down*", "up_*"}},
        {"kernel/time/hrtimer.c", {"hrtimer_start*", "hrtimer_*cancel*"}},
        {"kernel/time/timer.c", {"add_timer*", "mod_timer*", "*del*", "timer_shutdown*"}},
        {"kernel/workqueue.c",
         {"*alloc_*workqueue*", "queue_*", "mod_*", "cancel_*", "disable_*", "*flush_*"}},
        {"kernel/softirq.c", {"*tasklet*schedule*"}},
        {"kernel/rcu/tree.c", {"*call_rcu*", "synchronize_rcu*", "*rcu_barrier*"}},
        {"kernel/rcu/srcutree.c", {"call_srcu*", "synchronize_srcu*", "srcu_barrier*"}},
        {"mm/slab_common.c", {"*call_rcu*", "*rcu_barrier*"}},
        {"mm/vmalloc.c", {"vfree*", "vunmap*"}},
    };
}

bool needs_no_wrapper(std::string_view name) {
    // A tracepoint counts what these queue as a loss, in the runs that call them.
    constexpr std::array counted = {"add_timer_on", "add_timer_local", "queue_work_node",
                                    "queue_rcu_work"};

    // The first waits for work that is left to the kernel. The others return with no lock held.
    constexpr std::array harmless = {"flush_rcu_work", "mutex_is_locked", "mutex_init_lockdep",
                                     "rt_spin_lock_unlock"};

    return std::ranges::count(counted, name) + std::ranges::count(harmless, name) > 0;
}

std::set<std::string, std::less<>> global_functions(const Kernel& kernel) {
    const std::string map = read_file(kernel.objects / "System.map");

    std::set<std::string, std::less<>> names;
    for (const std::string_view line : lines_of(map)) {
        const std::vector<std::string_view> words = split(line, ' ');
        if (words.size() == 3 && words[1] == "T") {
            names.emplace(words[2]);
        }
    }
    return names;
}

std::set<std::string> exported_by(std::string_view source) {
    std::set<std::string> names;
    for (const std::string_view line : lines_of(source)) {
        const size_t open = line.find('(');
        if (line.starts_with("EXPORT_SYMBOL") && open != std::string_view::npos) {
            names.emplace(line.substr(open + 1, line.find_first_of(",)", open) - open - 1));
        }
    }
    return names;
}

} // namespace

std::vector<std::string> unwrapped_entry_points(const Kernel& kernel) {
    const auto functions = global_functions(kernel);

    std::vector<std::string> sentences;
    for (const auto& [file, patterns] : hook_families()) {
        const std::optional<std::string> source = try_read_file(kernel.source / file);
        if (!source) {
            sentences.push_back(
                fmt::format("Baton looks for functions to hook in {}, which is gone.", file));
            continue;
        }

        for (const std::string& name : exported_by(*source)) {
            const auto matches = [&](const char* pattern) {
                return fnmatch(pattern, name.c_str(), 0) == 0;
            };
            if (std::ranges::any_of(patterns, matches) && !needs_no_wrapper(name) &&
                functions.contains(name) && !functions.contains("__wrap_" + name)) {
                sentences.push_back(fmt::format("Baton has no hook for {} in {}.", name, file));
            }
        }
    }
    return sentences;
}

} // namespace baton
