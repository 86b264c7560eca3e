#pragma once

#include <cstdint>
#include <string_view>

namespace baton {

/// What became of an order that was asked for, from the best to the worst.
enum class Ordering : uint8_t {
    /// It happened as written.
    Forced,
    /// The code's own synchronisation refused it.
    Prevented,
    /// It did not happen, and nothing shows that it cannot.
    Undecided,
    /// A point no longer exists or was not reached, or control was lost.
    Stale,
};

constexpr std::string_view to_string(Ordering ordering) {
    switch (ordering) {
    case Ordering::Forced:
        return "forced";
    case Ordering::Prevented:
        return "prevented";
    case Ordering::Undecided:
        return "undecided";
    case Ordering::Stale:
        break;
    }
    return "stale";
}

/// Whether the run shows neither that the order can happen nor that it cannot.
constexpr bool proves_nothing(Ordering ordering) {
    return ordering == Ordering::Undecided || ordering == Ordering::Stale;
}

} // namespace baton
