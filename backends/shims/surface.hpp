// What decides whether two shapes meet, and how.
#pragma once

#include <optional>

namespace shim {

enum class Mixing { geometric_mean, average, minimum, maximum, product };

struct ShapeSettings {
    double friction = 0, restitution = 0;
    unsigned category = 0, mask = 0;
    int group = 0;
    bool sensor = false;
};

inline bool filters_match(const ShapeSettings& a, const ShapeSettings& b) {
    if (a.group && a.group == b.group) return a.group > 0;
    return (a.category & b.mask) && (b.category & a.mask);
}

// What the pre-contact hook asked for.
struct Surface {
    bool enabled = true;
    std::optional<double> friction, restitution;
    double speed = 0;
};

}  // namespace shim
