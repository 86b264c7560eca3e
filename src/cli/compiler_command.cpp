#include "cli/commands.h"
#include "target/process/build/wrapper.h"

#include <CLI/CLI.hpp>

namespace baton {

void add_compiler_commands(CLI::App& app) {
    app.add_subcommand("cc", "Compile and link C for Baton; takes the arguments of cc")
        ->footer("Example: baton cc -g -O1 -pthread queue.c -o queue");
    app.add_subcommand("c++", "Compile and link C++ for Baton; takes the arguments of c++")
        ->footer("Example: make CXX=baton-c++");
}

void run_if_compiler_command(std::span<char* const> words) {
    if (words.empty()) {
        return;
    }

    const fs::path name = fs::path(words.front()).filename();
    for (const Language language : {Language::C, Language::Cxx}) {
        const std::string command = default_compiler(language);
        if (name == "baton-" + command) {
            become_compiler(language, {words.begin() + 1, words.end()});
        }
        if (words.size() > 1 && words[1] == command) {
            become_compiler(language, {words.begin() + 2, words.end()});
        }
    }
}

} // namespace baton
