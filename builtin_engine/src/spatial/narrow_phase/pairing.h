// Which kernel collides two pieces.
#pragma once

#include <cstdint>

namespace physplug::spatial {

enum class Form : std::uint8_t { ball, capsule, box, hull, plane, other };
enum class Pairing : std::uint8_t {
    balls,
    capsules,
    box_and_ball,
    box_and_capsule,
    boxes,
    hulls,
    plane_and_round,
    other
};

// Of pieces in the order of `comes_first`.
inline Pairing pairing_of(Form a, Form b) {
    using enum Pairing;
    static constexpr Pairing table[6][6] = {{balls, other, other, other, other, other},
                                            {capsules, capsules, other, other, other, other},
                                            {box_and_ball, box_and_capsule, boxes, hulls, other, other},
                                            {other, other, hulls, hulls, other, other},
                                            {plane_and_round, plane_and_round, other, other, other, other},
                                            {other, other, other, other, other, other}};
    return table[int(a)][int(b)];
}

}  // namespace physplug::spatial
