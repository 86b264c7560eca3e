#include "target/process/build/compiler.h"

#include "support/cache_directory.h"
#include "support/digest.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <cstdlib>
#include <fmt/format.h>

namespace baton {
namespace {

constexpr size_t most_error_lines = 5;

std::string wrapper_variable(Language language) {
    return "BATON_" + compiler_variable(language);
}

std::string how_to_choose(Language language) {
    return fmt::format("Set {} to the path of {}.", wrapper_variable(language),
                       language == Language::Cxx ? "g++ or clang++" : "gcc or clang");
}

/// The file behind all links, or the word itself if it names no program.
fs::path real_program(const std::string& word) {
    const std::optional<fs::path> found = find_program(word);
    return found ? fs::canonical(*found) : fs::path(word);
}

bool calls_baton(const std::vector<std::string>& words) {
    return std::ranges::any_of(words, [](const std::string& word) {
        const fs::path name = real_program(word).filename();
        return name == "baton" || name == "baton-cc" || name == "baton-c++";
    });
}

Compiler checked_compiler(Language language, std::vector<std::string> words) {
    if (words.empty()) {
        words.push_back(default_compiler(language));
        require_program(words.front(), compiler_package(language));
    }

    const auto is_option = [](const std::string& word) {
        return word.starts_with('-');
    };
    const auto options = std::find_if(words.begin() + 1, words.end(), is_option);
    Compiler compiler = {language, {words.begin(), options}, {options, words.end()}};

    if (calls_baton(compiler.program) || std::getenv(inside_wrapper_variable) != nullptr) {
        throw bad_input(
            fmt::format("the compiler {} leads back to Baton's wrapper", fmt::join(words, " ")),
            how_to_choose(language));
    }
    if (!find_program(words.front())) {
        throw bad_input(fmt::format("the compiler {} was not found", words.front()),
                        how_to_choose(language));
    }
    return compiler;
}

std::optional<CompilerFamily> family_by_name(const fs::path& program) {
    const std::string name = program.filename();
    for (const std::string_view part : split(name, '-')) {
        if (part == "clang" || part == "clang++") {
            return CompilerFamily::Clang;
        }
        if (part == "gcc" || part == "g++") {
            return CompilerFamily::Gcc;
        }
    }
    return std::nullopt;
}

/// Its name changes with the programs, and with PATH, on which a launcher finds the compiler.
fs::path macros_file(const Compiler& compiler) {
    const char* search_path = std::getenv("PATH");
    std::string key = search_path == nullptr ? "" : search_path;

    for (const std::string& word : compiler.program) {
        std::error_code ignored;
        const fs::path program = real_program(word);
        const auto changed = fs::last_write_time(program, ignored).time_since_epoch().count();
        key += fmt::format("\n{} {} {}", word, program.native(), changed);
    }
    return writable_cache_folder(fs::path("wrappers") / digest(key)) / "macros";
}

std::string predefined_macros(const Compiler& compiler) {
    const fs::path file = macros_file(compiler);
    if (std::optional<std::string> known = try_read_file(file)) {
        return std::move(*known);
    }

    Command command = {.arguments = compiler.program,
                       .environment = {std::string(inside_wrapper_variable) + "=1"}};
    command.arguments.insert(command.arguments.end(), {"-E", "-dM", "-x", "c", "/dev/null"});

    const CommandResult result = run_command(command);
    if (!result.succeeded || !contains(result.output, "#define __GNUC__ ")) {
        throw bad_input(fmt::format("the compiler {} does not answer as gcc or clang does\n{}",
                                    fmt::join(compiler.program, " "),
                                    indent(last_lines(result.output, most_error_lines), "  ")),
                        how_to_choose(compiler.language));
    }

    write_file(file, result.output);
    return result.output;
}

} // namespace

Compiler compiler_for_wrapper(Language language) {
    return checked_compiler(language, compiler_named_by(wrapper_variable(language)));
}

Compiler compiler_for_source(Language language) {
    const std::vector<std::string> usual = compiler_named_by(compiler_variable(language));
    if (!compiler_named_by(wrapper_variable(language)).empty() || calls_baton(usual)) {
        return compiler_for_wrapper(language);
    }
    return checked_compiler(language, usual);
}

CompilerFamily family_of(const Compiler& compiler) {
    const std::string& word = compiler.program.back();
    for (const fs::path& name : {real_program(word), fs::path(word)}) {
        if (const std::optional<CompilerFamily> family = family_by_name(name)) {
            return *family;
        }
    }

    const bool is_clang = contains(predefined_macros(compiler), "#define __clang__ ");
    return is_clang ? CompilerFamily::Clang : CompilerFamily::Gcc;
}

} // namespace baton
