// The nearest points of two convex sets in any dimension (Gilbert, Johnson and Keerthi, 1988).
//
// Contacts have their own, which is tuned to pieces of some thickness. This one also takes points and lines.
#pragma once

#include <algorithm>
#include <cmath>

namespace physplug {

template <class Point>
struct NearestPoints {
    Point on_a, on_b;
    Point between;  // from A to B, more exactly than their difference. Zero if they meet.
};

template <class Point>
class Simplex {
public:
    using Corner = NearestPoints<Point>;
    static constexpr int dimensions = sizeof(Point) / sizeof(double);

    explicit Simplex(const Corner& first) : corners_{first}, nearest_(first) {}
    const Corner& nearest() const { return nearest_; }

    // Becomes the face with the new corner that is nearest to the origin, unless that is no nearer.
    bool advance(const Corner& newest) {
        int best = -1;
        for (int subset = 0; subset < 1 << count_; ++subset) {
            if (take_if_nearer(newest, subset)) best = subset;
        }
        if (best < 0) return false;
        int kept = 0;
        for (int i = 0; i < count_; ++i) {
            if (best >> i & 1) corners_[kept++] = corners_[i];
        }
        corners_[kept] = newest;
        count_ = kept + 1;
        if (count_ > dimensions) nearest_.between = {};
        return true;
    }

private:
    // Projects the origin on a face, by Gram and Schmidt.
    bool take_if_nearer(const Corner& newest, int subset) {
        const Corner* others[dimensions];
        Point axes[dimensions], rest = newest.between;
        double shares[dimensions][dimensions], weights[dimensions];
        int n = 0;
        for (int i = 0; i < count_; ++i) {
            if (!(subset >> i & 1)) continue;
            const Point edge = corners_[i].between - newest.between;
            Point axis = edge;
            for (int j = 0; j < n; ++j) {
                shares[n][j] = dot(axis, axes[j]) / dot(axes[j], axes[j]);
                axis -= shares[n][j] * axes[j];
            }
            if (!(dot(axis, axis) > 1e-20 * dot(edge, edge))) return false;
            weights[n] = -dot(rest, axis) / dot(axis, axis);
            rest += weights[n] * axis;
            axes[n] = axis;
            others[n++] = &corners_[i];
        }
        if (!(dot(rest, rest) < dot(nearest_.between, nearest_.between))) return false;
        Corner blend{newest.on_a, newest.on_b, rest};
        double sum = 0;
        for (int i = n - 1; i >= 0; --i) {
            for (int j = i + 1; j < n; ++j) weights[i] -= shares[j][i] * weights[j];
            if (weights[i] < 0) return false;
            sum += weights[i];
            blend.on_a += weights[i] * (others[i]->on_a - newest.on_a);
            blend.on_b += weights[i] * (others[i]->on_b - newest.on_b);
        }
        if (sum > 1) return false;
        nearest_ = blend;
        return true;
    }

    Corner corners_[dimensions + 1], nearest_;
    int count_ = 1;
};

// Each of `a` and `b` gives its set's farthest point along a unit vector. Within `rounding` they meet.
template <class Point>
NearestPoints<Point> nearest_points_of(auto a, auto b, double rounding) {
    const auto corner = [&](Point direction) {
        const Point on_a = a(direction), on_b = b(-direction);
        return NearestPoints<Point>{on_a, on_b, on_b - on_a};
    };
    Point first_guess{};
    first_guess.y = 1;
    Simplex<Point> simplex(corner(first_guess));
    for (int i = 0; i < 64; ++i) {
        const auto& [on_a, on_b, between] = simplex.nearest();
        const double distance = std::sqrt(dot(between, between));
        if (!(distance > rounding)) return {on_a, on_b, {}};
        const auto next = corner((1 / distance) * between);
        if (distance - dot(next.between, between) / distance <= 1e-9 * distance || !simplex.advance(next))
            break;
    }
    return simplex.nearest();
}

}  // namespace physplug
