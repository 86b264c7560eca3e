#include "target/process/build/program.h"

#include "support/error.h"
#include "target/process/build/driver.h"
#include "target/process/build/executable.h"
#include "target/process/build/wrapper.h"
#include "target/test/elf_file.h"
#include "target/test/test_case.h"

namespace baton {
namespace {

Program program_to_build(const fs::path& source) {
    // The compiler's own complaint would read as if the source were at fault.
    read_input_file(source, "test");

    const auto scratch = std::make_shared<TemporaryDirectory>();
    return {.path = source,
            .executable = fs::absolute(scratch->path() / source.stem()),
            .scratch = scratch};
}

void build(Program& program, const std::vector<std::string>& flags) {
    const Compiler compiler = compiler_for_source(language_of(program.path));
    const std::vector<std::string> arguments =
        build_arguments(program.path, flags, program.executable);
    run_compiler(wrapped_command(compiler, arguments), program.path);

    if (!fs::exists(program.executable)) {
        throw bad_input("the compiler made no executable of " + program.path.string(),
                        "Leave out any --cflag that stops it before the link.");
    }
    program.warnings = check_executable(program.executable, program.path);
}

} // namespace

Program load_program(const fs::path& path, const std::vector<std::string>& compiler_flags) {
    if (is_source(path)) {
        Program program = program_to_build(path);
        build(program, compiler_flags);
        return program;
    }

    const fs::path file = locate_test(path);
    return {
        .path = path, .executable = fs::absolute(file), .warnings = check_executable(file, path)};
}

Program load_test_case_as_program(const fs::path& path,
                                  const std::vector<std::string>& compiler_flags) {
    Program program = program_to_build(path);
    if (!is_source(path)) {
        throw bad_input(path.string() + " is not C or C++ source, which a test case needs to be "
                                        "to run as a local process",
                        "Give its .c, .cc, .cpp or .cxx file, or leave out --user.");
    }

    const bool is_cxx = language_of(path) == Language::Cxx;
    const fs::path driver =
        program.scratch->path() / (is_cxx ? "baton-driver.cpp" : "baton-driver.c");
    write_file(driver, driver_source());

    // A test case may have a main of its own, to be run without Baton. Its functions are exported
    // so that they can be counted.
    std::vector<std::string> flags = {driver, "-Dmain=test_case_main", "-rdynamic"};
    flags.insert(flags.end(), compiler_flags.begin(), compiler_flags.end());
    build(program, flags);

    count_threads(ElfFile(read_file(program.executable)), path);
    return program;
}

} // namespace baton
