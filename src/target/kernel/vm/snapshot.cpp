#include "target/kernel/vm/snapshot.h"

#include "support/error.h"
#include "support/text.h"
#include "target/kernel/vm/kvm.h"
#include "target/kernel/vm/snapshot_file.h"
#include "target/kernel/vm/vm_time.h"
#include "target/unusable_kernel.h"

#include <algorithm>
#include <atomic>
#include <fcntl.h>
#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <unistd.h>

namespace baton {
namespace {

/// Some twenty times what a boot takes.
constexpr double emulated_boot_time_out = 180;
constexpr double kvm_boot_time_out = 30;

/// The error with which `action` failed, for callers that blame the snapshot, a device or KVM. A
/// killed QEMU is the fault of none of them, so that error passes through.
std::optional<Error> error_of(const std::function<void()>& action) {
    try {
        action();
        return std::nullopt;
    } catch (const QemuKilled&) {
        throw;
    } catch (const Error& error) {
        return error;
    }
}

/// An error from QEMU's monitor, with what QEMU said of it.
Error with_log(const Error& error, const Qemu& qemu) {
    const std::string said(trim(last_lines(qemu.log(), shown_lines)));
    return broken(fmt::format("{}{}", error.what(), said.empty() ? "" : ":\n" + indent(said, "  ")),
                  "Baton needs qemu-system-x86_64 7.2 or later, with its BIOS files.");
}

/// The lines around the first sign of trouble, or else the last ones.
std::string_view telling_lines(std::string_view console) {
    // The first line of an oops has its number in every version, and "Oops" only in later ones.
    size_t first = std::string_view::npos;
    for (const char* sign :
         {"baton: ", "BUG: ", "WARNING: ", " [#1]", "PANIC: ", "Kernel panic", "kernel BUG at"}) {
        first = std::min(first, console.find(sign));
    }
    if (first == std::string_view::npos) {
        return last_lines(console, shown_lines);
    }

    first = console.rfind('\n', first) + 1;
    size_t end = first;
    for (size_t line = 0; line < shown_lines && end != std::string_view::npos; ++line) {
        end = console.find('\n', end + 1);
    }
    return console.substr(first, end == std::string_view::npos ? end : end - first);
}

std::vector<Disk> with_new_layers(const std::vector<Disk>& disks) {
    std::vector<Disk> result;
    result.reserve(disks.size());
    for (const Disk& disk : disks) {
        result.push_back(disk.with_new_layer());
    }
    return result;
}

Error unsaved_device(const std::string& cause) {
    return bad_input("QEMU cannot save the state of a device: " + cause,
                     "Every run starts from a snapshot, so use a device that QEMU can migrate.");
}

/// QEMU refuses to save some devices. Others it leaves out without a word, and they come back
/// without so much as their addresses.
void check_devices_are_saved(Qmp& monitor) {
    const Descriptor file = memory_file("baton-state");
    if (const auto error = error_of([&] { monitor.save_state(file); })) {
        throw unsaved_device(error->what());
    }

    const std::string state = read_file(path_of(file));
    const nlohmann::json buses = monitor.execute("query-pci", nlohmann::json::object());
    for (const nlohmann::json& device : buses.at(0).at("devices")) {
        if (!contains(state, fmt::format("0000:00:{:02x}.{:x}/", device.value("slot", 0),
                                         device.value("function", 0)))) {
            throw unsaved_device(fmt::format("the one with PCI id {:04x}:{:04x}",
                                             device.at("id").value("vendor", 0),
                                             device.at("id").value("device", 0)));
        }
    }
    monitor.execute("cont");
}

} // namespace

Snapshot::Snapshot(const Kernel& kernel, Machine machine, Progress& progress)
    : kernel_(kernel), machine_(std::move(machine)), progress_(progress),
      identity_(identify(machine_)) {
    if (!uses_kvm()) {
        ensure_exists();
        return;
    }

    const fs::path verdict_on_kvm = path().string() + ".failed";
    std::optional<std::string> trouble = try_read_file(verdict_on_kvm);
    if (!trouble) {
        const auto error = error_of([&] { ensure_exists(); });
        if (!error) {
            return;
        }
        trouble = error->what();
    }

    // If this fails as well, KVM is not to blame.
    change_to_emulation();

    progress_.say(fmt::format("KVM did not work, so the VM is emulated. The cause is in {}; remove "
                              "that file to try again.",
                              verdict_on_kvm.string()));
    write_file(verdict_on_kvm, *trouble);
}

void Snapshot::change_to_emulation() {
    machine_.accelerator = Accelerator::Emulation;
    identity_ = identify(machine_);
    ensure_exists();
}

fs::path Snapshot::path() const {
    return kernel_.derived / fmt::format("snapshot-{}", identity_);
}

Descriptor Snapshot::lock() const {
    return lock_file(path().string() + ".lock", LockMode::Exclusive, [&] {
        progress_.say("Waiting for another Baton that is booting this kernel.");
    });
}

void Snapshot::ensure_exists() {
    if (is_intact(path())) {
        return;
    }

    const Descriptor held = lock();
    if (is_intact(path())) {
        return;
    }

    // QEMU opens a VM's memory for writing even to map it copy-on-write, so a snapshot in a
    // read-only cache has to be copied.
    const fs::path owners = kernel_.owners_derived / path().filename();
    if (owners != path() && is_intact(owners)) {
        save([&](const Descriptor& file, const fs::path&) {
            copy_sparsely(open_file(owners, O_RDONLY), file);
        });
        return;
    }

    if (fs::exists(path())) {
        progress_.say("The VM's snapshot does not have its checksum, and is made anew.");
    }
    boot_and_save();
}

void Snapshot::make_anew(std::string_view cause) {
    if (advanced_) {
        throw broken("the VM does not work after its modules and set-up: " + printable(trim(cause)),
                     fmt::format("Check what they leave running.{}{}", uses_kvm() ? " " : "",
                                 uses_kvm() ? remedy_for_kvm : ""));
    }

    // The snapshot is intact and was made on this kind of host, so another would fare no better.
    if (uses_kvm() && is_intact(path())) {
        progress_.say(fmt::format("The VM's snapshot does not work under KVM, so the VM is "
                                  "emulated, as with --no-kvm: {}",
                                  printable(trim(cause))));
        change_to_emulation();
        return;
    }

    progress_.say(fmt::format("The VM's snapshot does not work, and is made anew: {}",
                              printable(trim(cause))));
    const Descriptor held = lock();
    boot_and_save();
}

void Snapshot::boot_and_save() {
    progress_.say(fmt::format("Booting kernel {} with {} CPUs{}. This is done once.", kernel_.name,
                              machine_.cpus, uses_kvm() ? "" : ", emulated"));

    const MappedMemory memory("baton-guest", guest_memory_size);
    const SharedRam shared;
    baton_mailbox& mailbox = shared.mailbox();
    mailbox.host_version = BATON_ABI_VERSION;

    // The guest looks at the real disks later, so one boot serves for all.
    std::vector<Disk> stand_ins(machine_.disk_count);
    std::ranges::generate(stand_ins, [] { return Disk::open("1M"); });
    Qemu qemu(machine_, Qemu::Start::Boot, memory.file(), shared, with_new_layers(stand_ins));
    const bool is_plain = machine_.devices.empty() && machine_.boot_arguments.empty();

    const auto did_not_boot = [&](std::string_view how) {
        const std::string console = qemu.log() + std::string(shared.console(mailbox.console_size));
        const fs::path log = kernel_.derived / "boot.log";
        write_file(log, console);
        return UnusableKernel(is_plain ? ExitStatus::Broken : ExitStatus::BadInput,
                              fmt::format("kernel {} {}:\n{}", kernel_.name, how,
                                          indent(telling_lines(console), "  ")),
                              fmt::format("Check the {}. The whole log is {}",
                                          is_plain ? "patches and options that it was built with"
                                                   : "boot arguments and devices",
                                          log.string()));
    };

    if (const auto error = error_of([&] { qemu.monitor(); })) {
        if (!machine_.devices.empty() && contains(qemu.log(), "-device ")) {
            throw bad_input("QEMU refuses a device:\n" + indent(trim(qemu.log()), "  "),
                            "`qemu-system-x86_64 -device help` lists the devices, and `-device "
                            "NAME,help` the properties of one.");
        }
        throw with_log(*error, qemu);
    }

    const double boot_time_out = uses_kvm() ? kvm_boot_time_out : emulated_boot_time_out;
    for (VmTime watch(qemu); std::atomic_ref(mailbox.guest_version).load() == 0;) {
        progress_.status(fmt::format("Booting: {:.0f} s", watch.seconds()));
        if (qemu.wait() == Qemu::Event::Ended) {
            throw did_not_boot("did not boot");
        }
        if (watch.seconds() > boot_time_out || mailbox.message[0] != '\0') {
            throw did_not_boot(mailbox.message[0] == '\0'
                                   ? fmt::format("had not booted after {} s", boot_time_out)
                                   : "booted, but its init " + message_in(mailbox.message));
        }
    }
    progress_.clear();
    if (mailbox.cpus != machine_.cpus) {
        throw did_not_boot(fmt::format("came up with {} of {} CPUs", mailbox.cpus, machine_.cpus));
    }

    if (!machine_.devices.empty()) {
        check_devices_are_saved(qemu.monitor());
    }
    save([&](const Descriptor& file, const fs::path& name) {
        qemu.monitor().execute("stop");
        write_sparsely(file, memory, name);
        lseek(file.get(), guest_memory_size, SEEK_SET);
        qemu.monitor().save_state(file);
        seal(file, name);
    });
}

/// The snapshot gets its name only once `write` has filled it.
void Snapshot::save(const std::function<void(const Descriptor&, const fs::path&)>& write) const {
    // The lock makes this name ours, and a draft that a killed Baton left is overwritten.
    const fs::path draft = path().string() + ".draft";
    try {
        write(open_file(draft, O_RDWR | O_CREAT | O_TRUNC), draft);
        fs::rename(draft, path());
    } catch (...) {
        fs::remove(draft);
        throw;
    }
}

Descriptor Snapshot::open_saved() const {
    Descriptor file = open_file(advanced_ ? fs::path(path_of(advanced_)) : path(), O_RDONLY);
    if (lseek(file.get(), 0, SEEK_END) <= static_cast<off_t>(guest_memory_size)) {
        throw broken(path().string() + " is cut short");
    }
    return file;
}

std::unique_ptr<Qemu> Snapshot::load(const Descriptor& file, Qemu::Start start,
                                     const SharedRam& shared, std::span<const Disk> disks) const {
    lseek(file.get(), guest_memory_size, SEEK_SET);

    auto qemu = std::make_unique<Qemu>(machine_, start, file, shared, disks);
    const auto error = error_of([&] {
        qemu->monitor().load_state(file);
        qemu->monitor().execute("cont");
    });
    if (error) {
        if (contains(qemu->log(), "-blockdev ")) {
            const std::string log = qemu->log();
            throw bad_input("QEMU cannot open a disk: " +
                                std::string(trim(log.substr(log.rfind("}: ") + 2))),
                            "Check the image with `qemu-img check`.");
        }
        throw with_log(*error, *qemu);
    }
    return qemu;
}

std::unique_ptr<Qemu> Snapshot::restore(const SharedRam& shared) {
    std::unique_ptr<Qemu> qemu;
    const auto start = [&] {
        qemu = load(open_saved(), Qemu::Start::Restore, shared, with_new_layers(disks_));
    };

    if (const auto error = error_of(start)) {
        make_anew(error->what());
        start();
    }
    return qemu;
}

/// Returns why the snapshot does not work, if that is so.
std::optional<std::string> Snapshot::try_to_advance(const std::vector<Disk>& disks,
                                                    const Step& step) {
    const SharedRam shared;
    std::vector<Disk> written = with_new_layers(disks);
    Descriptor memory;
    std::unique_ptr<Qemu> qemu;

    const auto error = error_of([&] {
        memory = copy_into_memory(open_saved());
        qemu = load(memory, Qemu::Start::Resume, shared, written);
    });
    if (error && error->status() == ExitStatus::BadInput) {
        throw Error(*error);
    }
    if (error) {
        return error->what();
    }

    const StepResult result = step(*qemu, shared);
    if (result == StepResult::Unanswered) {
        return "the guest does not answer";
    }
    if (result == StepResult::Discard) {
        return std::nullopt;
    }

    qemu->monitor().execute("stop");
    lseek(memory.get(), guest_memory_size, SEEK_SET);
    qemu->monitor().save_state(memory);
    advanced_ = std::move(memory);
    disks_ = std::move(written);
    return std::nullopt;
}

void Snapshot::advance(const std::vector<Disk>& disks, const Step& step) {
    std::optional<std::string> trouble = try_to_advance(disks, step);
    if (trouble) {
        make_anew(*trouble);
        trouble = try_to_advance(disks, step);
    }
    if (trouble) {
        throw UnusableKernel("cannot prepare the VM: " + *trouble);
    }
}

} // namespace baton
