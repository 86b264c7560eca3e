#pragma once

#include "support/progress.h"
#include "target/kernel/build/kernel.h"
#include "target/kernel/vm/qemu.h"

#include <functional>
#include <memory>

namespace baton {

/// A machine just after it has booted, kept in the cache beside its kernel. The file is the guest's
/// RAM followed by the devices' state, so a VM maps it copy-on-write and starts with no copying.
class Snapshot {
public:
    /// Boots the machine, unless the cache has it. Falls back to emulation if KVM does not work.
    Snapshot(const Kernel& kernel, Machine machine, Progress& progress);

    /// A running VM whose init waits for its first request. Replaces a damaged snapshot.
    std::unique_ptr<Qemu> restore(const SharedRam& shared);

    enum class StepResult : uint8_t {
        Keep,
        /// The VM's state is of no use, and the snapshot stays as it is.
        Discard,
        /// The guest did not take up the request.
        Unanswered,
    };

    /// Makes a request to a running VM.
    using Step = std::function<StepResult(Qemu&, const SharedRam&)>;

    /// From now on VMs start where `step` has left one that had these disks. That state is kept in
    /// memory only.
    void advance(const std::vector<Disk>& disks, const Step& step);

    /// For a snapshot that restores but does not work. Under KVM, this falls back to emulation.
    void make_anew(std::string_view cause);

    const std::vector<Disk>& disks() const { return disks_; }
    bool uses_kvm() const { return machine_.accelerator == Accelerator::Kvm; }

private:
    void change_to_emulation();
    fs::path path() const;
    Descriptor lock() const;
    void ensure_exists();
    void boot_and_save();
    void save(const std::function<void(const Descriptor&, const fs::path&)>& write) const;
    Descriptor open_saved() const;
    std::unique_ptr<Qemu> load(const Descriptor& file, Qemu::Start start, const SharedRam& shared,
                               std::span<const Disk> disks) const;
    std::optional<std::string> try_to_advance(const std::vector<Disk>& disks, const Step& step);

    const Kernel& kernel_;
    Machine machine_;
    Progress& progress_;
    std::string identity_;

    /// After advance(), what stands in for the file, and the disks that go with it.
    Descriptor advanced_;
    std::vector<Disk> disks_;
};

} // namespace baton
