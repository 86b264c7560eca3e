// The layout of the types that no C header stands behind. It follows the x86-64 ABI, but for what
// an aggregate's attributes say.

#pragma once

#include "fuzz/calls/program.h"

namespace baton::fuzz {

/// Where the fields of a structure lie.
struct Layout {
    struct Place {
        uint64_t offset = 0;
        /// For a bit-field: its lowest bit in the number at that offset.
        unsigned shift = 0;
    };

    std::vector<Place> places;
    uint64_t size = 0;
};

/// Works out the alignment of each aggregate that has none yet, and its size if that is fixed.
void measure_aggregates(Descriptions& all);

/// Nothing if it depends on the argument.
std::optional<uint64_t> fixed_size_of(const Type& type);

/// In memory, without what it points to.
uint64_t size_of(const Argument& argument);

Layout layout_of(const Argument& structure);

} // namespace baton::fuzz
