// From pairs of pieces to ODE's contact joints, and from those to what touched.
#include "world/world.hpp"

namespace shim {
namespace {

constexpr double max_pushout_speed = 3;

// A slower impact may take until the next step to finish.
constexpr double notable_speed = 0.1;

Freedom freedom_of(const Pair& pair, const Contact& contact) {
    Body &a = pair.first_body(), &b = pair.second_body();
    // The point goes with the bodies from where it was found to where ODE has them.
    auto offset = [&](const Body& body) { return body.lead - contact.share * body.move; };
    double weight = b.inverse_mass() / (a.inverse_mass() + b.inverse_mass());
    return {&a, &b, contact.normal, contact.position + (1 - weight) * offset(a) + weight * offset(b)};
}

// Of the second body against the first, less what a moving surface asks for.
Vec3 next_velocity(const Pair& pair, const Contact& contact) {
    auto of = [&](const Body& body) {
        return body.next.velocity +
               cross(body.next.spin, contact.lever_point - body.now.pose.position - body.lead);
    };
    return of(pair.second_body()) - of(pair.first_body()) - pair.surface.speed * across(contact.normal);
}

// ODE bounds friction along two directions apart, a pyramid in place of Coulomb's cone. With the first
// along the slip, the second has nothing to do.
Vec3 slip_direction(const Pair& pair, const Contact& contact) {
    Vec3 velocity = next_velocity(pair, contact),
         slip = velocity - dot(velocity, contact.normal) * contact.normal;
    return length(slip) > 1e-3 ? direction(slip) : across(contact.normal);
}

const Point& deepest(const std::vector<Point>& points) {
    return *std::ranges::min_element(points, {}, &Point::separation);
}

bool is_arriving(const Pair& pair) {
    return std::ranges::any_of(pair.points, [&](const Point& point) {
        Freedom freedom{&pair.first_body(), &pair.second_body(), point.normal, point.position};
        return point.separation < slop && -freedom.speed(&Body::now) > notable_speed;
    });
}

}  // namespace

void World::refresh_points(Pair& pair) {
    const Body &a = pair.first_body(), &b = pair.second_body();
    if (pair.collided_at > std::max(a.moved_at, b.moved_at)) return;
    pair.collided_at = ++clock_;
    collide(pair, a.now.pose, b.now.pose, pair.points);
}

void World::ask_hook(Pair& pair, const Point& point) {
    if (std::exchange(pair.asked_at, step_start_) == step_start_) return;
    bool hooked = *pre_contact_ && (pair.first->shape->hooked || pair.second->shape->hooked);
    pair.surface = hooked ? (*pre_contact_)(pair, point) : Surface{};
}

// ODE acts only on overlap, by when a fast body is deep inside. So it also gets the points that are about
// to touch, each with leave to close its gap.
void World::look_ahead(Pair& pair) {
    Body &a = pair.first_body(), &b = pair.second_body();
    bool thorough = settings_.continuous && (a.bullet || b.bullet || !a.is_dynamic() || !b.is_dynamic());
    auto closing = [&](const Point& point, double share) {
        auto move_of = [&](const Body& body) {
            return body.move + cross(body.turn, point.position - body.now.pose.position - share * body.move);
        };
        return dot(point.normal, move_of(a) - move_of(b));
    };
    auto hit = sweep(pair, std::max(depth_of(pair.points), 0.0) + 4 * slop, thorough);
    if (!hit) {
        // These would stop a body that only passes close by.
        std::erase_if(pair.contacts, [&](const Contact& near) {
            return near.separation > slop && closing(near, 0) > contact_margin;
        });
        return;
    }
    double share = hit->second, same_place = contact_margin + share * motion_of(pair);
    std::vector<Point> ahead;
    collide(pair, a.pose_at(share), b.pose_at(share), ahead);
    for (Point point : ahead) {
        bool is_known = std::ranges::any_of(pair.points, [&](const Point& known) {
            return length(known.position - point.position) < same_place &&
                   dot(known.normal, point.normal) > 0.99;
        });
        if (is_known) continue;
        point.separation = std::max(0.0, point.separation + share * closing(point, share));
        pair.contacts.push_back({point, share});
    }
    // A contact joint has one point for both bodies, so its levers are right only where they meet.
    if (!pair.points.empty() || pair.contacts.empty()) return;
    for (Body* body : {&a, &b}) {
        if (body->is_dynamic() && body->joints.empty() && body->lead == Vec3{})
            body->lead = share * body->move;
    }
}

void World::prepare_contacts(Pair& pair) {
    if (pair.prepared_at < step_start_) pair.touch.push = pair.touch.drag = {};
    pair.prepared_at = substep_start_;
    earlier_contacts_.clear();
    if (pair.was_solved) earlier_contacts_ = pair.contacts;
    pair.contacts.clear();
    if (pair.is_sensor()) return;
    for (const Point& point : pair.points) {
        auto earlier = std::ranges::min_element(earlier_contacts_, {}, [&](const Contact& contact) {
            return length(contact.position - point.position);
        });
        double overlap = -point.separation - (earlier == earlier_contacts_.end() ? 0 : earlier->sag);
        Contact& contact = pair.contacts.emplace_back(Contact{point, 0, overlap > 2 * slop ? overlap : 0});
        if (earlier != earlier_contacts_.end()) contact.impulse = earlier->impulse;
    }
    if (motion_of(pair) > contact_margin) look_ahead(pair);
    if (!pair.contacts.empty())
        ask_hook(pair, *std::ranges::min_element(pair.contacts, {}, &Point::separation));
    if (!pair.surface.enabled) pair.contacts.clear();

    pair.was_solved = !pair.contacts.empty();
    if (!pair.was_solved) pair.creep = {};
}

void World::prepare_pairs() {
    // Each body that wakes has pairs of its own to prepare.
    for (size_t awake = SIZE_MAX; std::exchange(awake, active_.size()) != active_.size();) {
        refresh_pairs();
        rouse_dozers();
        for (Joint* joint : all_joints_) {
            if (!joint->is_enabled() || !std::ranges::any_of(joint->bodies, &Body::is_active)) continue;
            for (Body* body : joint->bodies) {
                if (body->asleep) wake(*body);
            }
        }
        for (Pair& pair : pairs) {
            if (pair.prepared_at == substep_start_) continue;
            Body &a = pair.first_body(), &b = pair.second_body();
            refresh_points(pair);
            auto has_come = [&](const Body& body, const Body& sleeper) {
                return sleeper.asleep && !body.asleep && body.moved_at > sleeper.slept_at &&
                       !pair.points.empty();
            };
            if (!a.is_active() && !b.is_active() && !has_come(a, b) && !has_come(b, a)) continue;
            prepare_contacts(pair);
            if (!pair.links()) continue;
            for (Body* body : {&a, &b}) {
                if (body->asleep) wake(*body);
            }
        }
    }

    live_.clear();
    for (Pair& pair : pairs) {
        if (pair.prepared_at != substep_start_ || pair.contacts.empty()) continue;
        live_.push_back(&pair);
        for (Contact& contact : pair.contacts) {
            Freedom freedom = freedom_of(pair, contact);
            contact.lever_point = *freedom.point;
            contact.approach = -freedom.speed(&Body::now);
            contact.gain = -freedom.speed(&Body::next) - contact.approach;
            contact.tangent = planar ? across(contact.normal) : slip_direction(pair, contact);
        }
    }
}

std::optional<Row> World::contact_row(const Pair& pair, const Contact& contact, Goal goal) const {
    double h = timing_.step_time, gap = contact.separation;
    double sag = std::max(0.0, -gap - contact.overlap - slop);
    double speed = std::min(timing_.erp * sag / h, max_pushout_speed);
    if (goal == Goal::motion) {
        speed += gap > 0 ? -gap / h : std::min(timing_.erp * contact.overlap / h, max_pushout_speed);
    } else if (contact.rebound) {
        speed = *contact.rebound;
    } else if (gap > slop && (!contact.closed || pair.restitution(settings_.restitution_mixing) > 0)) {
        // Whatever comes of this gap is the next sub-step's impact.
        return {};
    }
    Freedom freedom{&pair.first_body(), &pair.second_body(), contact.normal, contact.lever_point};
    return Row{.freedom = freedom, .speed = speed, .min_force = 0};
}

// An impact's first solve only brings the bodies together, and the second parts them. ODE's own bounce
// would act across the gap.
bool World::needs_velocity_solve(Pair& pair, bool is_last) {
    double h = timing_.step_time, restitution = pair.restitution(settings_.restitution_mixing);
    bool needed =
        std::ranges::any_of(pair.contacts, [](const Contact& contact) { return contact.overlap > 0; });
    for (Contact& contact : pair.contacts) {
        Freedom freedom{&pair.first_body(), &pair.second_body(), contact.normal, contact.lever_point};
        double gap = std::max(contact.separation, 0.0), u = contact.approach, gain = contact.gain;
        contact.closed = contact.impulse > 0 || gap + h * freedom.speed(&Body::next) < slop;
        if (!contact.closed) continue;
        if (restitution > 0 && u > std::max(settings_.restitution_threshold, 2 * std::abs(gain))) {
            // Speeds lag positions by half a sub-step, on the way in and on the way out.
            double at_impact = std::sqrt(std::max(0.0, u * u + gain * (u + 2 * gap / h)));
            contact.rebound = restitution * at_impact + gain / 2;
            needed = true;
        }
        needed |= is_last && gap > slop && u > notable_speed;
    }
    return needed;
}

bool World::obeys_coulomb(const Pair& pair) const {
    double allowed = 0, used = 0, unused_in_slip = 0;
    for (const Contact& contact : pair.contacts) {
        double bound = pair.friction(settings_.friction_mixing) * contact.impulse;
        double drag = std::max(std::abs(dot(contact.drag, contact.tangent)),
                               std::abs(dot(contact.drag, cross(contact.normal, contact.tangent))));
        allowed += bound;
        used += drag;
        if (length(cross(next_velocity(pair, contact), contact.normal)) > 1e-4)
            unused_in_slip += bound - drag;
    }
    // An impulse that changes speed by less than a micrometre a second is rounding.
    double leeway =
        0.01 * allowed + 1e-6 / (pair.first_body().inverse_mass() + pair.second_body().inverse_mass());
    return used < allowed + leeway && unused_in_slip < leeway;
}

// The iterative stepper starts each solve from nothing, and leaves a little sag and slip that would add up.
void World::track_residue(Pair& pair) {
    double impulse = 0;
    Vec3 drag, slip;
    for (Contact& contact : pair.contacts) {
        Vec3 velocity = next_velocity(pair, contact);
        contact.sag = std::max(
            0.0, -contact.separation - contact.overlap - timing_.step_time * dot(velocity, contact.normal));
        slip += contact.impulse * (velocity - dot(velocity, contact.normal) * contact.normal);
        impulse += contact.impulse;
        drag += contact.drag;
    }
    bool holds = length(drag) < 0.95 * pair.friction(settings_.friction_mixing) * impulse;
    pair.creep = holds ? pair.creep + (timing_.step_time / impulse) * slip : Vec3{};
    if (length(pair.creep) > contact_margin) pair.creep = {};
}

// The solver can send a body where no look ahead foresaw. If that is into a wall, it stops there.
void World::stop_at_walls() {
    std::vector<std::pair<Body*, double>> stops;
    std::vector<Point> points;
    for (Pair& pair : pairs) {
        Body &a = pair.first_body(), &b = pair.second_body();
        double depth = 0.3 * (pair.first->thickness + pair.second->thickness);
        if (!(a.is_active() || b.is_active()) || motion_of(pair) < depth / 2) continue;
        bool senses = pair.is_sensor();
        if (senses ? pair.touched : a.kind != Kind::fixed && b.kind != Kind::fixed) continue;
        refresh_points(pair);
        auto hit = sweep(pair, senses ? 0 : std::max(depth, depth_of(pair.points) + slop), true);
        if (!hit) continue;
        if (senses) {
            pair.touched = true;
            continue;
        }
        collide(pair, a.pose_at(hit->second), b.pose_at(hit->second), points);
        ask_hook(pair, deepest(points));
        if (pair.surface.enabled) stops.emplace_back(a.is_dynamic() ? &a : &b, hit->first);
    }
    // Latest first, so that each body ends at its earliest.
    std::ranges::stable_sort(stops, std::greater{}, [](const auto& stop) { return stop.second; });
    for (auto [body, share] : stops) body->next.pose = body->pose_at(share);
}

void World::record_touches() {
    for (Pair& pair : pairs) {
        refresh_points(pair);
        bool is_live = pair.prepared_at == substep_start_;
        double impulse = 0, approach = 0;
        const Point* where = pair.points.empty() ? nullptr : &deepest(pair.points);
        for (const Contact& contact : is_live ? std::span{pair.contacts} : std::span<Contact>{}) {
            impulse += contact.impulse;
            pair.touch.push += contact.impulse * contact.normal;
            pair.touch.drag += contact.drag;
            if (contact.closed) approach = std::max(approach, contact.approach);
            if (!where && contact.impulse > 0) where = &contact;
        }
        // A pair that has touched lets go only at some distance, so that a resting one does not flicker.
        double reach = pair.is_sensor() ? 0 : pair.touching || impulse > 0 ? contact_margin : slop;
        bool near = depth_of(pair.points) > -reach;
        // A blow that has only just arrived begins with the sub-step in which it is struck.
        if (near && !pair.touching && impulse <= 0 && !pair.is_sensor() && is_arriving(pair)) continue;
        if (near && is_live && !pair.is_sensor()) ask_hook(pair, *where);
        pair.touching = near && (pair.is_sensor() || pair.surface.enabled);
        if (!pair.touching && impulse <= 0) continue;

        Touch& touch = pair.touch;
        if (is_live) touch.approach = pair.touched ? std::max(touch.approach, approach) : approach;
        touch.point = *where;
        if (touch.impulse() > 0) touch.point.normal = (1 / touch.impulse()) * touch.push;
        if (!pair.points.empty()) {
            Vec3 sum;
            for (const Point& point : pair.points) sum += point.position;
            touch.point.position = (1.0 / static_cast<double>(pair.points.size())) * sum;
        }
        pair.touched = true;
    }
}

}  // namespace shim
