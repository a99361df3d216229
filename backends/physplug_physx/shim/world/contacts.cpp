// From PhysX's contact reports to what touched.
#include "world/world.hpp"

namespace shim {
namespace {

// A sensor senses what is nearer than this.
constexpr double overlap = 1e-5;
// A pair that closes faster is about to strike.
constexpr double notable_speed = 0.1;

}  // namespace

bool may_reach(const Collider& mover, double radius, const Collider& other, double time) {
    if (other.kind == px::Kind::plane || mover.kind == px::Kind::plane) return true;
    const Body &a = *mover.shape->body, &b = *other.shape->body;
    Pose frame = b.origin() * other.pose;
    Vec3 start = a.origin() * mover.pose.position;
    Vec3 end = start + time * (a.now.velocity_at(start) - b.now.velocity_at(start));
    auto local = [&](Vec3 point) { return inverse(frame.rotation) * (point - frame.position); };
    return Box{-other.half, other.half}
        .grown(radius + mover.skin + other.skin)
        .meets_segment(local(start), local(end));
}

void Scene::touched(const void*, const px::Report* reports, uint32_t count) {
    for (const px::Report& report : std::span{reports, count}) {
        if (report.flags & px::pair::shape_removed) continue;
        Collider &a = Collider::of(report.shapes[0]), &b = Collider::of(report.shapes[1]);
        uint64_t key = Pair::key_of(a, b);
        if (!(report.events & (px::pair::report_found | px::pair::report_lasting))) {
            // A pair that was filtered again is lost and found in one sub-step, in either order.
            auto known = pairs.find(key);
            if (known != pairs.end() && known->second.seen_at != clock_)
                known->second.near = known->second.touching = false;
            continue;
        }
        Pair& pair = pairs[key];
        if (!pair.first) pair = {a.shared_from_this(), b.shared_from_this(), key, {}, {}, {}};
        if (pair.seen_at < step_start_) pair.push = {}, pair.touch.impulse = 0;
        if (std::exchange(pair.seen_at, clock_) != clock_) seen_.push_back(&pair);
        pair.near = true;
        pair.contacts.clear();
        double sign = pair.first.get() == &a ? -1 : 1;
        bool has_impulses = (report.flags & px::pair::has_impulses) && !pair.is_sensor();
        for (const px::Patch& patch : std::span{report.patches, report.patch_count}) {
            bool modifiable = report.patches->flags & px::Patch::modifiable;
            size_t stride = modifiable ? sizeof(px::ModifiablePoint) : sizeof(px::Point);
            for (size_t i = patch.first_point; i < size_t{patch.first_point} + patch.point_count; ++i) {
                const auto* point = reinterpret_cast<const px::Point*>(report.points + i * stride);
                pair.contacts.push_back(
                    {wide(point->position), sign * wide(patch.normal),
                     (modifiable ? static_cast<const px::ModifiablePoint*>(point)->true_separation
                                 : point->separation) -
                         a.skin - b.skin,
                     has_impulses ? report.impulses[i] : 0});
            }
        }
    }
}

// The contacts are those of the sub-step's start. The bodies' velocities carry them to its end.
void Scene::judge(Pair& pair) const {
    Body *a = pair.first->shape->body, *b = pair.second->shape->body;
    auto closing = [&](const Contact& contact, Motion Rigid::* when) {
        return -Freedom{a, b, contact.normal, contact.position}.speed(when);
    };
    double impulse = 0, gap = infinity, gap_before = infinity, approach = -infinity;
    for (Contact& contact : pair.contacts) {
        gap_before = std::min(gap_before, contact.separation);
        contact.separation -= step_time_ * closing(contact, &Rigid::next);
        gap = std::min(gap, contact.separation);
        impulse += contact.impulse;
        pair.push += contact.impulse * contact.normal;
    }
    if (impulse > 0) a->pressed = b->pressed = true;
    if (pair.is_sensor()) {
        // Seen from afar, a corner is a wall, which a fast shape seems to enter though it passes by.
        auto [small, large] = std::minmax(pair.first, pair.second, [](const auto& one, const auto& other) {
            return one->kind != px::Kind::plane &&
                   (other->kind == px::Kind::plane || one->outer_radius() < other->outer_radius());
        });
        bool enters = gap < overlap && (gap_before < 2 * margin ||
                                        may_reach(*small, small->inner_radius(), *large, step_time_));
        pair.touching = enters;
        pair.touched |= enters || gap_before < overlap;
        return;
    }
    // A blow that has only just arrived begins with the sub-step in which it is struck.
    auto is_arriving = [&](const Contact& contact) {
        return contact.separation < slop && closing(contact, &Rigid::next) > notable_speed;
    };
    pair.touching =
        impulse > 0 || (gap < slop && (pair.touching || std::ranges::none_of(pair.contacts, is_arriving)));
    if (!pair.touching) return;

    Contact mean{
        .position = {}, .normal = {}, .separation = std::min(gap, 0.0), .impulse = length(pair.push)};
    double total = 0;
    for (const Contact& contact : pair.contacts) {
        double weight = impulse > 0 ? contact.impulse : contact.separation < slop;
        if (weight == 0) continue;
        mean.position += weight * contact.position;
        mean.normal += weight * contact.normal;
        total += weight;
        approach = std::max(approach, closing(contact, &Rigid::now));
    }
    mean.position = (1 / total) * mean.position;
    mean.normal = mean.impulse > 0 ? (1 / mean.impulse) * pair.push : direction((1 / total) * mean.normal);
    pair.touch = mean;
    pair.approach = pair.touched ? std::max(pair.approach, approach) : approach;
    pair.touched = true;
}

// PhysX reports no friction. But what contacts gave a dynamic body is all that nothing else explains.
void Scene::balance(Body& body) const {
    if (!std::exchange(body.pressed, false) || !body.is_dynamic()) return;
    if (std::exchange(body.pressed_in, step_start_) != step_start_) body.contact_impulse = {};
    Vec3 others = body.force + body.joint_force + (body.mass * body.gravity_scale) * settings_.gravity;
    Vec3 unhindered = body.now.velocity + (step_time_ / body.mass) * others;
    body.contact_impulse +=
        body.mass * (body.next.velocity - std::exp(-body.linear_damping * step_time_) * unhindered);
}

Vec3 Scene::contact_impulse(const Body& body) {
    auto pushes = [](const Pair* pair) {
        return !pair->is_stale() && pair->touch.impulse > 0 && (pair->touching || pair->has_pushed());
    };
    auto push_on = [](const Body& one, const Pair* pair) {
        return (pair->second->shape->body == &one ? 1 : -1) * pair->push;
    };
    Vec3 sum;
    for (const Pair* pair : pairs_of(&body)) {
        if (!pushes(pair)) continue;
        if (body.is_dynamic()) return body.contact_impulse;
        // Any other body gets a share of the friction on each that it touches, by how hard they press.
        const Body& other = *(pair->first->shape->body == &body ? pair->second : pair->first)->shape->body;
        Vec3 friction = other.contact_impulse;
        double pressure = 0;
        for (const Pair* its : pairs_of(&other)) {
            if (!pushes(its)) continue;
            friction += -push_on(other, its);
            pressure += its->touch.impulse;
        }
        sum += push_on(body, pair) - (pair->touch.impulse / pressure) * friction;
    }
    return sum;
}

std::span<const Pair* const> Scene::pairs_of(const Body* body) {
    if (sorted_pairs_.empty()) {
        auto& all = sorted_pairs_[nullptr];
        for (const auto& [key, pair] : pairs) {
            if ((pair.near || pair.touched) && !pair.is_stale()) all.push_back(&pair);
        }
        std::ranges::sort(all, {}, &Pair::key);
    }
    if (body && sorted_pairs_.size() == 1) {
        for (const Pair* pair : sorted_pairs_[nullptr]) {
            if (pair->is_stale()) continue;
            for (const Collider* side : {pair->first.get(), pair->second.get()})
                sorted_pairs_[side->shape->body].push_back(pair);
        }
    }
    return sorted_pairs_[body];
}

}  // namespace shim
