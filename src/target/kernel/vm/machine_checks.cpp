#include "target/kernel/vm/machine_checks.h"

#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <fmt/core.h>
#include <fnmatch.h>

namespace baton {
namespace {

constexpr size_t most_disks = 8;

/// Half of what the kernel takes.
constexpr size_t longest_boot_arguments = 1024;

bool is_any(std::string_view word, std::initializer_list<const char*> patterns) {
    return std::ranges::any_of(patterns, [text = std::string(word)](const char* pattern) {
        return fnmatch(pattern, text.c_str(), 0) == 0;
    });
}

bool is_of_the_host(std::string_view driver) {
    return is_any(driver, {"*host*",  "vfio*",    "*passthr*", "*9p*",      "*proxy*", "*loader",
                           "xen*",    "ivshmem*", "usb-mtp",   "usb-redir", "tpm*",    "u2f*",
                           "canokey", "ccid-*",   "pvrdma",    "*-gl",      "*-gl-*",  "*rutabaga*",
                           "*pmem*",  "*dimm",    "*-cpu"});
}

/// Baton's own back ends are not for the user's devices either, but for the silent one. The
/// property "driver" would put another device in the place of the one that was checked.
bool leads_outside(std::string_view property) {
    if (property == "romfile=" || property == "audiodev=silence") {
        return false;
    }
    return contains(property, "/") ||
           is_any(property.substr(0, property.find('=')),
                  {"*netdev*", "*chardev*", "*drive*", "fsdev", "*memdev", "audiodev", "evdev",
                   "host*", "*file", "*path", "*dir", "*fd", "sysfsdev", "pcap", "cdat",
                   "spdm_port", "driver"});
}

void check_device(const std::string& device) {
    const std::vector<std::string_view> parts = split(device, ',');
    const auto is_plain = [](unsigned char letter) {
        return std::isalnum(letter) != 0 || contains("-_.,=:+/", std::string(1, char(letter)));
    };
    const auto asks_for_help = [](std::string_view part) {
        return part == "help" || part.starts_with("help=");
    };

    if (!std::ranges::all_of(device, is_plain) || contains(parts.front(), "=") ||
        std::ranges::any_of(parts, &std::string_view::empty) ||
        std::ranges::any_of(parts, asks_for_help)) {
        throw bad_input(fmt::format("\"{}\" is no device", device),
                        "Write NAME,PROPERTY=VALUE,... `qemu-system-x86_64 -device help` lists the "
                        "names.");
    }

    const auto outside = std::find_if(parts.begin() + 1, parts.end(), leads_outside);
    if (is_of_the_host(parts.front()) || outside != parts.end()) {
        throw bad_input(fmt::format("the device {} would reach outside the VM, through {}", device,
                                    is_of_the_host(parts.front()) ? parts.front() : *outside),
                        "The VM gets no network, and no file, folder or device of the host's. Use "
                        "an emulated device with no back end, and --disk for storage.");
    }
}

void check_boot_argument(std::string_view argument) {
    // The kernel takes a dash for an underscore, and drops quotes.
    std::string key(argument.substr(0, argument.find('=')));
    std::ranges::replace(key, '-', '_');
    std::erase(key, '"');

    const char* concern = nullptr;
    if (is_any(key, {"init", "rdinit", "__", "noinitrd", "mem", "memmap"})) {
        concern = "what the VM runs, and in which memory";
    } else if (is_any(key, {"nosmp", "maxcpus", "nr_cpus", "possible_cpus", "isolcpus",
                            "irqaffinity", "nohz_full", "workqueue.unbound_cpus"})) {
        concern = "what runs on each CPU";
    } else if (is_any(key, {"panic", "panic_on_warn", "panic_on_taint", "oops", "reboot", "quiet",
                            "loglevel", "console", "kasan", "kasan.fault", "kasan_multi_shot"})) {
        concern = "how the kernel's reports reach it";
    }

    if (concern != nullptr) {
        throw bad_input(fmt::format("the boot argument {} is not yours to set: Baton decides {}",
                                    argument, concern),
                        "Leave it out.");
    }
}

} // namespace

void check_machine(const VmConfig& vm_config) {
    std::ranges::for_each(vm_config.devices, check_device);

    const std::string& arguments = vm_config.boot_arguments;
    const auto is_control = [](unsigned char letter) {
        return std::iscntrl(letter) != 0;
    };
    if (arguments.size() > longest_boot_arguments || std::ranges::any_of(arguments, is_control) ||
        std::ranges::count(arguments, '"') % 2 != 0) {
        throw bad_input(
            "the boot arguments are too long, or have a control character or an open quote",
            fmt::format("Give one line of up to {} bytes.", longest_boot_arguments));
    }
    std::ranges::for_each(split(arguments, ' '), check_boot_argument);

    if (vm_config.disks.size() > most_disks) {
        throw bad_input(fmt::format("{} are too many", counted(vm_config.disks.size(), "disk")),
                        fmt::format("A VM takes up to {}.", most_disks));
    }
}

} // namespace baton
