// All that Baton knows about KVM.

#pragma once

#include "support/files.h"

#include <optional>
#include <string>

namespace baton {

/// Why this user cannot have KVM here, with the remedy if there is one. Empty if KVM can be used.
std::optional<std::string> obstacle_to_kvm(const fs::path& processors = "/proc/cpuinfo",
                                           const fs::path& device = "/dev/kvm");

/// QEMU's -cpu for a VM under KVM.
std::string kvm_processor();

/// Such a VM has the host's own processor, as far as the host's kernel passes that on. This text
/// differs for two hosts that may give it different ones. `processors` is /proc/cpuinfo's text.
std::string identify_kvm_host(std::string_view processors);

/// The line of QEMU's log which says that KVM cannot run the VM any further, if there is one.
std::optional<std::string> kvm_error_in(std::string_view log);

constexpr const char* remedy_for_kvm = "Give --no-kvm to emulate the VM.";

} // namespace baton
