// What is done to PhysX's contacts before it solves them. But for the hook, this may run on any of its
// threads.
#include "world/cylinder.hpp"
#include "world/world.hpp"

namespace shim {
namespace {

using Sort = px::Kind;

// PhysX puts a point on one of the two surfaces, by their kinds.
size_t side_of_points(Sort first, Sort second) {
    if (first == second) return first == Sort::capsule ? 0 : 1;
    size_t lower = first < second ? 0 : 1;
    auto [low, high] = std::minmax(first, second);
    bool on_lower = low == Sort::sphere ? high != Sort::box : low == Sort::capsule;
    return on_lower ? lower : 1 - lower;
}

// To PhysX each triangle goes on for ever, so one that lies a little below a sliding box is a ramp which is
// not there. A point that the box's face passes over is put out of reach. A true ramp is then met a sub-step
// later.
void clear_under_box(px::ModifiablePair& pair, const Collider& a, const Collider& b, double time) {
    if (std::minmax({a.kind, b.kind}) != std::pair{Sort::box, Sort::mesh}) return;
    size_t side = a.kind == Sort::box ? 0 : 1;
    const Collider &box = side ? b : a, &mesh = side ? a : b;
    Pose pose = wide(pair.poses[side]);
    for (px::ModifiablePoint& point : std::span{pair.points, pair.count}) {
        Vec3 at = wide(point.position), local = inverse(pose.rotation) * (at - pose.position);
        Vec3 normal = inverse(pose.rotation) * wide(point.normal);
        Vec3 way = time * (inverse(pose.rotation) *
                           (mesh.shape->body->predicted_at(at) - box.shape->body->predicted_at(at)));
        for (auto axis : {&Vec3::x, &Vec3::y, &Vec3::z}) {
            double gap = std::abs(local.*axis) - box.size.*axis - a.skin - b.skin;
            bool is_slight = std::abs(normal.*axis) > 0.985 && std::abs(normal.*axis) < 0.9999;
            if (is_slight && gap > std::max(slop, 2 * std::abs(way.*axis)))
                point.separation += single(2 * length(way));
        }
    }
}

// One point serves both bodies. Across a gap its levers are right only for the one that it lies on.
void place_points(px::ModifiablePair& pair, const Collider& a, const Collider& b) {
    bool on_first =
        !b.shape->body->is_dynamic() || (a.shape->body->is_dynamic() && a.outer_radius() < b.outer_radius());
    size_t wanted = on_first ? 0 : 1, given = side_of_points(a.kind, b.kind);
    bool rounds = a.is_cylinder || b.is_cylinder;
    for (px::ModifiablePoint& point : std::span{pair.points, pair.count}) {
        point.true_separation = point.separation;
        if (!rounds && (wanted == given || point.separation < a.skin + b.skin + slop)) continue;
        Bridge bridge{{wide(point.position), wide(point.position)}, wide(point.normal)};
        bridge.ends[1 - given] += (given == 0 ? -point.separation : point.separation) * bridge.normal;
        size_t kept = wanted;
        if (rounds) {
            Meeting meeting{{&a, &b}, {wide(pair.poses[0]), wide(pair.poses[1])}};
            for (size_t side : {0, 1}) {
                if (meeting.colliders[side]->is_cylinder) round_off(bridge, meeting, side);
            }
            if (!meeting.colliders[kept]->is_cylinder) kept = 1 - kept;
            point.normal = single(bridge.normal);
            point.separation = point.true_separation =
                single(dot(bridge.ends[0] - bridge.ends[1], bridge.normal));
            pair.first_patch().flags |= px::Patch::regenerate;
        }
        double across_gap = kept == wanted ? 0 : kept == 0 ? -point.separation : point.separation;
        point.position = single(bridge.ends[kept] + across_gap * bridge.normal);
    }
}

double gap_at(const px::ModifiablePoint& point, const Collider& a, const Collider& b) {
    return point.true_separation - a.skin - b.skin;
}

// As forces alone would have it.
double closing_speed(const px::ModifiablePoint& point, const Collider& a, const Collider& b) {
    return -Freedom{b.shape->body, a.shape->body, wide(point.normal), wide(point.position)}.speed(
        &Rigid::next);
}

// Seen from afar, a corner is a wall, which would stop a fast shape that misses it.
bool passes_by(const px::ModifiablePair& pair, const Collider& a, const Collider& b, double time) {
    std::span points{pair.points, pair.count};
    auto is_apart = [&](const auto& point) { return gap_at(point, a, b) > slop; };
    auto comes_near = [&](const auto& point) {
        return 4 * closing_speed(point, a, b) * time > gap_at(point, a, b);
    };
    if (!std::ranges::all_of(points, is_apart) || std::ranges::none_of(points, comes_near)) return false;
    return !may_reach(a, a.outer_radius() + slop, b, time) || !may_reach(b, b.outer_radius() + slop, a, time);
}

// The temporal solver's friction takes back all the slip since the sub-step began. In a slanting blow that
// includes the way across the gap, which can throw a ball backwards. So such a blow starts with the sub-step:
// the pair bounces from where it is, or is slowed to the speed that just closes the gap.
void meet_at_once(px::ModifiablePair& pair, const Collider& a, const Collider& b, double time,
                  double threshold) {
    for (px::ModifiablePoint& point : std::span{pair.points, pair.count}) {
        double gap = gap_at(point, a, b);
        if (gap <= 0) continue;
        Vec3 at = wide(point.position), normal = wide(point.normal);
        Vec3 velocity = a.shape->body->predicted_at(at) - b.shape->body->predicted_at(at);
        double speed = -dot(velocity, normal), slip = length(cross(velocity, normal));
        // The jitter of a resting pile is no blow.
        if (speed * time < slop) continue;
        if (gap > 0.98 * speed * time) {
            // The passes for velocities would brake a pair that is about to meet, and rob it of its bounce.
            point.separation = single(std::max(gap, 2 * speed * time) + a.skin + b.skin);
            continue;
        }
        if (point.dynamic_friction == 0 || slip * gap < 0.1 * slop * speed) continue;
        double parting = point.restitution > 0 && speed > threshold ? point.restitution * speed : -gap / time;
        point.target_velocity = single(wide(point.target_velocity) + parting * normal);
        point.separation = single(a.skin + b.skin);
        point.restitution = 0;
        pair.first_patch().flags |= px::Patch::has_target_velocity | px::Patch::regenerate;
    }
}

// The other solver lets a pair close only 0.8 of its gap. It would brake a ball just before the blow, and
// then bounce it off at what speed is left. So it is told of a wider gap, but where it must see the blow
// coming.
void close_gaps(px::ModifiablePair& pair, const Collider& a, const Collider& b, double time,
                double threshold) {
    for (px::ModifiablePoint& point : std::span{pair.points, pair.count}) {
        double gap = gap_at(point, a, b), speed = closing_speed(point, a, b);
        if (gap <= 0) continue;
        double told = gap / 0.8;
        if (point.restitution > 0 && speed > threshold && speed * time > gap)
            told = std::min((1 + point.restitution) * told, 0.97 * speed * time);
        point.separation = single(told + a.skin + b.skin);
    }
}

}  // namespace

void Scene::modify(px::ModifiablePair* all, uint32_t count) {
    for (px::ModifiablePair& pair : std::span{all, count}) {
        const Collider &a = Collider::of(pair.shapes[0]), &b = Collider::of(pair.shapes[1]);
        clear_under_box(pair, a, b, step_time_);
        place_points(pair, a, b);
        if (passes_by(pair, a, b, step_time_)) {
            for (px::ModifiablePoint& point : std::span{pair.points, pair.count}) point.max_impulse = 0;
            pair.first_patch().flags |= px::Patch::has_max_impulse;
            continue;
        }
        if ((a.shape->hooked || b.shape->hooked) && hook_ && *hook_) ask_hook(pair, a, b);
        (solver.temporal ? meet_at_once : close_gaps)(pair, a, b, step_time_,
                                                      settings_.restitution_threshold);
    }
}

void Scene::ask_hook(px::ModifiablePair& pair, const Collider& a, const Collider& b) {
    std::span points{pair.points, pair.count};
    auto answer = answers_.find(Pair::key_of(a, b));
    if (answer == answers_.end()) {
        auto gap_after = [&](const px::ModifiablePoint& point) {
            return gap_at(point, a, b) - step_time_ * std::max(closing_speed(point, a, b), 0.0);
        };
        const px::ModifiablePoint& nearest = *std::ranges::min_element(points, {}, gap_after);
        if (gap_after(nearest) < 2 * slop) {
            Surface surface =
                (*hook_)(a.shape->id, b.shape->id, wide(nearest.position), -wide(nearest.normal));
            answer = answers_.emplace(Pair::key_of(a, b), surface).first;
        }
    }
    // A pair that is not about to touch is not asked of, and so may not act.
    Surface surface = answer == answers_.end() ? Surface{false, {}, {}} : answer->second;
    for (px::ModifiablePoint& point : points) {
        if (!surface.enabled) point.max_impulse = 0;
        if (surface.friction) point.static_friction = point.dynamic_friction = single(*surface.friction, 1e6);
        if (surface.restitution) point.restitution = single(*surface.restitution, 1e6);
        if (surface.speed != 0) point.target_velocity = single(surface.speed * across(wide(point.normal)));
    }
    pair.first_patch().flags |= px::Patch::regenerate | px::Patch::has_max_impulse;
    if (surface.speed != 0) pair.first_patch().flags |= px::Patch::has_target_velocity;
}

}  // namespace shim
