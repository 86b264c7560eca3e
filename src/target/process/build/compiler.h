#pragma once

#include "target/test/source_file.h"

#include <string>
#include <vector>

namespace baton {

enum class CompilerFamily {
    Gcc,
    Clang,
};

/// The real compiler behind a wrapper.
struct Compiler {
    Language language = Language::C;
    /// One word, or more with a launcher such as ccache.
    std::vector<std::string> program;
    /// The options that followed it in the environment variable.
    std::vector<std::string> options;
};

/// Set for the real compiler, so that a wrapper can tell when that leads back to itself.
constexpr const char* inside_wrapper_variable = "BATON_INSIDE_WRAPPER";

/// $BATON_CC, or else cc; likewise for C++.
Compiler compiler_for_wrapper(Language language);

/// $BATON_CC, or else $CC unless that is a wrapper, or else cc; likewise for C++.
Compiler compiler_for_source(Language language);

/// Runs the compiler only if its name does not tell, and then keeps the answer in the cache.
CompilerFamily family_of(const Compiler& compiler);

} // namespace baton
