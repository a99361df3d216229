// A position is the sum of two floats, which holds 48 bits and still fits the solver's lanes
// (Dekker, "A floating-point technique for extending the available precision", 1971).
#pragma once

#include <array>
#include <bit>

namespace physplug {

// Adds to high + low, and leaves in `high` the float nearest to the sum (Knuth's two-sum).
template <class T>
void add_precisely(T& high, T& low, T amount) {
    const T small = low + amount, sum = high + small, taken = sum - high;
    low = (high - (sum - taken)) + (small - taken);
    high = sum;
}

// From A's centre to B's.
template <class Placed>
auto between_centres(const Placed& a, const Placed& b) {
    return (b.centre - a.centre) + (b.centre_low - a.centre_low);
}

template <class Body>
auto centre_of(const Body& body) {
    return body.centre.template as<double>() + body.centre_low.template as<double>();
}

template <class Point, class Vec>
void split(const Point& point, Vec& high, Vec& low) {
    constexpr std::size_t count = sizeof(Vec) / sizeof(float);
    std::array<float, count> highs, lows;
    for (std::size_t i = 0; double part : std::bit_cast<std::array<double, count>>(point)) {
        // GCC 12 drops a rounding to float and back when it vectorises the two.
        const volatile float rounded = float(part);
        highs[i] = rounded;
        lows[i++] = float(part - rounded);
    }
    high = std::bit_cast<Vec>(highs);
    low = std::bit_cast<Vec>(lows);
}

template <class Body, class Vec>
void move_centre(Body& body, Vec move) {
    add_precisely(body.centre, body.centre_low, move);
}

}  // namespace physplug
