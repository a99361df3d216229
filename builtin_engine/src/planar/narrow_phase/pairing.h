// Which kernel collides two pieces.
#pragma once

#include <cstdint>

namespace physplug::planar {

// A `quad` has two to four vertices, and a `link` is an edge of a chain.
enum class Form : std::uint8_t { ball, quad, polygon, link };
enum class Pairing : std::uint8_t { balls, polygon_and_ball, quads, polygons, other };

// Of pieces in the order of `comes_first`.
inline Pairing pairing_of(Form a, Form b) {
    using enum Pairing;
    static constexpr Pairing table[4][4] = {{balls, other, other, other},
                                            {polygon_and_ball, quads, polygons, other},
                                            {polygon_and_ball, polygons, polygons, other},
                                            {other, other, other, other}};
    return table[int(a)][int(b)];
}

}  // namespace physplug::planar
