#pragma once

#include "ui/outline.h"

namespace baton::ui {

/// The contexts side by side. Time is counted in the places of an outline.
struct Timeline {
    struct Stretch {
        size_t lane;
        size_t begin;
        size_t end;
        Standing standing;
    };

    /// From an access to the next of another context that conflicts with it.
    struct Arrow {
        size_t from_lane;
        size_t from;
        size_t to_lane;
        size_t to;
        bool is_unprotected;
    };

    std::vector<Stretch> stretches;
    /// Of too many to draw, an even sample.
    std::vector<Arrow> arrows;
    size_t arrow_count = 0;
    std::optional<size_t> failure;
};

Timeline timeline_of(const Outline& outline);

} // namespace baton::ui
