// A build has two halves. The first only adds to the store, so bad input leaves the kernel as it
// was, and those who use it are not disturbed. The second marks the manifest unfinished and then
// changes the tree, in steps that can each be cut short and done again.

#include "target/kernel/build/builder.h"

#include "support/digest.h"
#include "support/error.h"
#include "support/text.h"
#include "target/kernel/build/donor.h"
#include "target/kernel/build/estimate.h"
#include "target/kernel/build/layers.h"
#include "target/kernel/build/make.h"
#include "target/kernel/build/objects.h"
#include "target/kernel/build/origins.h"
#include "target/kernel/build/overlay.h"
#include "target/kernel/build/source.h"
#include "target/kernel/build/store.h"
#include "target/kernel/build/tool_versions.h"
#include "target/kernel/build/tree.h"

#include <algorithm>
#include <fmt/core.h>
#include <sched.h>
#include <sys/file.h>

namespace baton {
namespace {

unsigned processor_count() {
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) != 0) {
        return 1;
    }
    return static_cast<unsigned>(CPU_COUNT(&usable));
}

/// Whether .config can depend on the file.
bool affects_config(std::string_view path) {
    return path == "Makefile" || contains(path, "Kconfig") || path.starts_with("scripts/") ||
           (contains(path, "configs/") && path.ends_with(".config"));
}

std::string describe_first(const std::vector<UnmetSetting>& settings) {
    constexpr long shown = 12;
    if (std::ssize(settings) <= shown) {
        return describe(settings);
    }
    return fmt::format("{}\n  and {} more, which \"baton kernel build --json\" lists",
                       describe({settings.begin(), settings.begin() + shown}),
                       std::ssize(settings) - shown);
}

class Builder {
public:
    Builder(const KernelCache& cache, const KernelFolder& folder, BuildOrder order,
            std::optional<Manifest> previous, Progress& progress)
        : cache_(cache), folder_(folder), order_(std::move(order)), progress_(progress),
          previous_(std::move(previous)), store_(folder.store()) {}

    BuildOutcome run() && {
        take_in_order();
        plan_tree();
        plan_config();

        if (is_up_to_date()) {
            lock_ = wait_for(folder_.use_lock(), LockMode::Shared, folder_, progress_);
            report_config();
            keep_result_of(previous_.value_or(Manifest()));
            write_manifest(folder_.manifest(), manifest_);
        } else {
            check_tools();
            build();
        }

        report_.log = folder_.log();
        return {std::move(manifest_), std::move(report_), std::move(lock_)};
    }

private:
    void take_in_order() {
        Recipe& recipe = order_.recipe;
        if (!previous_) {
            donor_ = choose_donor(cache_, recipe, order_.toolchain.version);
        }
        if (donor_) {
            progress_.say(fmt::format("Starting from the kernel {}", donor_->folder.name));
            report_.donor = donor_->folder.name;
            previous_ = donor_->manifest;
            store_.add_all_of(Store(donor_->folder.store()));
        }

        for (const std::string& contents : order_.new_files) {
            store_.add(contents);
        }

        StoredSource& source = recipe.source;
        if (source.listing.empty() && !source.tarball.empty() && previous_ &&
            previous_->recipe.source.tarball == source.tarball) {
            source.listing = previous_->recipe.source.listing;
        }
        if (source.listing.empty()) {
            source.checkout = read_checkout(source);
            source.listing = import_source(source, folder_, store_, progress_);
        }

        manifest_.recipe = recipe;
        manifest_.compiler = order_.toolchain.version;
        manifest_.location = folder_.tree();
        manifest_.runtime = runtime_digest(cache_);
    }

    void plan_tree() {
        listing_ = parse_listing(store_.read(order_.recipe.source.listing));
        for (const StoredFile& patch : order_.recipe.patches) {
            apply_patch(patch, listing_, store_, folder_.scratch(), progress_);
        }
        add_runtime(cache_, listing_, store_);

        const auto makefile = listing_.find("Makefile");
        if (makefile == listing_.end()) {
            throw bad_input("the kernel source has no Makefile", "Use no patch that deletes it.");
        }
        manifest_.series = series_of(store_.read(makefile->second));
    }

    void plan_config() {
        layers_ = config_layers(cache_, order_.recipe, listing_, store_);

        std::string inputs = merge_config("", layers_) + order_.recipe.base_config.key +
                             manifest_.compiler + order_.toolchain.llvm;
        for (const auto& [path, key] : listing_) {
            if (affects_config(path)) {
                inputs += path;
                inputs += key;
            }
        }
        config_inputs_ = digest(inputs);
        manifest_.inputs = digest(config_inputs_ + format_listing(listing_));
    }

    bool is_up_to_date() const {
        return !donor_ && previous_ && previous_->inputs == manifest_.inputs &&
               is_whole(*previous_, folder_.vmlinux()) && fs::exists(config_file());
    }

