#include "target/kernel/vm/qemu.h"

#include "support/digest.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/progress.h"
#include "support/text.h"
#include "target/kernel/vm/kvm.h"

#include <algorithm>
#include <array>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <x86intrin.h>

namespace baton {
namespace {

constexpr int longest_wait_ms = 100;

std::string kernel_arguments(const Machine& machine) {
    // Each report ends in a panic, each panic in a reset, and a reset ends QEMU.
    const std::string on_reports = "panic_on_warn=1 oops=panic panic=-1 reboot=t";

    // The runtime's console takes over from the serial port as soon as it exists.
    const std::string console = "earlyprintk=ttyS0 loglevel=7 printk.time=0 printk.devkmsg=on";

    // A busy host makes the kernel's checks of its clocks fail.
    const std::string clocks = "tsc=reliable no_timer_check";

    const std::string speed = "norandmaps mitigations=off pty.legacy_count=0";

    // A stopped context can hold any other CPU with interrupts off.
    const std::string housekeeping =
        fmt::format("isolcpus={}managed_irq,0-{} irqaffinity={}",
                    machine.isolates_cpus ? "domain," : "", machine.cpus - 2, machine.cpus - 1);

    return fmt::format("mem={}M {} {} {} {} {} {}", guest_memory_size >> 20, on_reports, console,
                       clocks, speed, housekeeping, machine.boot_arguments);
}

/// An emulated time-stamp counter runs at the host's rate, which a busy guest cannot measure.
uint64_t host_tsc_khz() {
    const Stopwatch watch;
    const uint64_t start = __rdtsc();
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    const auto ticks = static_cast<double>(__rdtsc() - start);
    return static_cast<uint64_t>(ticks / watch.seconds() / 1000);
}

std::string host_processor(Accelerator accelerator) {
    const std::string text = try_read_file("/proc/cpuinfo").value_or("");
    if (accelerator == Accelerator::Kvm) {
        return identify_kvm_host(text);
    }

    const size_t model = text.find("model name");
    return model == std::string::npos ? "" : text.substr(model, text.find('\n', model) - model);
}

std::vector<std::string> hardware_arguments(const Machine& machine) {
    // Nehalem has what distributions build for, and none of what is slow to emulate.
    const std::string processor =
        machine.accelerator == Accelerator::Kvm ? kvm_processor() : "Nehalem";

    std::vector<std::string> arguments = {"-nodefaults", "-no-user-config", "-no-reboot"};
    const auto add = [&](const std::string& option, const std::string& value) {
        arguments.insert(arguments.end(), {option, value});
    };

    add("-display", "none");
    add("-nic", "none");
    add("-cpu", processor);
    add("-device", fmt::format("isa-debugcon,iobase={:#x},chardev=doorbell", BATON_DOORBELL_PORT));

    // Without ACPI the kernel finds only one CPU in each socket.
    add("-smp", fmt::format("{0},sockets={0}", machine.cpus));

    // The shared memory is a second bank of RAM, which the limit moves to BATON_SHARED_ADDRESS. A
    // PCI device's would have no address yet when the state is loaded, and QEMU then refuses it.
    add("-machine",
        fmt::format("pc,acpi=off,smm=off,vmport=off,max-ram-below-4g={}", guest_memory_size));
    add("-m", fmt::format("{}M", (guest_memory_size + BATON_SHARED_SIZE) >> 20));
    add("-numa", fmt::format("node,memdev=ram,cpus=0-{}", machine.cpus - 1));
    add("-numa", "node,memdev=shared");

    for (size_t index = 0; index < machine.disk_count; ++index) {
        add("-device", fmt::format("virtio-blk-pci,drive=disk{},num-queues=1", index));
    }

    // Without this, a sound card would open the host's.
    if (!machine.devices.empty()) {
        add("-audiodev", "none,id=silence");
    }
    for (const std::string& device : machine.devices) {
        add("-device", device);
    }
    return arguments;
}

std::string accelerator_argument(const Machine& machine) {
    if (machine.accelerator == Accelerator::Kvm) {
        return "kvm";
    }
    return machine.parallel ? "tcg,thread=multi" : "tcg,thread=single";
}

struct SocketPair {
    Descriptor ours;
    Descriptor theirs;
};

SocketPair make_socket_pair() {
    std::array<int, 2> ends = {};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw system_failure("create a socket for QEMU");
    }
    return {Descriptor(ends[0]), Descriptor(ends[1])};
}

} // namespace

