#include "target/prerequisites.h"

#include "support/error.h"
#include "support/process.h"
#include "support/text.h"
#include "target/kernel/build/kernel.h"
#include "target/kernel/build/source.h"
#include "target/kernel/build/toolchain.h"
#include "target/kernel/vm/kvm.h"
#include "target/process/build/compiler.h"

#include <algorithm>
#include <fmt/core.h>
#include <unistd.h>

namespace baton {
namespace {

using Purpose = Prerequisite::Purpose;

constexpr double gigabyte = 1e9;
constexpr double room_for_a_kernel = 4 * gigabyte;

/// `check` returns what it found, or throws what a command would.
Prerequisite checked(Prerequisite wanted, const std::function<std::string()>& check) {
    try {
        wanted.details = check();
        wanted.is_met = true;
    } catch (const Error& error) {
        wanted.details = error.what();
        if (wanted.packages.empty() || error.status() == ExitStatus::BadInput) {
            wanted.packages.clear();
            wanted.remedy = error.remedy();
        }
    }
    return wanted;
}

Prerequisite program(const std::string& name, const std::string& package, Purpose purpose,
                     std::string_view use) {
    const std::optional<fs::path> found = find_program(name);
    return {name, purpose, found.has_value(),
            found ? found->string() : fmt::format("needed for {}", use), package};
}

/// A compiler can be installed without libc's headers, so it is put to work.
std::string try_compiler(Language language) {
    const Compiler compiler = compiler_for_source(language);
    const TemporaryDirectory folder;
    const fs::path source = folder.path() / (language == Language::C ? "main.c" : "main.cpp");
    write_file(source, "#include <pthread.h>\nint main(void) { return 0; }\n");

    Command command = {.arguments = compiler.program, .directory = folder.path()};
    command.arguments.push_back(source);
    const CommandResult result = run_command(command);
    if (!result.succeeded) {
        throw broken(fmt::format("{} cannot build a program: {}", compiler.program.back(),
                                 split(result.output, '\n').front()));
    }
    return find_program(compiler.program.back()).value_or(compiler.program.back());
}

fs::path nearest_existing(fs::path path) {
    std::error_code ignored;
    while (!fs::exists(path, ignored) && path.has_relative_path()) {
        path = path.parent_path();
    }
    return path;
}

std::string try_cache() {
    return writable_cache_folder("wrappers").parent_path();
}

bool has_built_kernel() {
    try {
        return std::ranges::any_of(list_kernels(), [](const ListedKernel& kernel) {
            return kernel.manifest && kernel.manifest->finished;
        });
    } catch (const Error&) {
        return false;
    }
}

std::string try_kernel_cache(bool has_kernel) {
    const KernelCache cache = user_kernel_cache();
    if (!can_write(cache.root)) {
        if (has_kernel) {
            return "the cache is read-only, and has a kernel";
        }
        throw broken("cannot write in " + cache.root.string(),
                     "Set XDG_CACHE_HOME to a folder of your own.");
    }
    check_path_suits_kbuild(KernelFolder(cache, KernelRequest().name));

    const auto room = static_cast<double>(fs::space(nearest_existing(cache.root)).available);
    if (!has_kernel && room < room_for_a_kernel) {
        throw broken(fmt::format("{:.1f} GB are free, and a kernel takes up to {:.0f}",
                                 room / gigabyte, room_for_a_kernel / gigabyte),
                     "Make room, or set XDG_CACHE_HOME to a folder on another disk.");
    }
    return fmt::format("{:.0f} GB free", room / gigabyte);
}

Prerequisite kernel_source(bool has_kernel) {
    const fs::path stock = user_kernel_cache().stock_source;
    Prerequisite source = {"kernel source", Purpose::Kernels, true, stock};

    if (access(stock.c_str(), R_OK) != 0) {
        source.is_met = has_kernel;
        source.details = has_kernel ? "in the cache" : "there is no " + stock.string();
        source.remedy = stock_source_remedy;
    }
    return source;
}

void add_for_kernels(std::vector<Prerequisite>& all) {
    all.push_back(program("qemu-system-x86_64", "qemu-system-x86", Purpose::Kernels, "the VM"));
    all.push_back(program("busybox", "busybox-static", Purpose::Kernels, "the VM's shell"));
    for (const BuildTool& tool : survey_build_tools()) {
        all.push_back({tool.name, Purpose::Kernels, tool.is_there, std::string(trim(tool.details)),
                       tool.packages});
    }

    const bool has_kernel = has_built_kernel();
    all.push_back(kernel_source(has_kernel));
    all.push_back(checked({"room for kernels", Purpose::Kernels},
                          [&] { return try_kernel_cache(has_kernel); }));

    all.push_back(program("qemu-img", "qemu-utils", Purpose::Optional, "--disk"));

    const std::optional<std::string> obstacle = obstacle_to_kvm();
    all.push_back({"KVM", Purpose::Optional, !obstacle,
                   obstacle ? "VMs are emulated, which is slower: " + *obstacle : "/dev/kvm"});
}

} // namespace

std::vector<Prerequisite> check_prerequisites(bool for_kernels) {
    std::vector<Prerequisite> all = {
        checked({.name = "C compiler", .purpose = Purpose::Programs, .packages = "gcc libc6-dev"},
                [] { return try_compiler(Language::C); }),
        checked({"cache", Purpose::Programs}, try_cache)};
    if (for_kernels) {
        add_for_kernels(all);
    }

    all.push_back(checked({.name = "C++ compiler", .packages = "g++"},
                          [] { return try_compiler(Language::Cxx); }));
    all.push_back(program("gdb", "gdb", Purpose::Optional, "replay --gdb"));
    all.push_back(program("sbatch", "slurm-client", Purpose::Optional, "--slurm"));

    std::ranges::stable_sort(all, {}, &Prerequisite::purpose);
    return all;
}

} // namespace baton
