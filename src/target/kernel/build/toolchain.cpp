#include "target/kernel/build/toolchain.h"

#include "support/error.h"
#include "support/packages.h"
#include "support/process.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <fmt/format.h>
#include <optional>
#include <set>
#include <unistd.h>

namespace baton {
namespace {

/// The first whose KASAN gives memcpy and its kin the hooks' prefix.
constexpr int oldest_clang = 16;
constexpr std::string_view clang_packages = "clang-22 lld-22 llvm-22";

constexpr std::array llvm_tools = {"ld.lld",       "llvm-ar",      "llvm-nm",   "llvm-objcopy",
                                   "llvm-objdump", "llvm-readelf", "llvm-strip"};

struct Need {
    const char* name;
    const char* package;
};

constexpr std::array<Need, 11> programs = {{
    {"make", "make"},
    {"gcc", "gcc"},
    {"flex", "flex"},
    {"bison", "bison"},
    {"bc", "bc"},
    {"pahole", "pahole"},
    {"patch", "patch"},
    {"tar", "tar"},
    {"xz", "xz-utils"},
    {"perl", "perl"},
    {"python3", "python3"},
}};

constexpr std::array<Need, 2> headers = {{{"libelf.h", "libelf-dev"}, {"zlib.h", "zlib1g-dev"}}};

constexpr std::array kept_variables = {"PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH",
                                       "PKG_CONFIG_PATH"};

std::string user_search_path() {
    const char* path = std::getenv("PATH");
    return path != nullptr ? path : "/usr/bin:/bin";
}

/// 0 if `text` does not start with a number.
int leading_number(std::string_view text) {
    int number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    return number;
}

std::string version_line(const std::string& program) {
    const CommandResult result =
        run_command({.arguments = {program, "--version"}, .environment = plain_environment()});
    return result.succeeded ? std::string(split(result.output, '\n').front()) : "";
}

int major_version(std::string_view line, std::string_view marker) {
    const size_t at = line.find(marker);
    return at == std::string_view::npos ? 0 : leading_number(line.substr(at + marker.size()));
}

struct Probe {
    Toolchain toolchain;
    int major = 0;
    /// Why it will not do; empty if it will.
    std::string flaw;
};

Probe probe(const std::string& clang) {
    const std::optional<fs::path> program = find_program(clang);
    if (!program) {
        return {.flaw = "there is no such program"};
    }

    const std::string name = program->filename();
    if (name != "clang" && !name.starts_with("clang-")) {
        return {.flaw = "Kbuild needs it to be named clang or clang-VERSION"};
    }

    const std::string version = version_line(*program);
    const int major = major_version(version, "clang version ");
    if (major == 0) {
        return {.flaw = "its --version is not that of clang"};
    }
    if (major < oldest_clang) {
        return {.flaw = fmt::format("it is version {}, and {} is the oldest that will do", major,
                                    oldest_clang)};
    }

    // Kbuild takes a folder or a suffix but not both, so a folder goes on PATH.
    const bool has_folder = contains(clang, "/");
    const std::string suffix = name.substr(std::string_view("clang").size());
    const auto find_tool = [&](const std::string& tool) {
        const std::optional<fs::path> beside =
            find_program((program->parent_path() / (tool + suffix)).native());
        return has_folder && beside ? beside : find_program(tool + suffix);
    };

    for (const char* tool : llvm_tools) {
        if (!find_tool(tool)) {
            return {.flaw = fmt::format("{}{} is missing", tool, suffix)};
        }
    }
    if (suffix.empty() &&
        major_version(version_line(find_tool("ld.lld").value_or("ld.lld")), "LLD ") != major) {
        return {.flaw = fmt::format("ld.lld is not version {} as well", major)};
    }

    const std::string folder = has_folder ? program->parent_path().native() + ":" : "";
    return {.toolchain = {.clang = has_folder ? program->native() : clang,
                          .version = version,
                          .llvm = suffix.empty() ? "1" : suffix,
                          .search_path = folder + user_search_path()},
            .major = major};
}

/// The NN of every clang-NN on PATH, newest first.
std::set<int, std::greater<>> numbered_clangs() {
    constexpr std::string_view prefix = "clang-";
    const std::string search_path = user_search_path();

    std::set<int, std::greater<>> versions;
    for (const std::string_view folder : split(search_path, ':')) {
        std::error_code unreadable;
        for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
            const std::string name = entry.path().filename();
            if (name.starts_with(prefix)) {
                versions.insert(leading_number(name.substr(prefix.size())));
            }
        }
    }
    versions.erase(0);
    return versions;
}

/// Adds to `flaws` why each clang that was tried will not do.
std::optional<Toolchain> newest_toolchain(std::string& flaws) {
    Probe best;
    const auto consider = [&](const std::string& clang) {
        Probe found = probe(clang);
        if (!found.flaw.empty()) {
            flaws += fmt::format("\n  {}: {}", clang, found.flaw);
        } else if (found.major > best.major) {
            best = std::move(found);
        }
    };

    for (const int version : numbered_clangs()) {
        if (version > best.major) {
            consider(fmt::format("clang-{}", version));
        }
    }
    if (find_program("clang")) {
        consider("clang");
    }
    return best.major > 0 ? std::optional(best.toolchain) : std::nullopt;
}

bool has_header(const char* header) {
    return run_command({.arguments = {"gcc", "-E", "-o", "/dev/null", "-include", header, "-x", "c",
                                      "/dev/null"},
                        .environment = plain_environment()})
        .succeeded;
}

std::vector<BuildTool> build_tools(const std::optional<Toolchain>& toolchain,
                                   const std::string& flaws) {
    std::vector<BuildTool> tools = {
        {fmt::format("clang {} or later with lld and LLVM", oldest_clang),
         std::string(clang_packages), toolchain.has_value(),
         toolchain ? toolchain->version : flaws}};

    for (const Need& program : programs) {
        tools.push_back({program.name, program.package, find_program(program.name).has_value()});
    }

    // Without gcc there is no telling, and asking for too much saves a second round.
    for (const Need& header : headers) {
        tools.push_back(
            {header.name, header.package, find_program("gcc") && has_header(header.name)});
    }
    return tools;
}

} // namespace

