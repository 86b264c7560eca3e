#include "target/kernel/kernel_target.h"

#include "support/error.h"
#include "support/text.h"
#include "symbols/kernel_symbols.h"
#include "target/kernel/initramfs.h"
#include "target/kernel/machine_checks.h"
#include "target/kernel/preparation.h"
#include "target/kernel/rules.h"
#include "target/kernel/session.h"
#include "target/kernel/uninstrumented.h"

#include <algorithm>
#include <fmt/core.h>

namespace baton {
namespace {

class KernelTarget final : public Target {
public:
    KernelTarget(const TestCase& test, KernelTargetOptions options, Kernel kernel, Machine machine,
                 std::optional<Preparation> preparation,
                 const std::vector<std::string>& guest_libraries, Progress& progress)
        : test_(test), options_(std::move(options)),
          keys_(options_.work_keys ? options_.work_keys : std::make_shared<WorkKeys>()),
          kernel_(std::move(kernel)), snapshot_(kernel_, std::move(machine), progress),
          uninstrumented_(kernel_.objects,
                          preparation ? preparation->modules : std::span<const BuiltModule>()),
          code_(prepared_symbols(std::move(preparation)), linux_rules()) {
        files_.push_back({BATON_TEST_PATH, test.image});
        for (const Library& library : test.libraries) {
            if (std::ranges::find(guest_libraries, library.name) == guest_libraries.end()) {
                files_.push_back(
                    {BATON_LIBRARY_FOLDER "/" + library.name, read_file(library.path)});
            }
        }
    }

    Run execute(const Plan& plan) override {
        if (session_ && session_->has_begun_another(plan)) {
            session_.reset();
        }
        if (!session_ && warms_up()) {
            if (std::optional<Run> run = warm_up(plan)) {
                return std::move(*run);
            }
        }

        const bool fresh = !session_;
        Attempt attempt = run_in_guest(plan);

        // Earlier runs may have used up something that outlives a process, such as a queue's name.
        if (attempt.failed_in_setup() && !fresh) {
            needs_snapshot_ |= session_ && session_->requests() <= requests_after_warm_up_ + 1;
            session_.reset();
            attempt = run_in_guest(plan);
        }
        return conclude(std::move(attempt));
    }

    bool can_work_ahead() const override { return true; }

    void begin(const Plan& plan) override {
        if (session_) {
            session_->begin(plan, settings(), *keys_);
        }
    }

    void start_afresh() override { session_.reset(); }

    const CodeMap& code() const override { return code_; }

    Account account() const override {
        if (restores_every_run()) {
            return {warm_ups_, "snapshot",
                    needs_snapshot_ ? "its set-up fails in a kernel that has run it before" : "",
                    warm_up_failure_, version()};
        }
        return {warm_ups_, forks() ? "fork" : "reset", fork_reason_, warm_up_failure_, version()};
    }

private:
    /// Only a VM that has loaded the modules can tell where they are.
    std::unique_ptr<Symbols> prepared_symbols(std::optional<Preparation> preparation) {
        auto symbols = open_kernel_symbols(kernel_.vmlinux, kernel_.objects, kernel_.source);
        if (preparation) {
            prepare(snapshot_, std::move(*preparation), *symbols);
        }
        return symbols;
    }

    KernelVersion version() const {
        return {kernel_.name,           kernel_.release,     kernel_.checkout.commit,
                kernel_.checkout.dirty, kernel_.patch_count, kernel_.source_gone};
    }

    bool forks() const { return options_.isolation != Isolation::Auto || !fork_reason_.empty(); }
    bool restores_every_run() const {
        return options_.isolation == Isolation::Snapshot || needs_snapshot_;
    }
    bool warms_up() const { return !restores_every_run() && warm_up_failure_.empty(); }

    /// A VM's first run takes page faults and fills caches that no later one does, so its points
    /// would not recur. One run without actions comes first. Returns it only if it failed and was
    /// what the plan asks for anyway.
    std::optional<Run> warm_up(const Plan& plan) {
        const Plan plain = {.first = plan.first, .order = plan.order};
        Attempt attempt = run_in_guest(plain);

        if (!attempt.run.failure && !attempt.run.skipped) {
            ++warm_ups_;
            requests_after_warm_up_ = session_ ? session_->requests() : 0;
            return std::nullopt;
        }
        if (plain == plan || attempt.failed_in_setup()) {
            return conclude(std::move(attempt));
        }

        ++warm_ups_;
        warm_up_failure_ = attempt.run.failure ? attempt.run.failure->title : "skipped";
        session_.reset();
        return std::nullopt;
    }

