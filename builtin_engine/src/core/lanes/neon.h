// Four lanes, on any 64-bit Arm processor.
#pragma once

#include <arm_neon.h>

#define PHYSPLUG_ISA baseline

namespace physplug::baseline {

inline constexpr int width = 4;

struct Real {
    float32x4_t v;
    Real() = default;
    PHYSPLUG_INLINE Real(float32x4_t x) : v(x) {}
    PHYSPLUG_INLINE Real(float x) : v(vdupq_n_f32(x)) {}
};
struct Mask {
    uint32x4_t v;
};
struct Quad {
    Real x, y, z, w;
};

PHYSPLUG_INLINE Real operator+(Real a, Real b) { return vaddq_f32(a.v, b.v); }
PHYSPLUG_INLINE Real operator-(Real a, Real b) { return vsubq_f32(a.v, b.v); }
PHYSPLUG_INLINE Real operator*(Real a, Real b) { return vmulq_f32(a.v, b.v); }
PHYSPLUG_INLINE Real operator/(Real a, Real b) { return vdivq_f32(a.v, b.v); }
PHYSPLUG_INLINE Real operator-(Real a) { return vnegq_f32(a.v); }
// Not vminq and vmaxq, which treat NaN and signed zeros differently from the other instruction sets.
PHYSPLUG_INLINE Real min(Real a, Real b) { return vbslq_f32(vcltq_f32(a.v, b.v), a.v, b.v); }
PHYSPLUG_INLINE Real max(Real a, Real b) { return vbslq_f32(vcgtq_f32(a.v, b.v), a.v, b.v); }
PHYSPLUG_INLINE Real sqrt(Real a) { return vsqrtq_f32(a.v); }
PHYSPLUG_INLINE Mask operator<(Real a, Real b) { return {vcltq_f32(a.v, b.v)}; }
PHYSPLUG_INLINE Mask operator&(Mask a, Mask b) { return {vandq_u32(a.v, b.v)}; }
PHYSPLUG_INLINE Mask operator|(Mask a, Mask b) { return {vorrq_u32(a.v, b.v)}; }
PHYSPLUG_INLINE Real select(Mask m, Real yes, Real no) { return vbslq_f32(m.v, yes.v, no.v); }
PHYSPLUG_INLINE unsigned bits(Mask m) {
    const std::uint32_t weights[] = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(m.v, vld1q_u32(weights)));
}

PHYSPLUG_INLINE Quad transposed(const Quad& q) {
    const float32x4_t a = vzip1q_f32(q.x.v, q.z.v), b = vzip1q_f32(q.y.v, q.w.v);
    const float32x4_t c = vzip2q_f32(q.x.v, q.z.v), d = vzip2q_f32(q.y.v, q.w.v);
    return {vzip1q_f32(a, b), vzip2q_f32(a, b), vzip1q_f32(c, d), vzip2q_f32(c, d)};
}

template <class Address>
PHYSPLUG_INLINE Quad load_quads(Address address) {
    const auto row = [&](int i) -> Real { return vld1q_f32(address(i)); };
    return transposed({row(0), row(1), row(2), row(3)});
}

template <class Visit>
PHYSPLUG_INLINE void store_quads(const Quad& quad, Visit visit) {
    const auto row = [&](int i, Real r) { visit(i, [&](float* to) { vst1q_f32(to, r.v); }); };
    const Quad rows = transposed(quad);
    row(0, rows.x);
    row(1, rows.y);
    row(2, rows.z);
    row(3, rows.w);
}

}  // namespace physplug::baseline
