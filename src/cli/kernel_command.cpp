#include "cli/flags.h"
#include "support/json_text.h"
#include "support/text.h"
#include "target/kernel/build/kernel.h"

#include <algorithm>
#include <fmt/core.h>
#include <memory>

namespace baton {
namespace {

constexpr unsigned most_compilers = 4096;

struct KernelOptions {
    std::string name = KernelRequest().name;
    std::string source;
    std::string base_config;
    std::vector<std::string> fragments;
    std::vector<std::string> patches;
    std::string clang;
    unsigned jobs = 0;
    bool json = false;
};

void print_json(const Json& json) {
    fmt::print("{}", json_text(json));
}

Json settings_json(const std::vector<UnmetSetting>& settings) {
    Json list = Json::array();
    for (const auto& [wanted, actual] : settings) {
        list.push_back({{"option", wanted.option},
                        {"wanted", wanted.value},
                        {"actual", actual},
                        {"file", wanted.file},
                        {"line", wanted.line}});
    }
    return list;
}

Json commit_json(const Checkout& checkout) {
    return checkout.commit.empty() ? Json() : Json(checkout.commit);
}

ExitStatus build(const KernelOptions& options) {
    const KernelRequest request = {
        .name = options.name,
        .source = options.source,
        .base_config = options.base_config,
        .fragments = {options.fragments.begin(), options.fragments.end()},
        .patches = {options.patches.begin(), options.patches.end()},
        .clang = options.clang,
        .jobs = options.jobs,
    };

    Progress progress;
    const Stopwatch stopwatch;
    const auto [kernel, report] = build_kernel(request, progress);
    progress.clear();

    std::vector<UnmetSetting> dropped = report.config.dropped;
    std::ranges::copy(report.config.dropped_from_base, std::back_inserter(dropped));
    const std::string version =
        kernel.release +
        (kernel.checkout.commit.empty() ? "" : ", commit " + kernel.checkout.label());

    if (options.json) {
        print_json({{"format", json_format},
                    {"name", kernel.name},
                    {"release", kernel.release},
                    {"commit", commit_json(kernel.checkout)},
                    {"dirty", kernel.checkout.dirty},
                    {"id", kernel.id},
                    {"vmlinux", kernel.vmlinux.string()},
                    {"log", report.log.string()},
                    {"built", report.built},
                    {"compiled_files", report.compiled_files},
                    {"started_from", report.donor.empty() ? Json() : Json(report.donor)},
                    {"seconds", stopwatch.seconds()},
                    {"dropped_options", settings_json(dropped)},
                    {"overridden_options", settings_json(report.config.overridden)}});
    } else if (report.built) {
        fmt::print("Built the kernel {} (Linux {}) in {:.0f} s, compiling {}.\n", kernel.name,
                   version, stopwatch.seconds(), counted(report.compiled_files, "file"));
    } else {
        fmt::print("The kernel {} (Linux {}) is up to date.\n", kernel.name, version);
    }
    return ExitStatus::Pass;
}

std::string_view state_name(KernelState state) {
    switch (state) {
    case KernelState::Ready:
        return "ready";
    case KernelState::Outdated:
        return "outdated";
    case KernelState::Changed:
        return "changed";
    case KernelState::Building:
        return "building";
    case KernelState::Unfinished:
        return "unfinished";
    case KernelState::Damaged:
        break;
    }
    return "damaged";
}

Json origins_json(const std::vector<StoredFile>& files) {
    Json list = Json::array();
    for (const StoredFile& file : files) {
        list.push_back(file.origin);
    }
    return list;
}

Json kernel_json(const ListedKernel& kernel) {
    Json json = {{"name", kernel.name}, {"state", state_name(kernel.state)}};
    if (!kernel.manifest) {
        return json;
    }

    const Manifest& manifest = *kernel.manifest;
    if (manifest.finished) {
        json["release"] = manifest.release;
        json["id"] = manifest.id;
    }
    json["compiler"] = manifest.compiler;
    json["source"] = manifest.recipe.source.origin;
    json["source_gone"] = kernel.source_gone;
    json["commit"] = commit_json(manifest.recipe.source.checkout);
    json["dirty"] = manifest.recipe.source.checkout.dirty;
    json["base_config"] =
        manifest.recipe.base_config.key.empty() ? Json() : Json(manifest.recipe.base_config.origin);
    json["fragments"] = origins_json(manifest.recipe.fragments);
    json["patches"] = origins_json(manifest.recipe.patches);
    return json;
}

std::string describe_recipe(const Recipe& recipe, bool source_gone) {
    std::string text = recipe.source.origin + (source_gone ? " (gone)" : "");
    if (!recipe.source.checkout.commit.empty()) {
        text += " at " + recipe.source.checkout.label();
    }
    if (!recipe.base_config.key.empty()) {
        text += " with " + fs::path(recipe.base_config.origin).filename().string();
    }
    for (const std::vector<StoredFile>* files : {&recipe.fragments, &recipe.patches}) {
        for (const StoredFile& file : *files) {
            text += " + " + fs::path(file.origin).filename().string();
        }
    }
    return printable(text);
}

void print_table(const std::vector<ListedKernel>& kernels) {
    size_t name_width = std::string_view("name").size();
    size_t release_width = std::string_view("release").size();
    for (const ListedKernel& kernel : kernels) {
        name_width = std::max(name_width, kernel.name.size());
        release_width =
            std::max(release_width, kernel.manifest.value_or(Manifest()).release.size());
    }

    const auto print_row = [&](std::string_view name, std::string_view release,
                               std::string_view state, std::string_view recipe) {
        fmt::print("{:{}}  {:{}}  {:10}  {}\n", name, name_width, release, release_width, state,
                   recipe);
    };

    print_row("name", "release", "state", "built from");
    for (const auto& [name, state, manifest, source_gone] : kernels) {
        print_row(name, manifest && manifest->finished ? manifest->release : "-", state_name(state),
                  manifest ? describe_recipe(manifest->recipe, source_gone) : "-");
    }
}

ExitStatus list(const KernelOptions& options) {
    const std::vector<ListedKernel> kernels = list_kernels();

    if (options.json) {
        Json entries = Json::array();
        for (const ListedKernel& kernel : kernels) {
            entries.push_back(kernel_json(kernel));
        }
        print_json({{"format", json_format}, {"kernels", entries}});
    } else if (kernels.empty()) {
        fmt::print("No kernels yet. \"baton kernel build\" builds the default one.\n");
    } else {
        print_table(kernels);
    }
    return ExitStatus::Pass;
}

ExitStatus remove(const KernelOptions& options) {
    Progress progress;
    remove_kernel(options.name, progress);

    if (options.json) {
        print_json({{"format", json_format}, {"removed", options.name}});
    } else {
        fmt::print("Removed the kernel {}.\n", options.name);
    }
    return ExitStatus::Pass;
}

void add_build_options(CLI::App& command, KernelOptions& options) {
    // An unset shell variable must not quietly mean the default.
    const auto not_empty = [](const std::string& value) {
        return value.empty() ? std::string("the value is empty") : std::string();
    };

    add_value(command, "--name", "NAME", options.name, "The kernel's name (default: default)");
    add_value(command, "--source", "DIR|TARBALL", options.source,
              "A Linux source tree or tarball (default: Debian's linux-source-6.12)")
        ->check(not_empty);
    add_value(command, "--base-config", "FILE", options.base_config,
              "A .config to start from (default: Baton's own)")
        ->check(not_empty);
    add_value(command, "--config", "FRAGMENT", options.fragments,
              "A config fragment, or lockdep or preempt-rt; may be repeated");
    add_value(command, "--patch", "FILE", options.patches,
              "A patch, as for patch -p1; may be repeated");
    add_value(command, "--clang", "PROGRAM", options.clang,
              "The clang to use (default: the newest on PATH)")
        ->check(not_empty);
    add_value(command, "-j,--jobs", "N", options.jobs,
              "Compilers at once (default: one a processor)")
        ->check(CLI::Range(1U, most_compilers).description(""));
    command.footer("Example: baton kernel build --name fixed --source ~/linux --patch fix.patch");
}

} // namespace

void add_kernel_command(CLI::App& app, CommandBody& chosen) {
    CLI::App* kernel = app.add_subcommand("kernel", "Build, list and remove instrumented kernels");
    kernel->require_subcommand(1);
    kernel->footer("Example: baton kernel list");

    const auto options = std::make_shared<KernelOptions>();
    const auto add = [&](const char* name, const char* description,
                         ExitStatus (*action)(const KernelOptions&)) {
        CLI::App* command = kernel->add_subcommand(name, description);
        command->add_flag("--json", options->json, "Print the result as one JSON object");
        run_if_named(*command, chosen, options, action);
        return command;
    };

    add_build_options(*add("build", "Build a kernel, or bring it up to date", build), *options);
    add("list", "List the kernels in the cache", list);
    add("remove", "Remove a kernel from the cache", remove)
        ->footer("Example: baton kernel remove fixed")
        ->add_option("NAME", options->name, "The kernel's name")
        ->required();
}

} // namespace baton