    void keep_result_of(const Manifest& previous) {
        manifest_.location = previous.location;
        manifest_.config_inputs = previous.config_inputs;
        manifest_.finished = previous.finished;
        manifest_.release = previous.release;
        manifest_.id = previous.id;
        manifest_.vmlinux_stamp = previous.vmlinux_stamp;
    }

    /// Kconfig refuses an old clang. The other minimums are advice, and older tools often work.
    void check_tools() {
        const auto requirements = listing_.find(tool_requirements_file);
        if (requirements == listing_.end()) {
            return;
        }

        const std::vector<OldTool> old_tools =
            find_old_tools(store_.read(requirements->second), order_.toolchain);
        if (old_tools.empty()) {
            return;
        }

        const std::string need =
            fmt::format("Linux {} asks for {}", manifest_.series, describe_old_tools(old_tools));
        if (std::ranges::find(old_tools, "clang", &OldTool::program) != old_tools.end()) {
            throw broken(need, "Install a newer clang, with the lld and LLVM of its version.");
        }
        progress_.say(need + ". Baton tries what there is.");
    }

    void build() {
        lock_ = wait_for(folder_.use_lock(), LockMode::Exclusive, folder_, progress_);
        progress_.say(fmt::format("Building the kernel {}: Linux {}, {}\nLog: {}", folder_.name,
                                  manifest_.series, manifest_.compiler, folder_.log().string()));
        write_file(folder_.log(), "");

        if (previous_) {
            reuse_objects(*previous_);
        }
        donor_.reset();
        write_manifest(folder_.manifest(), manifest_);

        sync_tree(folder_.tree(), listing_, store_);
        configure();
        report_config();
        compile();
        finish();
    }

    /// Leaves objects that make can trust. Until the new manifest is written, the old one still
    /// holds: each step either deletes vmlinux or changes nothing that a user of it sees.
    void reuse_objects(const Manifest& previous) {
        if (previous.series != manifest_.series) {
            fs::remove(folder_.vmlinux());
            fs::remove_all(folder_.objects());
            return;
        }

        if (donor_) {
            clone_tree(donor_->folder.tree(), folder_.tree());
        }
        if (previous.location != manifest_.location) {
            relocate_objects(folder_.objects(), previous.location, manifest_.location);
        }
        if (!is_whole(previous, folder_.vmlinux())) {
            discard_partial_objects(folder_.objects());
        }

        manifest_.id = previous.id;
        if (previous.config_inputs == config_inputs_ && fs::exists(config_file())) {
            manifest_.config_inputs = config_inputs_;
        }
    }

    void configure() {
        if (manifest_.config_inputs == config_inputs_) {
            return;
        }

        const auto watch = [&](std::string_view) {
            progress_.status("Configuring");
        };
        std::string start;
        if (layers_.base.empty()) {
            make("tinyconfig", watch);
            start = read_file(config_file());
        }
        write_file(config_file(), merge_config(start, layers_));
        make("olddefconfig", watch);

        manifest_.config_inputs = config_inputs_;
        write_manifest(folder_.manifest(), manifest_);
    }

    void report_config() {
        config_ = parse_config(read_file(config_file()));
        report_.config = check_config(config_, layers_);
        const ConfigReport& report = report_.config;

        if (!report.overridden.empty()) {
            progress_.say("Options that Baton needs otherwise:\n" + describe(report.overridden));
        }
        if (!report.dropped.empty()) {
            progress_.say(
                "Options that Kconfig dropped (unknown, or ruled out by other options):\n" +
                describe(report.dropped));
        }
        if (!report.dropped_from_base.empty()) {
            progress_.say("Options of the base config that Kconfig changed:\n" +
                          describe_first(report.dropped_from_base));
        }
        if (!report.unsupported.empty()) {
            throw bad_input(
                fmt::format("Linux {} does not support, with this config:\n{}", manifest_.series,
                            describe(report.unsupported)),
                "Use a source that has the option for x86, or leave that --config out.");
        }
        if (!report.missing.empty()) {
            throw failure("options that Baton needs do not hold:\n" + describe(report.missing),
                          fmt::format("See what they depend on in Kconfig, and compare with {}",
                                      config_file().string()));
        }
    }

    void compile() {
        BuildEstimate estimate(guess_file_count(config_), count_objects(folder_.objects()), jobs());

        const Stopwatch stopwatch;
        const auto watch = [&](std::string_view output) {
            for (const std::string_view line : lines_of(output)) {
                estimate.observe(line, stopwatch.seconds());
            }
            progress_.status("Building: " + estimate.status(stopwatch.seconds()));
        };

        // The runtime goes first, so that a kernel which it does not fit is told so at once.
        make("kernel/baton/", watch);
        make("vmlinux", watch);
        progress_.clear();

        report_.built = true;
        report_.compiled_files = estimate.compiled_files();
    }

