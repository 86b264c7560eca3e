#include "target/kernel/sched_ext.h"

#include "support/embedded.h"
#include "support/error.h"

#include <fmt/core.h>

namespace baton {
namespace {

fs::path scheduler_of(const Kernel& kernel) {
    return kernel.objects / "kernel/baton/scheduler.bpf";
}

} // namespace

bool has_sched_ext(const Kernel& kernel) {
    const std::string config = try_read_file(kernel.objects / ".config").value_or("");
    return config.find("\nCONFIG_SCHED_CLASS_EXT=y") != std::string::npos;
}

void add_scheduler(Initramfs& initramfs, const Kernel& kernel) {
    if (!has_sched_ext(kernel)) {
        throw bad_input(
            fmt::format("kernel {} (Linux {}) has no sched_ext, which programs and "
                        "--executor sched-ext need",
                        kernel.name, kernel.release),
            "Build it from Linux 6.12 or later, with CONFIG_SCHED_CLASS_EXT, CONFIG_BPF_SYSCALL, "
            "CONFIG_BPF_JIT and CONFIG_DEBUG_INFO_BTF. A test case with up to 8 threads can use "
            "--executor spin.");
    }

    add_program(initramfs, {BATON_LOADER_PATH, std::string(embedded_file("guest/load-scheduler"))},
                {BATON_SCHEDULER_PATH, read_file(scheduler_of(kernel))});
}

std::optional<std::string> describe_lost_control(uint32_t stall) {
    switch (stall) {
    case BATON_LOST_TO_WATCHDOG:
        return "The sched_ext watchdog ejected Baton's scheduler, as a task had been held back "
               "for as long as the kernel allows, which is 30 s at most. Make the runs shorter.";
    case BATON_LOST_SCHEDULER:
        return "The kernel ejected Baton's BPF scheduler; the run's console says why.";
    case BATON_LOST_TO_POLICY:
        return "A task of the test took a real-time scheduling policy, where sched_ext has no say. "
               "Leave that call out: Baton forces the order without it.";
    case BATON_LOST_UNYIELDING:
        return "A context waited for a stopped one at a place where it cannot yield. Only "
               "--executor spin can let the other go on there.";
    case BATON_LOST_NO_ROOM:
        return "Deferred work was asleep on every spare CPU, and the work or time-out that could "
               "have woken it had none to run on. Let fewer work items sleep at once.";
    default:
        return std::nullopt;
    }
}

} // namespace baton
