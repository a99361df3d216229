// A robot's contacts, as they are in the middle of a kick. Most are of round pieces, which are followed from
// the points that the step began with. The others go through the narrow phase again.
#include "articulated/articulation.h"

namespace physplug::spatial {

// From its link's centre.
struct Articulation::Spine {
    Point middle, axis;
    double half_length;

    Spine(const Link& link, const Body& body, const Convex& convex)
        : middle(link.axes((convex.local.origin - body.local_centre).as<double>())),
          axis(link.axes(convex.local.rotation.y.as<double>())),
          half_length(convex.half_length) {}

    Point at(double along) const { return middle + std::clamp(along, -half_length, half_length) * axis; }
};

// A plane, which most of a robot's contacts share.
struct Articulation::Ground {
    int piece = none;
    Point up;
    double offset;
};

// This and the next tell if the contact's points will do.
bool Articulation::follow_on_plane(Meeting& meeting, Ground& ground, const Convex& round, double h) const {
    const Contact& contact = world_->contacts_[meeting.id];
    const Link &a = links_[meeting.a], &b = links_[meeting.b];
    if (std::exchange(ground.piece, contact.piece_a) != contact.piece_a) {
        const Convex& plane = world_->pieces_[contact.piece_a].convex;
        const Spine its(a, body_of(a), plane);
        ground.up = its.axis;
        ground.offset = dot(a.centre + its.middle, its.axis) + plane.skin;
    }
    const Spine spine(b, body_of(b), round);
    const Point up = ground.up;
    const double height = dot(b.centre, up) - ground.offset - round.rounding();
    const Screw twist = b.twist - a.twist;
    const Point lever = cross(up, twist.angular);
    const double rising = dot(up, twist.linear) + dot(lever, b.centre);
    // The first point is at the end that was the lower.
    const Vec first = contact.points[0].on_b + body_of(b).local_centre - round.local.origin;
    double along = std::copysign(spine.half_length, dot(first, round.local.rotation.y));
    Rigid::Patch& patch = meeting.patch;
    patch.count = contact.count;
    patch.normal = up;
    for (int i = 0; i < (along == 0 ? 1 : 2); ++i, along = -along) {
        const Point end = spine.middle + along * spine.axis;
        const double gap = patch.gap[i] = height + dot(end, up);
        if (i < contact.count) {
            patch.arm_b[i] = end - (round.rounding() + 0.5 * gap) * up;
        } else if (const double soon = gap + 2 * h * std::min(rising + dot(lever, end), 0.0);
                   !(soon > contact_margin || soon > 0.5 * world_->margin_of(body_of(a), body_of(b)))) {
            return false;
        }
    }
    return true;
}

bool Articulation::follow_rounds(Meeting& meeting, const Convex& first, const Convex& second,
                                 double h) const {
    const Contact& contact = world_->contacts_[meeting.id];
    if (contact.count != 1 || Rigid::is_ahead(contact)) return false;
    const Link &a = links_[meeting.a], &b = links_[meeting.b];
    const Spine of_a(a, body_of(a), first), of_b(b, body_of(b), second);
    const Point between = b.centre - a.centre, apart = between + of_b.middle - of_a.middle;
    const double cosine = of_a.half_length * of_b.half_length > 0 ? dot(of_a.axis, of_b.axis) : 0;
    if (std::abs(cosine) > along_each_other) return false;
    const Point guess =
        of_a.at((dot(apart, of_a.axis) - cosine * dot(apart, of_b.axis)) / (1 - cosine * cosine));
    const Point on_b = of_b.at(dot(guess - between - of_b.middle, of_b.axis)),
                way = between + on_b - of_a.at(dot(between + on_b - of_a.middle, of_a.axis));
    const double distance = length(way), gap = distance - (first.rounding() + second.rounding());
    // What passes quickly may only graze.
    const Point travel = h * (b.twist - a.twist).velocity_at(b.centre + on_b);
    const double most = 0.25 * world_->margin_of(body_of(a), body_of(b));
    if (!(distance > 1e-3 * second.inner_radius && dot(travel, travel) < most * most)) return false;
    Rigid::Patch& patch = meeting.patch;
    patch.count = 1;
    patch.normal = (1 / distance) * way;
    patch.gap[0] = gap;
    patch.arm_b[0] = on_b - (second.rounding() + 0.5 * gap) * patch.normal;
    return true;
}

void Articulation::find_patches(double h) {
    for (Link& link : links_) link.is_placed = false;
    bool are_all_followed = true;
    Ground ground;
    for (Meeting& meeting : meetings_) {
        const Contact& contact = world_->contacts_[meeting.id];
        const Convex &first = world_->pieces_[contact.piece_a].convex,
                     &second = world_->pieces_[contact.piece_b].convex;
        meeting.is_followed = second.type >= ShapeType::capsule &&
                              (first.type == ShapeType::plane ? follow_on_plane(meeting, ground, second, h)
                                                              : first.type >= ShapeType::capsule &&
                                                                    follow_rounds(meeting, first, second, h));
        are_all_followed &= meeting.is_followed;
        if (meeting.is_followed || !World::leads(contact)) continue;
        const Body &a = placed_body(links_[meeting.a]), &b = placed_body(links_[meeting.b]);
        if (Rigid::is_ahead(contact) || !(World::drift(contact, a, b) <= contact.tolerance))
            meeting.has_changed |= world_->find_points(meeting.id, a, b, float(h), true) || contact.count > 0;
    }
    if (are_all_followed) return;
    for (Meeting& meeting : meetings_) {
        if (meeting.is_followed) continue;
        const Contact& contact = world_->contacts_[meeting.id];
        meeting.patch.count = 0;
        if (contact.count > 0)
            meeting.patch =
                Rigid::patch_of(contact, placed_body(links_[meeting.a]), placed_body(links_[meeting.b]));
    }
}

// As `World::describe` has it.
Touch Articulation::describe(const Meeting& meeting) const {
    const Contact& contact = world_->contacts_[meeting.id];
    const Rigid::Patch& patch = meeting.patch;
    const Link &a = links_[meeting.a], &b = links_[meeting.b];
    const double least = *std::min_element(patch.gap, patch.gap + patch.count),
                 level = least + level_gap * pair_scale(body_of(a), body_of(b));
    Point sum{};
    int count = 0;
    for (int i = 0; i < patch.count; ++i) {
        if (patch.gap[i] >= level) continue;
        sum += patch.arm_b[i];
        ++count;
    }
    Point place = b.centre + (1.0 / count) * sum;
    if (least > contact_margin) {  // they will meet about where the slower is
        const Point of_a = a.twist.velocity_at(a.centre), of_b = b.twist.velocity_at(b.centre);
        place += (dot(of_b, of_b) < dot(of_a, of_a) ? 0.5 : -0.5) * least * patch.normal;
    }
    return {world_->pieces_[contact.piece_a].shape,
            world_->pieces_[contact.piece_b].shape,
            origin_ + place,
            patch.normal.as<float>(),
            float(dot((a.twist - b.twist).velocity_at(place), patch.normal)),
            0,
            float(least)};
}

}  // namespace physplug::spatial
