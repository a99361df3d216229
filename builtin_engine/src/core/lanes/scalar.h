// One lane: for constraints that share a body, and for processors with no vector unit that we know.
#pragma once

#include <math.h>

#ifndef PHYSPLUG_ISA
#define PHYSPLUG_ISA scalar
#endif

namespace physplug::PHYSPLUG_ISA {

inline constexpr int width = 1;

struct Real {
    float v;
    Real() = default;
    PHYSPLUG_INLINE Real(float x) : v(x) {}
};
struct Mask {
    bool v;
};
struct Quad {
    Real x, y, z, w;
};

PHYSPLUG_INLINE Real operator+(Real a, Real b) { return a.v + b.v; }
PHYSPLUG_INLINE Real operator-(Real a, Real b) { return a.v - b.v; }
PHYSPLUG_INLINE Real operator*(Real a, Real b) { return a.v * b.v; }
PHYSPLUG_INLINE Real operator/(Real a, Real b) { return a.v / b.v; }
PHYSPLUG_INLINE Real operator-(Real a) { return -a.v; }
PHYSPLUG_INLINE Real min(Real a, Real b) { return a.v < b.v ? a : b; }
PHYSPLUG_INLINE Real max(Real a, Real b) { return a.v > b.v ? a : b; }
PHYSPLUG_INLINE Real sqrt(Real a) { return ::sqrtf(a.v); }
PHYSPLUG_INLINE Mask operator<(Real a, Real b) { return {a.v < b.v}; }
PHYSPLUG_INLINE Mask operator&(Mask a, Mask b) { return {a.v && b.v}; }
PHYSPLUG_INLINE Mask operator|(Mask a, Mask b) { return {a.v || b.v}; }
PHYSPLUG_INLINE Real select(Mask m, Real yes, Real no) { return m.v ? yes : no; }
PHYSPLUG_INLINE unsigned bits(Mask m) { return m.v; }

template <class Address>
PHYSPLUG_INLINE Quad load_quads(Address address) {
    Quad quad;
    std::memcpy(static_cast<void*>(&quad), address(0), sizeof quad);
    return quad;
}

template <class Visit>
PHYSPLUG_INLINE void store_quads(const Quad& quad, Visit visit) {
    visit(0, [&](float* to) { std::memcpy(to, &quad, sizeof quad); });
}

}  // namespace physplug::PHYSPLUG_ISA
