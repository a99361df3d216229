// Eight lanes.
#pragma once

#include <immintrin.h>

#define PHYSPLUG_ISA avx2

namespace physplug::avx2 {

inline constexpr int width = 8;

struct Real {
    __m256 v;
    Real() = default;
    PHYSPLUG_INLINE Real(__m256 x) : v(x) {}
    PHYSPLUG_INLINE Real(float x) : v(_mm256_set1_ps(x)) {}
};
struct Mask {
    __m256 v;
};
struct Quad {
    Real x, y, z, w;
};

PHYSPLUG_INLINE Real operator+(Real a, Real b) { return _mm256_add_ps(a.v, b.v); }
PHYSPLUG_INLINE Real operator-(Real a, Real b) { return _mm256_sub_ps(a.v, b.v); }
PHYSPLUG_INLINE Real operator*(Real a, Real b) { return _mm256_mul_ps(a.v, b.v); }
PHYSPLUG_INLINE Real operator/(Real a, Real b) { return _mm256_div_ps(a.v, b.v); }
PHYSPLUG_INLINE Real operator-(Real a) { return _mm256_xor_ps(a.v, _mm256_set1_ps(-0.0f)); }
PHYSPLUG_INLINE Real min(Real a, Real b) { return _mm256_min_ps(a.v, b.v); }
PHYSPLUG_INLINE Real max(Real a, Real b) { return _mm256_max_ps(a.v, b.v); }
PHYSPLUG_INLINE Real sqrt(Real a) { return _mm256_sqrt_ps(a.v); }
PHYSPLUG_INLINE Mask operator<(Real a, Real b) { return {_mm256_cmp_ps(a.v, b.v, _CMP_LT_OQ)}; }
PHYSPLUG_INLINE Mask operator&(Mask a, Mask b) { return {_mm256_and_ps(a.v, b.v)}; }
PHYSPLUG_INLINE Mask operator|(Mask a, Mask b) { return {_mm256_or_ps(a.v, b.v)}; }
PHYSPLUG_INLINE Real select(Mask m, Real yes, Real no) { return _mm256_blendv_ps(no.v, yes.v, m.v); }
PHYSPLUG_INLINE unsigned bits(Mask m) { return unsigned(_mm256_movemask_ps(m.v)); }

// Transposes each 128-bit 4 x 4 block.
PHYSPLUG_INLINE Quad transposed(const Quad& q) {
    const __m256 a = _mm256_unpacklo_ps(q.x.v, q.y.v), b = _mm256_unpacklo_ps(q.z.v, q.w.v);
    const __m256 c = _mm256_unpackhi_ps(q.x.v, q.y.v), d = _mm256_unpackhi_ps(q.z.v, q.w.v);
    return {_mm256_shuffle_ps(a, b, 0x44), _mm256_shuffle_ps(a, b, 0xEE), _mm256_shuffle_ps(c, d, 0x44),
            _mm256_shuffle_ps(c, d, 0xEE)};
}

template <class Address>
PHYSPLUG_INLINE Quad load_quads(Address address) {
    const auto row = [&](int i) -> Real { return _mm256_loadu2_m128(address(i + 4), address(i)); };
    return transposed({row(0), row(1), row(2), row(3)});
}

template <class Visit>
PHYSPLUG_INLINE void store_quads(const Quad& quad, Visit visit) {
    const auto row = [&](int i, Real r) {
        visit(i, [&](float* to) { _mm_storeu_ps(to, _mm256_castps256_ps128(r.v)); });
        visit(i + 4, [&](float* to) { _mm_storeu_ps(to, _mm256_extractf128_ps(r.v, 1)); });
    };
    const Quad rows = transposed(quad);
    row(0, rows.x);
    row(1, rows.y);
    row(2, rows.z);
    row(3, rows.w);
}

}  // namespace physplug::avx2
