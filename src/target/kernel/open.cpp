// Chooses the executor and the machine for a test, and gathers what they need.

#include "support/error.h"
#include "target/kernel/sched_ext.h"
#include "target/kernel/self_test/self_test.h"
#include "target/kernel/target_parts.h"
#include "target/kernel/vm/kvm.h"
#include "target/kernel/vm/machine_checks.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton {
namespace {

/// One for each thread, some for deferred work, and one for housekeeping. Few sizes mean few boots.
unsigned cpus_for(const GuestTest& test) {
    return test.thread_count <= 3 ? 8 : 16;
}

/// All but the modules, which need the kernel.
std::optional<Preparation> plan_preparation(const VmConfig& vm_config, const Initramfs& initramfs,
                                            double time_out) {
    if (vm_config.modules.empty() && vm_config.disks.empty() && vm_config.setup.empty()) {
        return std::nullopt;
    }

    Preparation preparation = {.script = vm_config.setup,
                               .files = setup_files(vm_config.setup, initramfs.libraries),
                               .time_out = time_out};
    for (const std::string& disk : vm_config.disks) {
        preparation.disks.push_back(Disk::open(disk));
    }
    return preparation;
}

Kernel kernel_for(const RunOptions& options, const KernelTargetOptions& needs, Progress& progress) {
    return needs.is_kernel_open ? reopen_kernel(options.kernel, progress)
                                : open_kernel(options.kernel, progress);
}

bool fits_spin_executor(const GuestTest& test) {
    return !test.is_program && test.thread_count <= BATON_THREAD_CPUS;
}

bool stops_at_all_points(const Settings& settings) {
    return settings.grain.value_or(Grain::AllPoints) == Grain::AllPoints;
}

void check_spin_executor(const GuestTest& test, const Settings& settings) {
    if (!fits_spin_executor(test)) {
        throw bad_input(fmt::format("{} {}, and the spin executor needs a CPU for each of up to {} "
                                    "threads of a test case",
                                    test.path.string(),
                                    test.is_program
                                        ? "is a program"
                                        : fmt::format("has {} threads", test.thread_count),
                                    BATON_THREAD_CPUS),
                        "Use --executor sched-ext.");
    }
    if (!stops_at_all_points(settings)) {
        throw bad_input("the spin executor stops at all points",
                        "Leave --points out, or use --executor sched-ext.");
    }
}

/// The user's devices, boot arguments and modules stay out of it. Without those, the test's own VM
/// starts from the same snapshot.
std::vector<std::string> missing_hooks_of(const Kernel& kernel, Executor executor, Machine machine,
                                          Progress& progress) {
    // It is the VM's first run, and a busy machine must not make a hang of it.
    constexpr double time_out = 120;

    machine.boot_arguments.clear();
    machine.devices.clear();
    machine.disk_count = 0;

    return find_missing_hooks(kernel, executor, [&](GuestTest test) {
        TargetParts parts = {
            .test = std::move(test),
            .options = {.isolation = Isolation::Snapshot, .run_time_out = time_out},
            .kernel = reopen_kernel(kernel.name, progress),
            .machine = std::move(machine)};
        parts.options.settings.executor = executor;
        return start_kernel_target(std::move(parts), progress)->execute({});
    });
}

/// LTP's tests look there for the kernel's options and drivers, and give up without them.
void add_kernel_description(GuestTest& test, const Kernel& kernel) {
    const std::string modules = "/lib/modules/" + kernel.release;
    const std::vector<GuestFile> files = {
        {guest_config_path, try_read_file(kernel.objects / ".config").value_or("")},
        {modules + "/modules.builtin",
         try_read_file(kernel.objects / "modules.builtin").value_or("")},
        {modules + "/modules.dep", ""}};

    // The user's own copies come later, and replace these.
    test.files.insert(test.files.begin(), files.begin(), files.end());
}

std::unique_ptr<Target> open_with(Executor executor, GuestTest test, RunOptions options,
                                  KernelTargetOptions needs, Progress& progress) {
    const VmConfig& vm_config = options.settings.vm_config;

    // A missing program or file should not wait for the end of a kernel build to show.
    check_machine(vm_config);
    const fs::path qemu = require_program("qemu-system-x86_64", "qemu-system-x86");
    Initramfs initramfs = make_initramfs();
    std::optional<Preparation> preparation =
        plan_preparation(vm_config, initramfs, options.setup_time_out);

    Kernel kernel = kernel_for(options, needs, progress);
    if (preparation) {
        preparation->modules = build_modules(kernel, vm_config.modules, progress);
    }
    if (executor == Executor::SchedExt) {
        add_scheduler(initramfs, kernel);
    }
    for (const Library& library : test.libraries) {
        if (std::ranges::find(initramfs.libraries, library.name) == initramfs.libraries.end()) {
            test.files.push_back(
                {BATON_LIBRARY_FOLDER "/" + library.name, read_file(library.path)});
        }
    }

    if (test.is_program) {
        add_kernel_description(test, kernel);
    }

    Machine machine = {.qemu = qemu,
                       .vmlinux = kernel.vmlinux,
                       .initramfs = std::move(initramfs.archive),
                       .accelerator = !options.emulates && !obstacle_to_kvm()
                                          ? Accelerator::Kvm
                                          : Accelerator::Emulation,
                       .cpus = cpus_for(test),
                       .isolates_cpus = executor == Executor::Spin,
                       .parallel = needs.parallel,
                       .boot_arguments = vm_config.boot_arguments,
                       .devices = vm_config.devices,
                       .disk_count = vm_config.disks.size()};

    // Runs without the baton have no trace, and use no hook.
    std::vector<std::string> missing_hooks;
    if (!needs.parallel) {
        missing_hooks = missing_hooks_of(kernel, executor, machine, progress);
    }

    options.settings.executor = executor;
    return start_kernel_target({std::move(test), std::move(options), std::move(needs),
                                std::move(kernel), std::move(machine), std::move(preparation),
                                std::move(missing_hooks)},
                               progress);
}

/// Most test cases that can fork do so only in their set-up, so it takes a run to tell.
bool threads_spawn(const GuestTest& test, RunOptions options, KernelTargetOptions needs,
                   Progress& progress) {
    if (!test.may_spawn || !has_sched_ext(kernel_for(options, needs, progress))) {
        return false;
    }

    needs.work_keys = nullptr;
    options.isolation = Isolation::Snapshot;
    return open_with(Executor::Spin, test, options, needs, progress)
               ->execute({})
               .losses.uncontrolled_tasks > 0;
}

Executor choose_executor(const GuestTest& test, const RunOptions& options,
                         const KernelTargetOptions& needs, Progress& progress) {
    const Settings& settings = options.settings;
    if (settings.executor == Executor::Spin) {
        check_spin_executor(test, settings);
    }
    if (needs.parallel) {
        return fits_spin_executor(test) ? Executor::Spin : Executor::None;
    }
    if (settings.executor != Executor::None) {
        return settings.executor;
    }

    const bool needs_sched_ext = !fits_spin_executor(test) || !stops_at_all_points(settings) ||
                                 threads_spawn(test, options, needs, progress);
    return needs_sched_ext ? Executor::SchedExt : Executor::Spin;
}

} // namespace

std::unique_ptr<Target> make_kernel_target(const GuestTest& test, const RunOptions& options,
                                           const KernelTargetOptions& needs, Progress& progress) {
    return open_with(choose_executor(test, options, needs, progress), test, options, needs,
                     progress);
}

} // namespace baton
