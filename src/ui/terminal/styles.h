#pragma once

#include "schedule/ordering.h"
#include "ui/terminal/screen.h"

#include <array>

namespace baton::ui {

constexpr Style dim = {.dim = true};
constexpr Style bold = {.bold = true};
constexpr Style alarm = {.colour = Colour::Red, .bold = true};
constexpr Style caution = {.colour = Colour::Yellow, .bold = true};
constexpr Style success = {.colour = Colour::Green, .bold = true};

/// Red is left for failures.
inline Style style_of(ContextId context) {
    constexpr std::array colours = {Colour::Cyan, Colour::Magenta, Colour::Green, Colour::Blue,
                                    Colour::Yellow};
    return {.colour = colours[index_of(context) % colours.size()]};
}

inline Style style_of(Ordering ordering) {
    return ordering == Ordering::Forced ? success : ordering == Ordering::Stale ? alarm : caution;
}

inline Style style_of_verdict(std::string_view verdict) {
    return verdict == "pass" ? success : verdict == "inconclusive" ? caution : alarm;
}

} // namespace baton::ui
