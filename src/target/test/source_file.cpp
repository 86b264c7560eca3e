#include "target/test/source_file.h"

#include "support/cache_directory.h"
#include "support/embedded.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <cstdlib>
#include <fmt/core.h>
#include <strings.h>

namespace baton {
namespace {

constexpr size_t most_error_lines = 20;

} // namespace

bool is_source(const fs::path& path) {
    return path.extension() == ".c" || language_of(path) == Language::Cxx;
}

bool is_syz_program(const fs::path& path) {
    const fs::path extension = path.extension();
    return strcasecmp(extension.c_str(), ".syz") == 0 ||
           strcasecmp(extension.c_str(), ".prog") == 0;
}

Language language_of(const fs::path& source) {
    const fs::path extension = source.extension();
    const bool is_cxx =
        extension == ".cc" || extension == ".cpp" || extension == ".cxx" || extension == ".C";
    return is_cxx ? Language::Cxx : Language::C;
}

std::string_view included_by(std::string_view line) {
    line = trim(without_byte_order_mark(line));
    line = line.starts_with('#') ? trim(line.substr(1)) : "";
    if (!line.starts_with("include")) {
        return {};
    }

    line = trim(line.substr(std::string_view("include").size()));
    return line.substr(0, line.find_first_of("\">", 1));
}

std::string default_compiler(Language language) {
    return language == Language::Cxx ? "c++" : "cc";
}

std::string compiler_variable(Language language) {
    return language == Language::Cxx ? "CXX" : "CC";
}

std::string compiler_package(Language language) {
    return language == Language::Cxx ? "g++" : "gcc";
}

std::vector<std::string> compiler_named_by(const std::string& variable) {
    const char* chosen = std::getenv(variable.c_str());
    std::vector<std::string> words;
    for (const std::string_view word : split(chosen == nullptr ? "" : chosen, ' ')) {
        if (!word.empty()) {
            words.emplace_back(word);
        }
    }
    return words;
}

std::vector<std::string> required_compiler(Language language) {
    std::vector<std::string> command = compiler_named_by(compiler_variable(language));
    if (command.empty()) {
        command.emplace_back(default_compiler(language));
    }
    require_program(command.front(), compiler_package(language));
    return command;
}

std::vector<std::string> header_options() {
    return {"-isystem", cached_file("baton.h", embedded_file("include/baton.h")).parent_path()};
}

std::vector<std::string> source_arguments(const fs::path& source,
                                          const std::vector<std::string>& flags) {
    std::vector<std::string> arguments = {"-O1", "-w", "-pthread", "-I",
                                          fs::absolute(source).parent_path()};
    if (language_of(source) == Language::Cxx) {
        arguments.emplace_back("-std=gnu++20");
    } else {
        // Test cases in the wild call functions whose headers they never included.
        arguments.insert(arguments.end(),
                         {"-std=gnu11", "-Wno-error=implicit-function-declaration"});
    }

    const std::vector<std::string> header = header_options();
    arguments.insert(arguments.end(), header.begin(), header.end());

    const bool looks_like_a_flag =
        source.native().starts_with('-') || source.native().starts_with('@');
    arguments.push_back(looks_like_a_flag ? "." / source : source);
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return arguments;
}

std::vector<std::string> build_arguments(const fs::path& source,
                                         const std::vector<std::string>& flags,
                                         const fs::path& output) {
    std::vector<std::string> arguments = source_arguments(source, flags);
    arguments.insert(arguments.end(), {"-Wl,--no-undefined,--as-needed", "-lm", "-o", output});
    return arguments;
}

void compile_without_hooks(const fs::path& source, const std::vector<std::string>& options,
                           const std::vector<std::string>& flags, const fs::path& output) {
    std::vector<std::string> arguments = required_compiler(language_of(source));
    const std::vector<std::string> rest = build_arguments(source, flags, output);
    arguments.insert(arguments.end(), options.begin(), options.end());
    arguments.insert(arguments.end(), rest.begin(), rest.end());
    run_compiler({arguments}, source);
}

void run_compiler(const Command& command, const fs::path& source) {
    const CommandResult result = run_command(command);
    if (result.succeeded) {
        return;
    }

    std::string errors;
    const std::vector<std::string_view> lines = lines_of(result.output);
    for (size_t index = 0; index < std::min(lines.size(), most_error_lines); ++index) {
        errors += fmt::format("\n  {}", lines[index]);
    }
    if (reports_full_disk(result.output)) {
        throw full_disk("cannot compile " + source.string() + ":" + errors);
    }
    throw bad_input(source.string() + " does not compile:" + errors,
                    "Mend it, or pass the compiler what it lacks with --cflag.");
}

} // namespace baton
