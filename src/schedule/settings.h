#pragma once

#include "runtime/linux/mailbox.h"
#include "support/files.h"

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace baton {

/// A kernel module to load.
struct Module {
    /// The path of its folder or C file, or else the name of one of the kernel's own.
    std::string source;
    std::string parameters;

    bool operator==(const Module&) const = default;
};

/// A file or folder that a program finds in the VM.
struct Copy {
    std::string source;
    /// From the working folder, unless it is absolute. If it is empty or ends in a slash, the
    /// source's own name follows.
    std::string place;

    bool operator==(const Copy&) const = default;
};

/// How contexts wait on a kernel.
enum class Executor : uint8_t {
    None,
    Spin,
    SchedExt,
};

const std::map<std::string, Executor>& executor_names();
const std::map<std::string, baton_grain>& grain_names();

/// The name of a value in one of those, or nothing.
template <typename Value>
std::optional<std::string> name_in(const std::map<std::string, Value>& names, Value wanted) {
    for (const auto& [name, value] : names) {
        if (value == wanted) {
            return name;
        }
    }
    return std::nullopt;
}

/// How far each task of a program gets in one run on a kernel. 0 is no bound.
struct ProgramBounds {
    uint32_t laps = 0;
    uint32_t syscalls = 0;

    bool operator==(const ProgramBounds&) const = default;
};

/// What a VM has besides its kernel. A path is absolute, unless it is as a schedule file spells it.
struct Equipment {
    std::vector<Module> modules;
    /// The path of a shell script. May be empty.
    std::string setup;
    std::string boot_arguments;
    /// As QEMU's -device takes them.
    std::vector<std::string> devices;
    /// Each is the path of an image, or a size.
    std::vector<std::string> disks;
    std::vector<Copy> copies;

    bool empty() const { return *this == Equipment(); }
    bool operator==(const Equipment&) const = default;
};

/// How a test is run, and what counts as its failure.
struct Settings {
    std::vector<std::string> arguments;
    /// Output that matches this regular expression is a failure.
    std::optional<std::string> fail_on_output;
    bool fail_on_race = false;
    /// A time-out may expire while other threads could run; in a kernel, a far timer too.
    bool eager_time_outs = false;
    bool spurious_wake_ups = false;
    /// On a kernel: a sleep that nothing is left to end fails with EINTR, and is no deadlock.
    bool interrupts_sleeps = false;
    /// What baton_input() gives.
    std::string input;
    Equipment equipment;
    /// Names of allocations in the kernel, or their short forms.
    std::vector<std::string> failing_allocations;

    /// None lets the test decide.
    Executor executor = Executor::None;
    /// Nothing means all points.
    std::optional<baton_grain> grain;

    /// Whether a program runs on a kernel, and how. Each variable is NAME=VALUE.
    bool on_kernel = false;
    std::vector<std::string> environment;
    ProgramBounds bounds;

    /// Whether it has any that only a local process can obey.
    bool needs_process() const { return fail_on_race || spurious_wake_ups; }

    bool needs_program_on_kernel() const {
        return !environment.empty() || !equipment.copies.empty() || bounds != ProgramBounds();
    }

    bool operator==(const Settings&) const = default;
};

/// Names one of the Settings. Each has an option, and a key in a schedule.
enum class SettingKey : uint8_t {
    Arguments,
    FailOnOutput,
    FailOnRace,
    TimeOuts,
    SpuriousWakeUps,
    InterruptSleeps,
    Input,
    Modules,
    Setup,
    BootArguments,
    Devices,
    Disks,
    Copies,
    FailingAllocations,
    Executor,
    Points,
    Target,
    Environment,
    Laps,
    MaxSyscalls,
};

/// `settings`, with the values that `other` has for those in `which`, be they empty or defaults.
Settings overridden(Settings settings, const Settings& other, const std::set<SettingKey>& which);

/// Tells a path from a module's name or a disk's size.
bool is_path(std::string_view word);

/// Absolute, with no link in it and no slash at its end. It need not exist.
fs::path real_path(const fs::path& path);

/// Whether there is such a file. A path may contain the separator that ends it, so the longest part
/// that exists is taken for the path.
using PathExists = std::function<bool(const std::string&)>;

/// Reads "SOURCE name=value ...". Unless `exists` tells better, the parameters start at the first
/// word that has a "=".
Module parse_module(std::string_view text, const PathExists& exists = {});
std::string to_string(const Module& module);

/// Reads "SOURCE" or "SOURCE:PLACE". Unless `exists` tells better, it splits at the last colon.
Copy parse_copy(std::string_view text, const PathExists& exists = {});
std::string to_string(const Copy& copy);

/// A file or folder of this machine's, and the setting that names it.
struct NamedPath {
    SettingKey setting;
    fs::path path;
};

std::vector<NamedPath> named_paths(Equipment equipment);

/// With the paths absolute that a schedule file in `folder` has. A path that leads up and is not
/// there is looked for from each folder above, so a schedule can be moved within its project.
Equipment anchored(Equipment equipment, const fs::path& folder);

/// The reverse: as a schedule file in `folder` spells them.
Equipment relative_to(Equipment equipment, const fs::path& folder);

} // namespace baton