Toolchain find_toolchain(const std::string& clang) {
    std::string flaws;
    std::optional<Toolchain> toolchain;
    if (clang.empty()) {
        toolchain = newest_toolchain(flaws);
    } else if (Probe found = probe(clang); found.flaw.empty()) {
        toolchain = std::move(found.toolchain);
    } else {
        throw bad_input(fmt::format("cannot build a kernel with {}: {}", clang, found.flaw),
                        "Give --clang a clang that has lld and the LLVM tools of its version, or "
                        "leave it out.");
    }

    std::vector<std::string> names;
    std::vector<std::string> packages;
    for (const BuildTool& tool : build_tools(toolchain, flaws)) {
        if (!tool.is_there) {
            names.push_back(tool.name);
            packages.push_back(tool.packages);
        }
    }

    if (!toolchain || !names.empty()) {
        throw broken(fmt::format("a kernel build needs what is missing here: {}{}",
                                 fmt::join(names, ", "), toolchain ? "" : flaws),
                     "Install it: " + install_command(packages));
    }
    return *toolchain;
}

std::vector<BuildTool> survey_build_tools() {
    std::string flaws;
    const std::optional<Toolchain> toolchain = newest_toolchain(flaws);
    return build_tools(toolchain, flaws);
}

std::vector<std::string> plain_environment() {
    std::vector<std::string> changes;
    for (char** variable = environ; *variable != nullptr; ++variable) {
        const std::string_view name = split(*variable, '=').front();
        if (std::ranges::find(kept_variables, name) == kept_variables.end()) {
            changes.emplace_back(name);
        }
    }

    changes.emplace_back("LC_ALL=C");
    return changes;
}

} // namespace baton
