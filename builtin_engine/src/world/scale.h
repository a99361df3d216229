// The engine's tolerances are for bodies of a decimetre or more, and shrink with smaller ones.
#pragma once

#include <algorithm>

#include "world/records.h"

namespace physplug {

// Pieces this near have a contact, which stops them from closing more than the gap.
inline constexpr float contact_margin = 0.02f;
// A small body falls as fast as a large one, so its margin begins to shrink only at half the usual size.
inline constexpr float margin_per_scale = 2 * contact_margin;
// A resting contact may stand a hair open, and one that would only graze is not needed.
inline constexpr float touching_gap = 0.001f, graze_depth = 0.001f;
// Points whose gaps differ by less lie level.
inline constexpr float level_gap = 5 * touching_gap;
// Of a spin's energy, when its body is turned to mend an error.
inline constexpr float tolerated_gain = 1.001f;

// About half a body's length. A static one, or one with no shapes, is endlessly thick, and sets no scale.
template <class Body>
float size_of(const Body& body) {
    return body.reach + body.thickness;
}

template <class Body>
float pair_size(const Body& a, const Body& b) {
    const float size = std::min(size_of(a), size_of(b));
    return size < infinity ? std::max(size, 1e-6f) : 1;
}

// What a tolerance is multiplied by.
template <class Body>
float scale_of(const Body& body) {
    return std::min(10 * size_of(body), 1.0f);
}

template <class Body>
float pair_scale(const Body& a, const Body& b) {
    return std::min(scale_of(a), scale_of(b));
}

}  // namespace physplug
