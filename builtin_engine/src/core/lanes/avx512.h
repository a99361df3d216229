// Sixteen lanes.
#pragma once

#include <immintrin.h>

#define PHYSPLUG_ISA avx512

namespace physplug::avx512 {

inline constexpr int width = 16;

struct Real {
    __m512 v;
    Real() = default;
    PHYSPLUG_INLINE Real(__m512 x) : v(x) {}
    PHYSPLUG_INLINE Real(float x) : v(_mm512_set1_ps(x)) {}
};
struct Mask {
    __mmask16 v;
};
struct Quad {
    Real x, y, z, w;
};

PHYSPLUG_INLINE Real operator+(Real a, Real b) { return _mm512_add_ps(a.v, b.v); }
PHYSPLUG_INLINE Real operator-(Real a, Real b) { return _mm512_sub_ps(a.v, b.v); }
PHYSPLUG_INLINE Real operator*(Real a, Real b) { return _mm512_mul_ps(a.v, b.v); }
PHYSPLUG_INLINE Real operator/(Real a, Real b) { return _mm512_div_ps(a.v, b.v); }
PHYSPLUG_INLINE Real operator-(Real a) { return _mm512_xor_ps(a.v, _mm512_set1_ps(-0.0f)); }
PHYSPLUG_INLINE Real min(Real a, Real b) { return _mm512_min_ps(a.v, b.v); }
PHYSPLUG_INLINE Real max(Real a, Real b) { return _mm512_max_ps(a.v, b.v); }
PHYSPLUG_INLINE Real sqrt(Real a) { return _mm512_sqrt_ps(a.v); }
PHYSPLUG_INLINE Mask operator<(Real a, Real b) { return {_mm512_cmp_ps_mask(a.v, b.v, _CMP_LT_OQ)}; }
PHYSPLUG_INLINE Mask operator&(Mask a, Mask b) { return {_kand_mask16(a.v, b.v)}; }
PHYSPLUG_INLINE Mask operator|(Mask a, Mask b) { return {_kor_mask16(a.v, b.v)}; }
PHYSPLUG_INLINE Real select(Mask m, Real yes, Real no) { return _mm512_mask_blend_ps(m.v, no.v, yes.v); }
PHYSPLUG_INLINE unsigned bits(Mask m) { return m.v; }

// Transposes each 128-bit 4 x 4 block.
PHYSPLUG_INLINE Quad transposed(const Quad& q) {
    const __m512 a = _mm512_unpacklo_ps(q.x.v, q.y.v), b = _mm512_unpacklo_ps(q.z.v, q.w.v);
    const __m512 c = _mm512_unpackhi_ps(q.x.v, q.y.v), d = _mm512_unpackhi_ps(q.z.v, q.w.v);
    return {_mm512_shuffle_ps(a, b, 0x44), _mm512_shuffle_ps(a, b, 0xEE), _mm512_shuffle_ps(c, d, 0x44),
            _mm512_shuffle_ps(c, d, 0xEE)};
}

template <class Address>
PHYSPLUG_INLINE Quad load_quads(Address address) {
    const auto row = [&](int i) -> Real {
        __m512 r = _mm512_castps128_ps512(_mm_loadu_ps(address(i)));
        r = _mm512_insertf32x4(r, _mm_loadu_ps(address(i + 4)), 1);
        r = _mm512_insertf32x4(r, _mm_loadu_ps(address(i + 8)), 2);
        return _mm512_insertf32x4(r, _mm_loadu_ps(address(i + 12)), 3);
    };
    return transposed({row(0), row(1), row(2), row(3)});
}

template <class Visit>
PHYSPLUG_INLINE void store_quads(const Quad& quad, Visit visit) {
    const auto row = [&](int i, Real r) {
        visit(i, [&](float* to) { _mm_storeu_ps(to, _mm512_castps512_ps128(r.v)); });
        visit(i + 4, [&](float* to) { _mm_storeu_ps(to, _mm512_extractf32x4_ps(r.v, 1)); });
        visit(i + 8, [&](float* to) { _mm_storeu_ps(to, _mm512_extractf32x4_ps(r.v, 2)); });
        visit(i + 12, [&](float* to) { _mm_storeu_ps(to, _mm512_extractf32x4_ps(r.v, 3)); });
    };
    const Quad rows = transposed(quad);
    row(0, rows.x);
    row(1, rows.y);
    row(2, rows.z);
    row(3, rows.w);
}

}  // namespace physplug::avx512
