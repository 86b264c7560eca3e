#include "target/process/build/dependencies.h"

#include "support/text.h"
#include "target/process/build/compiler.h"
#include "target/process/build/executable.h"
#include "target/test/elf_file.h"
#include "target/test/test_case.h"

#include <algorithm>

namespace baton {
namespace {

/// Reads rules for make, in which a space is written "\ ", a hash "\#" and a dollar "$$".
std::vector<fs::path> prerequisites_in(std::string_view rules) {
    std::vector<std::string> words(1);
    while (!rules.empty()) {
        const bool is_escaped =
            rules.starts_with("\\ ") || rules.starts_with("\\#") || rules.starts_with("$$");
        const bool is_separator = contains(" \n", rules.substr(0, 1)) || rules.starts_with("\\\n");
        if (is_separator) {
            words.emplace_back();
        } else {
            words.back() += rules[is_escaped ? 1 : 0];
        }
        rules.remove_prefix(is_escaped ? 2 : 1);
    }

    std::erase_if(words,
                  [](const std::string& word) { return word.empty() || word.back() == ':'; });
    return {words.begin(), words.end()};
}

/// The values of an option such as -L, which may be joined to it or follow it.
std::vector<std::string> values_of_flag(const std::vector<std::string>& flags,
                                        std::string_view option) {
    std::vector<std::string> values;
    for (size_t index = 0; index < flags.size(); ++index) {
        if (flags[index] == option && index + 1 < flags.size()) {
            values.push_back(flags[index + 1]);
        } else if (flags[index].starts_with(option)) {
            values.push_back(flags[index].substr(option.size()));
        }
    }
    return values;
}

/// The objects and libraries that the flags name, by their paths or with -L and -l.
std::vector<fs::path> linked_files(const std::vector<std::string>& flags) {
    std::vector<fs::path> files;
    std::ranges::copy_if(flags, std::back_inserter(files), [](const std::string& flag) {
        std::error_code ignored;
        return fs::is_regular_file(flag, ignored);
    });

    for (const fs::path folder : values_of_flag(flags, "-L")) {
        for (const std::string& name : values_of_flag(flags, "-l")) {
            if (name.starts_with(':')) {
                files.push_back(folder / name.substr(1));
            } else {
                files.push_back(folder / ("lib" + name + ".so"));
                files.push_back(folder / ("lib" + name + ".a"));
            }
        }
    }
    return files;
}

/// The dynamic loader would run a static executable if it were asked about one.
bool is_dynamically_linked(const fs::path& file) {
    if (std::error_code ignored; !fs::is_regular_file(file, ignored)) {
        return false;
    }

    const ElfFile elf(try_read_file(file).value_or(""));
    return elf.is_x86_64() &&
           (elf.is_executable() ? elf.section(".interp").has_value() : elf.type() == ET_DYN);
}

} // namespace

std::vector<fs::path> included_files(const fs::path& source,
                                     const std::vector<std::string>& flags) {
    const Compiler compiler = compiler_for_source(language_of(source));
    std::vector<std::string> arguments = compiler.program;
    for (const std::vector<std::string>& part :
         {compiler.options, source_arguments(source, flags), {"-M", "-MG", "-MF", "-"}}) {
        arguments.insert(arguments.end(), part.begin(), part.end());
    }

    // Source that cannot be preprocessed does not compile either, and the compiler then says why.
    std::vector<fs::path> files = prerequisites_in(run_command({arguments}).output);
    files.insert(files.begin(), source);
    return files;
}

std::vector<fs::path> files_of_test(const fs::path& test, const std::vector<std::string>& flags) {
    std::vector<fs::path> files;
    std::vector<fs::path> binaries = {locate_test(test)};
    if (is_source(test)) {
        files = included_files(test, flags);
        binaries = linked_files(flags);
    }

    for (const fs::path& binary : binaries) {
        files.push_back(binary);
        if (is_dynamically_linked(binary)) {
            std::ranges::transform(libraries_of(fs::canonical(binary)), std::back_inserter(files),
                                   &Library::path);
        }
    }
    return files;
}

} // namespace baton