    void finish() {
        const std::string id = digest_file(folder_.vmlinux());
        if (id != manifest_.id) {
            fs::remove_all(folder_.derived());
        }

        // A change to a module's source leaves vmlinux as it was.
        fs::remove_all(folder_.derived() / "modules");

        manifest_.id = id;
        manifest_.release = trim(read_file(folder_.objects() / "include/config/kernel.release"));
        manifest_.vmlinux_stamp = vmlinux_stamp(folder_.vmlinux());
        manifest_.finished = true;
        write_manifest(folder_.manifest(), manifest_);

        discard_unused_files();

        // The change of mode is not atomic, but whoever else would change the kernel waits for the
        // build lock.
        if (flock(lock_.get(), LOCK_SH) != 0) {
            throw system_failure("lock " + folder_.use_lock().string());
        }
    }

    void discard_unused_files() {
        const Recipe& recipe = manifest_.recipe;
        std::unordered_set<std::string> wanted = {recipe.source.listing, recipe.base_config.key};
        for (const auto& [path, key] : parse_listing(store_.read(recipe.source.listing))) {
            wanted.insert(key);
        }
        for (const auto& [path, key] : listing_) {
            wanted.insert(key);
        }
        for (const StoredFile& fragment : recipe.fragments) {
            wanted.insert(fragment.key);
        }
        for (const StoredFile& patch : recipe.patches) {
            wanted.insert(patch.key);
        }
        store_.keep_only(wanted);
    }

    void make(const std::string& target, const std::function<void(std::string_view)>& watch) {
        if (Make{folder_, order_.toolchain, jobs(), lock_}.run(target, watch)) {
            return;
        }

        const std::string log = read_file(folder_.log());
        const std::string error = first_error(log);
        const std::string shown(trim(indent(printable(error), "  ")));
        const std::string cause =
            fmt::format("the kernel {} does not build:\n  {}", folder_.name, shown);
        const std::string see_log = "The whole log is " + folder_.log().string();
        if (machine_is_at_fault(log)) {
            throw broken(cause, see_log + "\nThe disk or the memory ran out. Free some space, or "
                                          "use fewer --jobs; the next build carries on from here.");
        }
        if (runtime_is_at_fault(error)) {
            throw broken(fmt::format("Baton does not support the kernel {} (Linux {}), as its "
                                     "runtime does not fit that source:\n  {}",
                                     folder_.name, manifest_.series, shown),
                         see_log +
                             "\nThis is a limit of Baton's, and no mistake in the source. "
                             "Use a newer Baton, or a kernel in which that code is as it was.");
        }
        throw failure(cause, see_log);
    }

    /// Bad input if the user had a hand in what is built.
    Error failure(const std::string& cause, const std::string& hint) const {
        const Recipe& recipe = order_.recipe;
        if (recipe.source.stock && recipe.base_config.key.empty() && recipe.fragments.empty() &&
            recipe.patches.empty()) {
            return broken(cause, hint + "\nThis is the stock source: try another --clang, or "
                                        "report it as a bug in Baton.");
        }
        return bad_input(cause, fmt::format("{}\nMend the source, patch or fragment, and give it "
                                            "to \"baton kernel build --name {}\" again.",
                                            hint, folder_.name));
    }

    unsigned jobs() const { return order_.jobs > 0 ? order_.jobs : processor_count(); }
    fs::path config_file() const { return folder_.objects() / ".config"; }

    const KernelCache& cache_;
    const KernelFolder& folder_;
    BuildOrder order_;
    Progress& progress_;

    /// Describes the objects to start from: the kernel's own, or the donor's.
    std::optional<Manifest> previous_;
    std::optional<Donor> donor_;
    Store store_;

    Listing listing_;
    ConfigLayers layers_;
    std::string config_inputs_;
    ConfigValues config_;

    Descriptor lock_;
    Manifest manifest_;
    BuildReport report_;
};

/// Clears away what no later build can use: without a manifest, that is the whole folder.
void tidy(const KernelFolder& folder) {
    std::error_code ignored;
    fs::remove_all(fs::exists(folder.manifest(), ignored) ? folder.scratch() : folder.path,
                   ignored);
}

} // namespace

BuildOutcome bring_up_to_date(const KernelCache& cache, const KernelFolder& folder,
                              BuildOrder order, Progress& progress) {
    std::optional<Manifest> previous = read_manifest(folder.manifest());
    if (!previous && fs::exists(folder.path)) {
        const Descriptor lock = wait_for(folder.use_lock(), LockMode::Exclusive, folder, progress);
        fs::remove_all(folder.path);
    }
    tidy(folder);

    try {
        BuildOutcome outcome =
            Builder(cache, folder, std::move(order), std::move(previous), progress).run();
        tidy(folder);
        return outcome;
    } catch (...) {
        tidy(folder);
        throw;
    }
}

} // namespace baton
