// Axis-aligned boxes in N dimensions.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace physplug {

template <int N>
struct Bounds {
    using Point = std::array<float, N>;
    // Far enough to hold any scene, and near enough that areas stay finite.
    static constexpr float horizon = 1e15f;

    Point low, high;

    static Bounds empty() {
        Bounds b;
        b.low.fill(4 * horizon);
        b.high.fill(-4 * horizon);
        return b;
    }

    bool overlaps(const Bounds& other) const {
#ifdef __SSE2__
        if constexpr (N == 2) {
            const __m128 a = _mm_loadu_ps(reinterpret_cast<const float*>(this)),
                         b = _mm_loadu_ps(reinterpret_cast<const float*>(&other));
            return _mm_movemask_ps(_mm_cmple_ps(_mm_movelh_ps(a, b), _mm_movehl_ps(a, b))) == 15;
        }
        if constexpr (N == 3) {
            const auto below = [](const Bounds& a, const Bounds& b) {
                const __m128 tail = _mm_loadu_ps(reinterpret_cast<const float*>(&b) + 2);
                return _mm_cmple_ps(_mm_loadu_ps(reinterpret_cast<const float*>(&a)),
                                    _mm_shuffle_ps(tail, tail, 0xF9));
            };
            return (_mm_movemask_ps(_mm_and_ps(below(*this, other), below(other, *this))) & 7) == 7;
        }
#endif
        bool result = true;
        for (int i = 0; i < N; ++i) result &= (low[i] <= other.high[i]) & (other.low[i] <= high[i]);
        return result;
    }

    // How far `inner` can move in any direction and stay inside. Negative if it sticks out.
    float clearance(const Bounds& inner) const {
        float least = horizon;
        for (int i = 0; i < N; ++i) least = std::min({least, inner.low[i] - low[i], high[i] - inner.high[i]});
        return least;
    }

    Bounds merged(const Bounds& other) const {
        Bounds b;
        for (int i = 0; i < N; ++i) {
            b.low[i] = std::min(low[i], other.low[i]);
            b.high[i] = std::max(high[i], other.high[i]);
        }
        return b;
    }

    Bounds grown(float margin) const {
        Bounds b;
        for (int i = 0; i < N; ++i) {
            b.low[i] = low[i] - margin;
            b.high[i] = high[i] + margin;
        }
        return b;
    }

    // A box that is not finite, or beyond the horizon, becomes one that overlaps nothing.
    Bounds sanitised() const {
        Bounds b;
        for (int i = 0; i < N; ++i) {
            if (!(low[i] <= horizon && high[i] >= -horizon)) return empty();
            b.low[i] = std::max(low[i], -horizon);
            b.high[i] = std::min(high[i], horizon);
        }
        return b;
    }

    float mean_side() const {
        float sum = high[0] - low[0];
        for (int i = 1; i < N; ++i) sum += high[i] - low[i];
        return sum / N;
    }

    // In proportion to the chance that a random query meets the box: half its perimeter or surface.
    float cost() const {
        const float x = high[0] - low[0], y = high[1] - low[1];
        if constexpr (N == 2) {
            return x + y;
        } else {
            return x * y + (x + y) * (high[2] - low[2]);
        }
    }

    // The fraction of a ray at which it enters the box, or infinity if that is not within [0, limit].
    float entry(const Point& origin, const Point& inverse_delta, float limit) const {
        float enter = 0, leave = limit;
        for (int i = 0; i < N; ++i) {
            const float a = (low[i] - origin[i]) * inverse_delta[i],
                        b = (high[i] - origin[i]) * inverse_delta[i];
            enter = std::max(enter, std::min(a, b));
            leave = std::min(leave, std::max(a, b));
        }
        // The allowance keeps a ray much longer than the box from missing it by rounding.
        return enter <= leave * 1.000001f ? enter : INFINITY;
    }
};

}  // namespace physplug
