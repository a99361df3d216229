#pragma once

#include "core/lanes.h"

namespace physplug::PHYSPLUG_ISA {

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
