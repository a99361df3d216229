// Four lanes, on any x86-64 processor.
#pragma once

#include <emmintrin.h>

#define PHYSPLUG_ISA baseline

namespace physplug::baseline {

inline constexpr int width = 4;

struct Real {
    __m128 v;
    Real() = default;
    PHYSPLUG_INLINE Real(__m128 x) : v(x) {}
    PHYSPLUG_INLINE Real(float x) : v(_mm_set1_ps(x)) {}
};
struct Mask {
    __m128 v;
};
struct Quad {
    Real x, y, z, w;
};

PHYSPLUG_INLINE Real operator+(Real a, Real b) { return _mm_add_ps(a.v, b.v); }
PHYSPLUG_INLINE Real operator-(Real a, Real b) { return _mm_sub_ps(a.v, b.v); }
PHYSPLUG_INLINE Real operator*(Real a, Real b) { return _mm_mul_ps(a.v, b.v); }
PHYSPLUG_INLINE Real operator/(Real a, Real b) { return _mm_div_ps(a.v, b.v); }
PHYSPLUG_INLINE Real operator-(Real a) { return _mm_xor_ps(a.v, _mm_set1_ps(-0.0f)); }
PHYSPLUG_INLINE Real min(Real a, Real b) { return _mm_min_ps(a.v, b.v); }
PHYSPLUG_INLINE Real max(Real a, Real b) { return _mm_max_ps(a.v, b.v); }
PHYSPLUG_INLINE Real sqrt(Real a) { return _mm_sqrt_ps(a.v); }
PHYSPLUG_INLINE Mask operator<(Real a, Real b) { return {_mm_cmplt_ps(a.v, b.v)}; }
PHYSPLUG_INLINE Mask operator&(Mask a, Mask b) { return {_mm_and_ps(a.v, b.v)}; }
PHYSPLUG_INLINE Mask operator|(Mask a, Mask b) { return {_mm_or_ps(a.v, b.v)}; }
PHYSPLUG_INLINE Real select(Mask m, Real yes, Real no) {
    return _mm_or_ps(_mm_and_ps(m.v, yes.v), _mm_andnot_ps(m.v, no.v));
}
PHYSPLUG_INLINE unsigned bits(Mask m) { return unsigned(_mm_movemask_ps(m.v)); }

// Transposes a 4 x 4 block.
PHYSPLUG_INLINE Quad transposed(const Quad& q) {
    const __m128 a = _mm_unpacklo_ps(q.x.v, q.y.v), b = _mm_unpacklo_ps(q.z.v, q.w.v);
    const __m128 c = _mm_unpackhi_ps(q.x.v, q.y.v), d = _mm_unpackhi_ps(q.z.v, q.w.v);
    return {_mm_shuffle_ps(a, b, 0x44), _mm_shuffle_ps(a, b, 0xEE), _mm_shuffle_ps(c, d, 0x44),
            _mm_shuffle_ps(c, d, 0xEE)};
}

template <class Address>
PHYSPLUG_INLINE Quad load_quads(Address address) {
    const auto row = [&](int i) -> Real { return _mm_loadu_ps(address(i)); };
    return transposed({row(0), row(1), row(2), row(3)});
}

template <class Visit>
PHYSPLUG_INLINE void store_quads(const Quad& quad, Visit visit) {
    const auto row = [&](int i, Real r) { visit(i, [&](float* to) { _mm_storeu_ps(to, r.v); }); };
    const Quad rows = transposed(quad);
    row(0, rows.x);
    row(1, rows.y);
    row(2, rows.z);
    row(3, rows.w);
}

}  // namespace physplug::baseline
