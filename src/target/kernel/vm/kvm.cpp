#include "target/kernel/vm/kvm.h"

#include "support/text.h"

#include <cerrno>
#include <cstring>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/utsname.h>

namespace baton {
namespace {

/// The value of a field of the first processor.
std::string_view processor_field(std::string_view processors, std::string_view name) {
    for (const std::string_view line : lines_of(processors)) {
        const size_t colon = line.find(':');
        if (colon != std::string_view::npos && trim(line.substr(0, colon)) == name) {
            return trim(line.substr(colon + 1));
        }
    }
    return {};
}

} // namespace

std::optional<std::string> obstacle_to_kvm(const fs::path& processors, const fs::path& device) {
    // Some cloud machines have a /dev/kvm that is done in software, and is slower than emulation.
    const std::string flags =
        fmt::format(" {} ", processor_field(try_read_file(processors).value_or(""), "flags"));
    if (!contains(flags, " vmx ") && !contains(flags, " svm ")) {
        return "the processor offers neither VT-x nor AMD-V; turn that on in the firmware or, in a "
               "VM, turn on nested virtualisation";
    }

    if (Descriptor(open(device.c_str(), O_RDWR | O_CLOEXEC))) {
        return std::nullopt;
    }

    const int error = errno;
    const char* remedy = "";
    if (error == ENOENT) {
        remedy = "; load the module kvm_intel or kvm_amd, or pass the device to this container";
    } else if (error == EACCES) {
        remedy = "; join the group that owns it, which is usually kvm, and log in again";
    }
    return fmt::format("cannot open {}: {}{}", device.string(), std::strerror(error), remedy);
}

std::string kvm_processor() {
    // With these, the guest's path would depend on the host's paging and scheduling: a task would
    // sleep in an access, halt on a spinlock, or skip a call to a CPU that is not running.
    return "host,kvm-asyncpf=off,kvm-asyncpf-int=off,kvm-pv-unhalt=off,kvm-steal-time=off,"
           "kvm-pv-tlb-flush=off,kvm-pv-sched-yield=off";
}

std::string identify_kvm_host(std::string_view processors) {
    utsname kernel = {};
    uname(&kernel);

    // Cloud machines of different generations can have one model name.
    std::string text = kernel.release;
    for (const char* name : {"vendor_id", "cpu family", "model", "model name", "stepping",
                             "microcode", "flags", "vmx flags", "address sizes"}) {
        text += fmt::format("\n{}", processor_field(processors, name));
    }
    return text;
}

std::optional<std::string> kvm_error_in(std::string_view log) {
    for (const std::string_view line : lines_of(log)) {
        for (const char* sign : {"KVM internal error", "KVM: entry failed", "KVM: unknown exit",
                                 "error: kvm run failed"}) {
            if (contains(line, sign)) {
                return std::string(line);
            }
        }
    }
    return std::nullopt;
}

} // namespace baton
