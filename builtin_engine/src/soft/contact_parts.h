// What the contacts of both dimensions share.
#pragma once

#include "core/lanes.h"

namespace physplug::PHYSPLUG_ISA {

// 1 if a body is so much the heavier of a pair that it carries the other, else 0.
PHYSPLUG_INLINE Real carries(Real inverse_mass, Real other_inverse_mass) {
    return select(4.0f * inverse_mass < other_inverse_mass, 1.0f, 0.0f);
}

// A point that pushed in this sub-step, having come in fast enough, is to leave at e times that speed.
// Changes its bias to that end, and tells whether it bounces.
PHYSPLUG_INLINE Mask aim_point_for_rebound(Real approach, Real impulse, Real restitution, Real threshold,
                                           Real& bias) {
    const Mask lively = (restitution > 0.0f) & (approach > threshold), bounces = lively & (impulse > 0.0f);
    // One that is yet to arrive must not be slowed here, or it would arrive too slowly to bounce.
    const Real unhindered = select(lively & (bias > 0.0f), bias + 2.0f * approach, bias);
    bias = select(bounces, -restitution * approach, unhindered);
    return bounces;
}

}  // namespace physplug::PHYSPLUG_ISA