    Run conclude(Attempt attempt) {
        if (restores_every_run()) {
            session_.reset();
        }
        if (!attempt.failed_in_setup() || !attempt.run.failure) {
            uninstrumented_.report(attempt.run, code_);
            return std::move(attempt.run);
        }

        const Failure& failure = *attempt.run.failure;
        const bool loading = attempt.phase < BATON_PHASE_SETUP;
        const std::string output = indent(last_lines(attempt.run.output, 10), "  ");
        throw bad_input(
            fmt::format("{} failed {}, before any thread ran: {}{}", test_.path.string(),
                        loading ? "while it was loaded" : "in test_setup", failure.title,
                        output.empty() ? "" : "\n" + output),
            failure.kind == "hang"
                ? "Make it return; if it only needs longer, raise --run-timeout."
                : "Mend the test. It runs as root in the VM, in an empty /tmp, with no network.");
    }

    /// Asks again where the guest did not get to the test.
    Attempt run_in_guest(const Plan& plan) {
        for (bool first_try = true;; first_try = false) {
            const bool fresh = !session_;
            const bool forked = forks();
            Attempt attempt = request(plan);
            if (attempt.phase == BATON_PHASE_ABANDONED && !forked && forks()) {
                // The set-up may have run, and the kernel should not show it.
                session_.reset();
            } else if (attempt.phase != BATON_PHASE_IDLE || (attempt.kernel_failed && !fresh)) {
                return attempt;
            } else if (first_try) {
                session_.reset();
                if (fresh) {
                    snapshot_.make_anew(attempt.run.failure ? attempt.run.failure->title : "");
                }
            } else {
                throw broken("the VM does not start the test" +
                                 (attempt.run.failure ? ": " + attempt.run.failure->title : ""),
                             "Check the patches and options that the kernel was built with.");
            }
        }
    }

    Request settings() const {
        return {.must_fork = forks(),
                .time_out = options_.run_time_out,
                .record_limit = options_.record_limit,
                .eager_timers = options_.eager_timers};
    }

    Attempt request(const Plan& plan) {
        // An error leaves the VM in no known state.
        std::unique_ptr<Session> session = std::move(session_);
        if (!session) {
            session = std::make_unique<Session>(snapshot_, test_, files_, code_);
        }

        Attempt attempt = session->run(plan, settings(), *keys_);
        if (!forks()) {
            fork_reason_ = attempt.fork_reason;
        }
        if (attempt.reusable) {
            session_ = std::move(session);
        }
        return attempt;
    }

    TestCase test_;
    KernelTargetOptions options_;
    std::shared_ptr<WorkKeys> keys_;
    Kernel kernel_;
    Snapshot snapshot_;
    UninstrumentedCode uninstrumented_;
    CodeMap code_;
    std::vector<GuestFile> files_;

    std::unique_ptr<Session> session_;
    std::string fork_reason_;
    bool needs_snapshot_ = false;
    std::string warm_up_failure_;
    uint32_t requests_after_warm_up_ = 0;
    uint64_t warm_ups_ = 0;
};

/// One for each thread, some for deferred work, and one for housekeeping. Few sizes mean few boots.
unsigned cpus_for(const TestCase& test) {
    return test.thread_count <= 3 ? 8 : 16;
}

/// All but the modules, which need the kernel.
std::optional<Preparation> plan_preparation(const Equipment& equipment, const Initramfs& initramfs,
                                            double time_out) {
    if (equipment.modules.empty() && equipment.disks.empty() && equipment.setup.empty()) {
        return std::nullopt;
    }

    Preparation preparation = {.script = equipment.setup,
                               .files = setup_files(equipment.setup, initramfs.libraries),
                               .time_out = time_out};
    for (const std::string& disk : equipment.disks) {
        preparation.disks.push_back(Disk::open(disk));
    }
    return preparation;
}

} // namespace

std::unique_ptr<Target> make_kernel_target(const TestCase& test, const KernelTargetOptions& options,
                                           const Equipment& equipment, Progress& progress) {
    // A missing program or file should not wait for the end of a kernel build to show.
    check_machine(equipment);
    const fs::path qemu = require_program("qemu-system-x86_64", "qemu-system-x86");
    Initramfs initramfs = make_initramfs();
    std::optional<Preparation> preparation =
        plan_preparation(equipment, initramfs, options.setup_time_out);

    Kernel kernel = open_kernel(options.kernel, progress);
    if (preparation) {
        preparation->modules = build_modules(kernel, equipment.modules, progress);
    }

    const Machine machine = {.qemu = qemu,
                             .vmlinux = kernel.vmlinux,
                             .initramfs = std::move(initramfs.archive),
                             .accelerator = options.allow_kvm && kvm_is_available()
                                                ? Accelerator::Kvm
                                                : Accelerator::Emulation,
                             .cpus = cpus_for(test),
                             .parallel = options.parallel,
                             .boot_arguments = equipment.boot_arguments,
                             .devices = equipment.devices,
                             .disk_count = equipment.disks.size()};
    return std::make_unique<KernelTarget>(test, options, std::move(kernel), machine,
                                          std::move(preparation), initramfs.libraries, progress);
}

} // namespace baton