std::string identify(const Machine& machine) {
    const auto modified = fs::last_write_time(machine.qemu).time_since_epoch().count();
    return digest(fmt::format("{} {} {} {} {} {} {}", machine.qemu.string(), modified,
                              fs::file_size(machine.qemu), digest(machine.initramfs),
                              fmt::join(hardware_arguments(machine), " "),
                              kernel_arguments(machine), host_processor(machine.accelerator)));
}

Qemu::Qemu(const Machine& machine, Start start, const Descriptor& memory, const SharedRam& shared,
           std::span<const Disk> disks)
    : accelerator_(machine.accelerator), log_(memory_file("baton-qemu-log")) {
    const Descriptor initramfs = memory_file("baton-initramfs", machine.initramfs);
    SocketPair doorbell = make_socket_pair();
    SocketPair monitor = make_socket_pair();
    fcntl(log_.get(), F_SETFL, O_APPEND);

    std::string append = kernel_arguments(machine);
    if (start == Start::Boot && machine.accelerator == Accelerator::Emulation) {
        append += fmt::format(" tsc_early_khz={}", host_tsc_khz());
    }

    std::vector<std::string> arguments = hardware_arguments(machine);
    const auto add = [&](const std::string& option, const std::string& value) {
        arguments.insert(arguments.end(), {option, value});
    };

    arguments.insert(arguments.begin(), machine.qemu);
    add("-accel", accelerator_argument(machine));
    add("-kernel", machine.vmlinux);
    add("-initrd", path_of(initramfs));
    add("-append", append);
    add("-object",
        fmt::format("memory-backend-file,id=ram,size={},mem-path={},share={}", guest_memory_size,
                    path_of(memory), start == Start::Restore ? "off" : "on"));
    add("-object", fmt::format("memory-backend-file,id=shared,size={},mem-path={},share=on",
                               BATON_SHARED_SIZE, path_of(shared.file())));
    add("-chardev", fmt::format("socket,id=doorbell,fd={}", doorbell.theirs.get()));
    add("-chardev", fmt::format("socket,id=monitor,fd={}", monitor.theirs.get()));
    add("-chardev", fmt::format("file,id=serial,path={},append=on", path_of(log_)));
    add("-mon", "monitor,mode=control");
    add("-serial", "chardev:serial");
    if (start != Start::Boot) {
        add("-incoming", "defer");
    }

    std::vector<int> inherited = {initramfs.get(),       memory.get(),         shared.file().get(),
                                  doorbell.theirs.get(), monitor.theirs.get(), log_.get()};
    for (size_t index = 0; index < disks.size(); ++index) {
        add("-blockdev", disks[index].describe(fmt::format("disk{}", index)));
        std::ranges::copy(disks[index].descriptors(), std::back_inserter(inherited));
    }

    child_.emplace(Command{.arguments = arguments, .inherited = inherited}, log_);
    doorbell_ = std::move(doorbell.ours);
    monitor_socket_ = std::move(monitor.ours);
}

Qmp& Qemu::monitor() {
    return monitor_
               ? *monitor_
               : monitor_.emplace(std::move(monitor_socket_), [this] { check_how_it_ended(); });
}

Qemu::Event Qemu::wait() {
    pollfd readable = {doorbell_.get(), POLLIN, 0};
    const int ready = poll(&readable, 1, longest_wait_ms);
    check_interrupt();
    if (ready <= 0) {
        check_accelerator();
        return Event::Nothing;
    }

    std::array<char, 256> rings;
    if (read(doorbell_.get(), rings.data(), rings.size()) > 0) {
        return Event::Rang;
    }
    check_how_it_ended();
    return Event::Ended;
}

/// After such an error QEMU only pauses the VM, which would look like a kernel that hangs.
void Qemu::check_accelerator() const {
    if (accelerator_ != Accelerator::Kvm) {
        return;
    }
    if (const std::optional<std::string> error = kvm_error_in(log())) {
        throw broken("KVM cannot run the VM any further: " + printable(*error), remedy_for_kvm);
    }
}

/// QEMU exits with 0 on the signals that it catches, but says so.
void Qemu::check_how_it_ended() {
    const int status = child_ ? child_->wait() : 0;
    if ((WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) ||
        contains(log(), "terminating on signal")) {
        throw QemuKilled();
    }
}

bool Qemu::ended_by_reset() {
    return child_ && child_->wait() == 0;
}

std::string Qemu::log() const {
    const std::string whole = try_read_file(path_of(log_)).value_or("");
    std::string text;
    for (const std::string_view line : lines_of(whole)) {
        // That warning is about huge pages, and comes every time.
        if (!contains(line, "max_ram_below_4g")) {
            text += std::string(line) + "\n";
        }
    }
    return text;
}

} // namespace baton
