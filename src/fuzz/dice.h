#pragma once

#include <cstdint>
#include <random>

namespace baton::fuzz {

/// The same seed gives the same throws with every library.
class Dice {
public:
    explicit Dice(uint64_t seed) : engine_(seed) {}

    uint64_t any() { return engine_(); }
    uint64_t below(uint64_t limit) { return engine_() % limit; }
    bool one_in(uint64_t count) { return below(count) == 0; }

    /// Of items that are not empty.
    template <typename Items>
    const auto& among(const Items& items) {
        return items[below(items.size())];
    }

    /// The same, but the later ones more often.
    template <typename Items>
    const auto& among_recent(const Items& items) {
        const uint64_t one = below(items.size());
        return items[std::max(one, below(items.size()))];
    }

private:
    std::mt19937_64 engine_;
};

} // namespace baton::fuzz
