#pragma once

#include "support/error.h"
#include "support/process.h"
#include "target/kernel/vm/disk.h"
#include "target/kernel/vm/qmp.h"
#include "target/kernel/vm/shared_ram.h"

#include <optional>

namespace baton {

enum class Accelerator : uint8_t {
    Kvm,
    Emulation,
};

/// All that makes one kind of VM. It has no network, and no folder or device of the host's.
struct Machine {
    fs::path qemu;
    fs::path vmlinux;
    std::string initramfs;
    Accelerator accelerator = Accelerator::Emulation;
    /// The last is for housekeeping.
    unsigned cpus = 8;
    /// Whether the kernel puts nothing on the others by itself. sched_ext does not allow that.
    bool isolates_cpus = true;
    /// Whether emulated CPUs each get a host thread. Only runs without the baton need that.
    bool parallel = false;

    /// The user's.
    std::string boot_arguments;
    std::vector<std::string> devices;
    size_t disk_count = 0;
};

constexpr size_t guest_memory_size = size_t{512} << 20;

/// Seconds for a new VM to take up its first request, with all its code to be translated afresh.
constexpr double start_up_allowance = 20;

/// How much of a log goes into an error.
constexpr size_t shown_lines = 15;

/// Text that differs for any two machines of which one cannot restore the other's snapshot.
std::string identify(const Machine& machine);

/// Someone ended QEMU with a signal. That says nothing about the kernel, its snapshot or KVM.
class QemuKilled : public Error {
public:
    QemuKilled()
        : Error(ExitStatus::Broken, "QEMU ended because it was killed",
                "If nobody did that on purpose, check that this machine has memory to spare.") {}
};

/// One QEMU process. It ends with this object, and with Baton however Baton ends.
class Qemu {
public:
    enum class Start : uint8_t {
        /// From the kernel's entry, writing to `memory`.
        Boot,
        /// Stopped until its state is loaded from `memory`, which it only reads.
        Restore,
        /// The same, but writing to `memory`.
        Resume,
    };

    /// The first bytes of `memory` are the guest's RAM. It writes to each disk's top layer.
    Qemu(const Machine& machine, Start start, const Descriptor& memory, const SharedRam& shared,
         std::span<const Disk> disks);

    pid_t pid() const { return child_ ? child_->pid() : -1; }

    /// Connects on first use, and so fails if QEMU did not start.
    Qmp& monitor();

    enum class Event : uint8_t {
        Rang,
        Ended,
        Nothing,
    };

    /// Waits for the guest's doorbell or for QEMU's end, but not for long. Throws if KVM has
    /// failed or QEMU was killed.
    Event wait();

    /// After Event::Ended: whether the guest reset itself, as it does in a panic.
    bool ended_by_reset();

    /// What QEMU itself said, and the kernel before it had the shared console.
    std::string log() const;

private:
    void check_accelerator() const;
    void check_how_it_ended();

    Accelerator accelerator_;
    Descriptor log_;
    Descriptor doorbell_;
    Descriptor monitor_socket_;
    std::optional<Qmp> monitor_;
    std::optional<Child> child_;
};

} // namespace baton
