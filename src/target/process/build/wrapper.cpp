#include "target/process/build/wrapper.h"

#include "support/error.h"
#include "support/text.h"
#include "target/process/build/invocation.h"
#include "target/process/build/unpack.h"

#include <algorithm>
#include <cstdlib>
#include <fmt/core.h>
#include <unistd.h>

namespace baton {
namespace {

using Arguments = std::vector<std::string>;

/// These bring an allocator and interposers of their own.
constexpr std::string_view clashing_sanitizers =
    "address hwaddress kernel-address kernel-hwaddress kernel-memory leak memory";

/// gcc expands these in line after it has instrumented the code, which would hide their accesses.
/// _FORTIFY_SOURCE turns them back into built-ins, and so is undefined. strlen stays a call anyway,
/// and programs use it in constant expressions.
constexpr std::string_view expanded_by_gcc =
    "bcmp bcopy bzero memcmp memcpy memmove mempcpy memset "
    "stpcpy stpncpy strcat strcmp strcpy strncat strncmp "
    "strncpy";

void append(Arguments& arguments, const Arguments& more) {
    arguments.insert(arguments.end(), more.begin(), more.end());
}

void check_invocation(const Invocation& invocation) {
    for (const std::string_view name : split(clashing_sanitizers, ' ')) {
        if (invocation.sanitizers.contains(std::string(name))) {
            throw bad_input(fmt::format("-fsanitize={} clashes with Baton's runtime", name),
                            "Leave it out of this build. Baton itself finds use-after-free and "
                            "double free, and -fsanitize=undefined may stay.");
        }
    }

    const bool is_executable = invocation.product == Product::Executable;
    if (is_executable && !invocation.static_option.empty()) {
        throw bad_input(fmt::format("Baton's runtime needs the shared C library, and {} leaves "
                                    "that out",
                                    invocation.static_option),
                        fmt::format("Link without {}. Static libraries (.a) and -static-libstdc++ "
                                    "may stay.",
                                    invocation.static_option));
    }

    const bool links = is_executable || invocation.product == Product::SharedLibrary;
    if (links && !invocation.narrow_option.empty()) {
        throw bad_input("Baton runs only x86-64 programs",
                        fmt::format("Build without {}.", invocation.narrow_option));
    }
}

Arguments gcc_hook_options() {
    // Partial inlining splits a function in two before the hooks go in, which doubles its frame.
    Arguments options = {"-specs=" + unpack_gcc_specs().string(), "-fno-partial-inlining"};
    for (const std::string_view function : split(expanded_by_gcc, ' ')) {
        options.push_back(fmt::format("-fno-builtin-{}", function));
    }
    return options;
}

Arguments clang_hook_options() {
    Arguments options;

    // Behind the driver's back, because -fno-sanitize-link-runtime would drop UBSan's runtime too.
    append(options, {"-Xclang", "-fsanitize=thread"});
    append(options, {"-mllvm", "-tsan-distinguish-volatile=1"});

    // Otherwise the read of x++ is left out, and with it the point between the read and the write.
    append(options, {"-mllvm", "-tsan-instrument-read-before-write"});

    // There is no hook for a vector of more than 16 bytes, and a trap for each would be slow.
    append(options, {"-mllvm", "-vectorize-loops=false", "-mllvm", "-vectorize-slp=false"});
    // The checking forms of the string functions would go straight to the C library.
    append(options, {"-Xclang", "-U_FORTIFY_SOURCE"});
    return options;
}

/// These go before the user's arguments, so that a -g0 or -g3 among those wins.
Arguments leading_options(CompilerFamily family, const Invocation& invocation) {
    Arguments options = header_options();
    if (invocation.product != Product::Text) {
        append(options, {"-g", "-gcolumn-info"});
    }
    if (!invocation.declines_hooks) {
        append(options, family == CompilerFamily::Gcc ? gcc_hook_options() : clang_hook_options());
        for (const fs::path& folder : unpack_library_headers()) {
            append(options, {"-isystem", folder});
        }
    }
    return options;
}

/// These go after the user's arguments, so that the runtime's weak definitions do not keep the
/// linker from a library that the plain build would use. -Xlinker is immune to an earlier -x.
Arguments trailing_options(Language language, const Invocation& invocation) {
    Arguments options;
    if (invocation.sanitizers.contains("thread")) {
        options.emplace_back("-fno-sanitize=thread");
    }

    if (invocation.product == Product::SharedLibrary) {
        append(options, {"-Xlinker", unpack_library_object()});
    }
    if (invocation.product != Product::Executable) {
        return options;
    }

    append(options, {"-Xlinker", unpack_program_object()});
    append(options, {"-Xlinker", "--dynamic-list=" + unpack_export_list().string()});

    // Lazy binding would be done again in every run.
    append(options, {"-Wl,-z,now", "-pthread", "-ldl"});

    // The runtime calls on to the C++ library even if it defines all that the program uses of it.
    if (language == Language::Cxx) {
        options.emplace_back("-Wl,--no-as-needed");
    }
    return options;
}

/// Clang warns of options that a call has no use for, such as -mllvm in a link.
void append_quietly(Arguments& arguments, const Arguments& options, CompilerFamily family) {
    if (family == CompilerFamily::Gcc || options.empty()) {
        append(arguments, options);
        return;
    }

    arguments.emplace_back("--start-no-unused-arguments");
    append(arguments, options);
    arguments.emplace_back("--end-no-unused-arguments");
}

} // namespace

Command wrapped_command(const Compiler& compiler, const Arguments& arguments) {
    Command command = {.arguments = compiler.program,
                       .environment = {std::string(inside_wrapper_variable) + "=1"}};
    Arguments given = compiler.options;
    append(given, arguments);

    const Invocation invocation = read_invocation(given);
    if (invocation.product == Product::Nothing) {
        append(command.arguments, given);
        return command;
    }
    check_invocation(invocation);

    // libtool copies the objects that it sees in the output of -v into its own links.
    std::erase_if(given, is_runtime_object);

    // Clang takes all that follows "--" for files.
    const auto files = std::ranges::find(given, "--");
    const CompilerFamily family = family_of(compiler);

    append_quietly(command.arguments, leading_options(family, invocation), family);
    append(command.arguments, {given.begin(), files});
    append_quietly(command.arguments, trailing_options(compiler.language, invocation), family);
    append(command.arguments, {files, given.end()});
    return command;
}

void become_compiler(Language language, const Arguments& arguments) {
    Command command = wrapped_command(compiler_for_wrapper(language), arguments);
    for (std::string& variable : command.environment) {
        putenv(variable.data());
    }

    std::vector<char*> words;
    words.reserve(command.arguments.size() + 1);
    for (std::string& argument : command.arguments) {
        words.push_back(argument.data());
    }
    words.push_back(nullptr);

    execvp(command.arguments.front().c_str(), words.data());
    throw system_failure("run " + command.arguments.front());
}

} // namespace baton
