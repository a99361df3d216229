#pragma once

#include "core/lanes.h"

namespace physplug {

// (exp(x) - 1) / x, for x >= 0.
template <class T>
PHYSPLUG_INLINE T exponential_series(T x) {
    return 1.0f + x * (0.5f + x * (1 / 6.0f + x * (1 / 24.0f + x * (1 / 120.0f))));
}

}  // namespace physplug

namespace physplug::PHYSPLUG_ISA {

// Sets `factor` to exp(-c h) and returns (1 - exp(-c h)) / c, from the series of exp(c h).
PHYSPLUG_INLINE Real damp(Real c, Real h, Real& factor) {
    const Real x = min(c * h, 1e6f);
    const Real series = exponential_series(x);
    factor = 1.0f / (1.0f + x * series);
    return h * series * factor;
}

}  // namespace physplug::PHYSPLUG_ISA
