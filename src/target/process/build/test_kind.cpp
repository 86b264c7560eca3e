#include "support/error.h"
#include "symbols/tokens.h"
#include "target/process/build/compiler.h"
#include "target/process/build/executable.h"
#include "target/process/build/invocation.h"
#include "target/process/build/program.h"
#include "target/test/elf_file.h"
#include "target/test/test_case.h"

#include <fmt/core.h>

namespace baton {
namespace {

Error neither_kind(const std::string& cause) {
    return bad_input(cause,
                     fmt::format("{} Give a .c, .cc, .cpp or .cxx file, or one built with -shared "
                                 "-fPIC.\nA program has a main. Give its source file, or an "
                                 "executable built with `baton cc` or `baton c++`.\n{}",
                                 shape_of_a_test_case, kernel_or_user_advice));
}

bool belongs_to_a_test_case(std::string_view name) {
    return name.starts_with("test_thread") || name == "test_setup" || name == "test_end";
}

/// Whether the name at `index` starts a definition that a test case's loader could call. A program
/// is free to have a test_thread1 that is static or takes an argument.
bool is_entry_point(const SourceText& text, std::ptrdiff_t index) {
    const std::ptrdiff_t close = index + (text[index + 2].text == "void" ? 3 : 2);
    const std::string_view after = text[close + 1].text;
    return text[close].text == ")" && (after == "{" || after == "noexcept" || after == "try") &&
           text[index - 1].text == "void" && text[index - 2].text != "static";
}

std::optional<TestKind> kind_by_tokens(std::string source) {
    const SourceText text(std::move(source));
    bool has_main = false;
    bool has_part_of_a_test_case = false;

    for (std::ptrdiff_t index = 0; index < text.size(); ++index) {
        const std::string_view name = text[index].text;
        const std::string_view before = text[index - 1].text;
        if (text[index + 1].text != "(" || before == "." || before == "->" || before == "::") {
            continue;
        }

        if (name == "test_thread1" && is_entry_point(text, index)) {
            return TestKind::TestCase;
        }
        has_main |= name == "main";
        has_part_of_a_test_case |= belongs_to_a_test_case(name);
    }

    if (has_main) {
        return TestKind::Program;
    }

    // Its loader says what it lacks.
    return has_part_of_a_test_case ? std::optional(TestKind::TestCase) : std::nullopt;
}

std::string preprocessed(const fs::path& source, const std::vector<std::string>& flags) {
    const TemporaryDirectory scratch;
    const fs::path output = scratch.path() / "preprocessed";

    // The hooks are left out so that flags which only a kernel's test case may have are no error.
    const Compiler compiler = compiler_for_source(language_of(source));
    std::vector<std::string> arguments = compiler.program;
    for (const std::vector<std::string>& part :
         {compiler.options, source_arguments(source, flags), {"-E", "-o", output}}) {
        arguments.insert(arguments.end(), part.begin(), part.end());
    }

    run_compiler({arguments}, source);
    return read_file(output);
}

TestKind kind_of_source(const fs::path& path, const std::vector<std::string>& flags) {
    if (const std::optional<TestKind> kind = kind_by_tokens(read_input_file(path, "test"))) {
        return *kind;
    }

    // A macro or a header may define either.
    if (const std::optional<TestKind> kind = kind_by_tokens(preprocessed(path, flags))) {
        return *kind;
    }

    // A library may bring the main, as -lgtest_main does.
    if (read_invocation(flags).input_count > 0) {
        return TestKind::Program;
    }
    throw neither_kind(path.string() + " has no test_thread1 and no main");
}

} // namespace

TestKind kind_of_test(const fs::path& path, const std::vector<std::string>& compiler_flags) {
    if (is_source(path)) {
        return kind_of_source(path, compiler_flags);
    }

    if (is_syz_program(path)) {
        return TestKind::TestCase;
    }

    // A script is meant as a program, whose loader explains.
    std::string image = read_input_file(locate_test(path), "test");
    if (image.starts_with("#!")) {
        return TestKind::Program;
    }

    const ElfFile elf(std::move(image));
    if (elf.is_executable()) {
        return TestKind::Program;
    }
    if (elf.type() != ET_DYN) {
        throw neither_kind(path.string() +
                           " is neither C or C++ source, nor a shared object, nor an executable");
    }

    const std::set<std::string> exports = elf.exports();
    if (!exports.contains("test_thread1") && !exports.contains(cxx_symbol("test_thread1"))) {
        throw neither_kind(path.string() + " has no test_thread1 and is no executable");
    }
    return TestKind::TestCase;
}

} // namespace baton
