// ODE has no continuous collision. A pair's path is sampled in strides too short to pass through.
#include "world/shape.hpp"

namespace shim {

void collide(const Pair& pair, const Pose& first, const Pose& second, std::vector<Point>& points) {
    points.clear();
    Pose a = pair.first_body().origin_of(first), b = pair.second_body().origin_of(second);
    if (pair.first->solid) {
        collide(*pair.first->solid, a, *pair.second->solid, b, contact_margin, points);
    } else {
        collide(pair.first->outline, a, pair.second->outline, b, contact_margin, points);
    }
}

double motion_of(const Pair& pair) {
    const Body &a = pair.first_body(), &b = pair.second_body();
    return length(b.move - a.move) + length(a.turn) * pair.first->reach + length(b.turn) * pair.second->reach;
}

std::optional<std::pair<double, double>> sweep(const Pair& pair, double depth, bool thorough) {
    constexpr double max_samples = 1000;
    if (!pair.first->path.meets(pair.second->path)) return {};
    std::vector<Point> points;
    auto is_deeper = [&](double share) {
        collide(pair, pair.first_body().pose_at(share), pair.second_body().pose_at(share), points);
        return depth_of(points) > depth;
    };
    double motion = motion_of(pair), stride = pair.first->thickness + pair.second->thickness;
    int samples = thorough ? static_cast<int>(std::min(max_samples, motion / stride)) + 1 : 1;
    for (int i = 1; i <= samples; ++i) {
        double after = static_cast<double>(i) / samples, before = static_cast<double>(i - 1) / samples;
        if (!is_deeper(after)) continue;
        for (int halving = 0; halving < 20 && (after - before) * motion > contact_margin / 2; ++halving) {
            double middle = (before + after) / 2;
            (is_deeper(middle) ? after : before) = middle;
        }
        return {{before, after}};
    }
    return {};
}

}  // namespace shim
