// One function has to get the same name from four sources: its symbol, its DWARF entry, the
// __PRETTY_FUNCTION__ of a failed assert, and a frame of a sanitizer's report. Schedules and titles
// store that name. For example, "void (anonymous namespace)::Pool<int>::take(int) const" becomes
// "Pool::take".
//
// The C++ library demangles a symbol. The other three are text that was never mangled, in gcc's or
// clang's own spelling, which a demangler cannot read. So `plain_name()` shortens text, and serves
// all four.

#include "symbols/demangle.h"

#include "symbols/tokens.h"

#include <algorithm>
#include <cstdlib>
#include <cxxabi.h>
#include <memory>

namespace baton {
namespace {

std::string_view take(std::string_view& text, size_t length) {
    const std::string_view taken = text.substr(0, length);
    text.remove_prefix(taken.size());
    return taken;
}

std::string_view take_word(std::string_view& text) {
    const auto* const end = std::ranges::find_if_not(text, is_word_letter);
    return take(text, static_cast<size_t>(end - text.begin()));
}

/// Takes the bracketed group that `text` starts with. Inside other brackets, `<` and `>` may be
/// operators and are not counted.
std::string_view take_group(std::string_view& text) {
    int brackets = 0;
    int angles = 0;
    size_t length = 0;
    do {
        const char letter = text[length++];
        if (letter == '(' || letter == '[' || letter == '{') {
            ++brackets;
        } else if (letter == ')' || letter == ']' || letter == '}') {
            --brackets;
        } else if (brackets == 0 && (letter == '<' || letter == '>')) {
            angles += letter == '<' ? 1 : -1;
        }
    } while (length < text.size() && (brackets > 0 || angles > 0));
    return take(text, length);
}

/// Takes what follows the word "operator": "()", "<<", " new[]", " bool".
std::string_view take_operator(std::string_view& text) {
    if (text.starts_with(' ')) {
        return take(text, text.find_first_of("(<"));
    }

    // Longest first. Any other operator is one letter.
    for (const std::string_view symbol :
         {"<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>", "<=", ">=", "==", "!=", "&&",
          "||",  "++",  "--",  "->",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="}) {
        if (text.starts_with(symbol)) {
            return take(text, symbol.size());
        }
    }
    return take(text, 1);
}

/// Takes the words before the name in "vtable for Shape" or "virtual thunk to Shape::area()".
std::string_view take_description(std::string_view& text) {
    const std::string_view head = text.substr(0, text.find_first_of("(<"));
    for (const std::string_view link : {" for ", " to "}) {
        if (const size_t found = head.find(link); found != std::string_view::npos) {
            return take(text, found + link.size());
        }
    }
    return {};
}

/// As the demangler, gcc and clang spell the type of a lambda.
bool starts_with_closure(std::string_view text) {
    return text.starts_with("{lambda(") || text.starts_with("<lambda(") ||
           text.starts_with("(lambda)") || text.starts_with("(anonymous class)");
}

/// Catch2 and doctest number the functions of their tests, so a new test would rename the others.
std::string_view without_test_number(std::string_view word) {
    for (const std::string_view start :
         {"DOCTEST_ANON_", "_DOCTEST_ANON_", "C_A_T_C_H_", "____C_A_T_C_H_", "CATCH2_INTERNAL_"}) {
        if (word.starts_with(start)) {
            return word.substr(0, word.find_last_not_of("0123456789_") + 1);
        }
    }
    return word;
}

std::string demangled(std::string_view symbol) {
    std::string name(symbol);
    if (!name.starts_with("_Z")) {
        return name;
    }

    const std::unique_ptr<char, void (*)(void*)> text(
        abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
    return text ? plain_name(text.get()) : name;
}

} // namespace

std::string plain_name(std::string_view name) {
    const std::string description(take_description(name));

    std::string plain;
    bool after_space = false;
    while (!name.empty()) {
        const char letter = name.front();
        if (is_word_letter(letter)) {
            const std::string_view word = take_word(name);
            if (word == "const" || word == "volatile") {
                continue;
            }

            // All that came before a space was the return type.
            if (after_space) {
                plain.clear();
            }
            after_space = false;

            plain += word.starts_with("$_") ? "{lambda}" : without_test_number(word);
            if (word == "operator") {
                plain += take_operator(name);
            }
        } else if (name.starts_with("(anonymous namespace)::") ||
                   name.starts_with("{anonymous}::")) {
            take_group(name);
            take(name, 2);
        } else if (starts_with_closure(name)) {
            take_group(name);
            plain += "{lambda}";
        } else if (letter == '(' || letter == '<' || letter == '[' || letter == '{') {
            take_group(name);
        } else if (letter == ':' || letter == '~') {
            after_space = false;
            plain += take(name, 1);
        } else {
            after_space = after_space || letter == ' ';
            take(name, 1);
        }
    }
    return description + plain;
}

std::string function_name(std::string_view symbol) {
    return demangled(symbol.substr(0, symbol.find('.', 1)));
}

std::string variable_name(std::string_view symbol) {
    symbol = symbol.substr(0, symbol.find(".llvm."));

    const size_t last = symbol.find_last_not_of("0123456789");
    if (last != std::string_view::npos && symbol[last] == '.') {
        symbol = symbol.substr(0, last);
    }
    return demangled(symbol);
}

} // namespace baton
