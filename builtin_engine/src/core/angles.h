// Trigonometry over a float or over lanes of them. The C library's differs between processors.
#pragma once

#include <cmath>

namespace physplug {

inline constexpr float two_pi = 6.28318530718f;
inline constexpr double full_turn = 6.283185307179586;

// The whole turns nearest to an angle, in radians. Adding 1.5 * 2^23 rounds a float to an integer.
template <class T>
T whole_turns(T angle) {
    return (angle * (1 / two_pi) + 12582912.0f - 12582912.0f) * two_pi;
}

template <class T>
struct HalfAngle {
    T cos, sin;
};

// For an angle in [-pi, pi], from the Taylor series.
template <class T>
HalfAngle<T> half_angle(T angle) {
    const T x = angle * 0.5f, y = x * x;
    const T s = x + x * y *
                        (-1 / 6.0f + y * (1 / 120.0f +
                                          y * (-1 / 5040.0f + y * (1 / 362880.0f + y * (-1 / 39916800.0f)))));
    const T c =
        1.0f +
        y * (-0.5f + y * (1 / 24.0f + y * (-1 / 720.0f + y * (1 / 40320.0f + y * (-1 / 3628800.0f +
                                                                                  y * (1 / 479001600.0f))))));
    return {c, s};
}

// The angle of (x, y), in [-pi, pi], to 1e-11. Three halvings bring it within the reach of a short series.
inline double angle_of(double x, double y) {
    const bool behind = x < 0;
    x = std::abs(x);
    for (int i = 0; i < 3; ++i) x += std::sqrt(x * x + y * y);
    const double t = x > 0 ? y / x : 0, s = t * t;
    const double angle =
        8 * t *
        (1 +
         s * (-1 / 3.0 + s * (1 / 5.0 + s * (-1 / 7.0 + s * (1 / 9.0 + s * (-1 / 11.0 + s * (1 / 13.0)))))));
    return behind ? std::copysign(full_turn / 2, y) - angle : angle;
}

// A wrapped angle with the whole turns that bring it nearest to another.
inline double unwrapped(double angle, double near) {
    return std::abs(near - angle) < full_turn / 2
               ? angle
               : angle + full_turn * std::round((near - angle) / full_turn);
}

}  // namespace physplug
