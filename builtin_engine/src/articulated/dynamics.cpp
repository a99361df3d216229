// A kick of length h finds the gain of speed dv from
//     (M + armature + h slope) dv = h force - S^T need + J^T p,
// with M by composite rigid bodies and each link's need by the recursive Newton-Euler method.
#include "articulated/articulation.h"
#include "soft/damping.h"

namespace physplug::spatial {
namespace {

// In radians: the most that a link turns in a sub-step, and how far before the last kick is too poor a guess
// at this one for the forces of its turning.
constexpr double max_turn = 0.2, slow_turn = 0.1;
// Errors of energy add up in what swings by itself, so that takes these turns so many times shorter.
constexpr double passive_care = 2.5;
constexpr double settled_turn = 2e-4, unsettling_turn = 2e-3;
// A loaded joint pulls its link into line as a spring would. This is the most of that swing's phase in a
// sub-step.
constexpr double max_sway = 0.5;
constexpr int max_split = 64, max_rounds = 6;
// Unless sub-steps were asked for, a step as short as a robot's usual one is taken whole.
constexpr float longest_whole_step = 0.0101f;

// What remains after h of a speed that decays at this rate, less 1.
double decay(double rate, double h) {
    if (rate == 0) return 0;
    const double x = std::min(rate * h, 1e6);
    return 1 / (1 + x * exponential_series(x)) - 1;
}

}  // namespace

void Articulation::move(double time) {
    for (Link& link : links_) {
        Point velocity, spin;
        if (link.kind == Kind::loose) {
            const Coordinate* c = &coordinates_[link.tip - 5];
            velocity = {c[0].speed, c[1].speed, c[2].speed};
            spin = {c[3].speed, c[4].speed, c[5].speed};
        } else if (link.kind == Kind::base && link.move != none) {
            velocity = world_->bodies_[link.id].velocity.as<double>();
            spin = world_->bodies_[link.id].spin.as<double>();
        } else {
            if (link.kind == Kind::hinge || link.kind == Kind::slider)
                coordinates_[link.tip].position += time * coordinates_[link.tip].speed;
            continue;
        }
        link.centre += time * velocity;
        link.rotation = normalised(turning_by(time * spin) * link.rotation);
        link.twist = Screw::twist(spin, velocity, link.centre);
    }
}

void Articulation::place_links() {
    for (Link& link : links_) {
        if (link.parent == none) {
            link.axes = link.rotation;
            for (int k = 0; k < 3 && link.kind == Kind::loose; ++k) {
                coordinates_[link.tip - 5 + k].motion = {{}, basis[k]};
                coordinates_[link.tip - 2 + k].motion = {basis[k], cross(link.centre, basis[k])};
            }
            continue;
        }
        const Link& parent = links_[link.parent];
        link.axis = parent.axes(link.local_axis);
        link.anchor = parent.centre + parent.axes(link.parent_arm);
        Turning turn = link.rest;
        if (link.kind == Kind::hinge) {
            Coordinate& coordinate = coordinates_[link.tip];
            const auto [cos, sin] = half_angle(unwrapped(coordinate.position, 0));
            turn = {cos * turn.v + sin * link.half_turned.v, cos * turn.w + sin * link.half_turned.w};
            coordinate.motion = {link.axis, cross(link.anchor, link.axis)};
        } else if (link.kind == Kind::slider) {
            link.anchor += coordinates_[link.tip].position * link.axis;
            coordinates_[link.tip].motion = {{}, link.axis};
        }
        link.rotation = parent.rotation * turn;
        link.axes = link.rotation;
        link.centre = link.anchor - link.axes(link.arm);
    }
}

void Articulation::find_twists(double share_of_gain) {
    const auto speed = [&](int i) { return coordinates_[i].speed + share_of_gain * gains_[i]; };
    for (Link& link : links_) {
        const int i = link.tip;
        if (link.kind == Kind::loose) {
            link.twist = Screw::twist({speed(i - 2), speed(i - 1), speed(i)},
                                      {speed(i - 5), speed(i - 4), speed(i - 3)}, link.centre);
        } else if (link.kind == Kind::weld) {
            link.twist = links_[link.parent].twist;
        } else if (link.kind != Kind::base) {
            link.twist = links_[link.parent].twist + speed(i) * coordinates_[i].motion;
        }
    }
}

// The twists must be those at the middle of the kick, as `gains_` has it.
void Articulation::find_needs(double h) {
    const Point gravity = world_->settings_.gravity.as<double>();
    for (std::size_t i = 0; i < links_.size(); ++i) {
        Link& link = links_[i];
        const Point velocity = link.twist.velocity_at(link.centre), spin = link.twist.angular;
        Screw& acceleration = sums_[i];
        if (link.parent == none) {
            acceleration = {{}, cross(velocity, spin)};
        } else if (acceleration = sums_[link.parent]; link.kind != Kind::weld) {
            const Coordinate& c = coordinates_[link.tip];
            acceleration += (c.speed + 0.5 * gains_[link.tip]) * link.twist.carrying(c.motion);
        }
        if (link.kind == Kind::base) continue;
        const Body& body = body_of(link);
        const Point change = h * (acceleration.velocity_at(link.centre) + cross(spin, velocity) -
                                  double(body.gravity_scale) * gravity) -
                             decay(body.linear_damping, h) * velocity,
                    spin_change = h * acceleration.angular - decay(body.angular_damping, h) * spin;
        link.need = Screw::wrench(
            link.inertia(spin_change) + h * (cross(spin, link.inertia(spin)) - body.torque.as<double>()),
            link.mass * change - h * body.force.as<double>(), link.centre);
    }
}

// Springs act at the middle of the sub-step, which keeps their energy. Dampers do too, unless they would stop
// the joint within it: then they act at its end. So does a part of a spring that the sub-step cannot follow.
void Articulation::find_laws(double h) {
    for (Coordinate& c : coordinates_) {
        if (!c.drive) continue;
        const auto law = [&](double stiffness, double damping, double position, double speed) {
            if (stiffness + damping == 0) return Law{};
            const double swing = h * h * stiffness;
            damping += swing > 0 ? swing / (swing + c.inertia) * h * stiffness : 0;
            const double lateness = (c.inertia + 2 * h * damping) / (2 * c.inertia + 2 * h * damping);
            return Law{stiffness * (position - c.position) + damping * (speed - c.speed),
                       lateness * damping + 0.25 * h * stiffness};
        };
        const Servo* servo = c.servo;
        c.passive =
            law(c.drive->stiffness, c.drive->damping + (servo ? servo->damping : 0), c.drive->target, 0);
        if (!servo) continue;
        c.actuator = law(servo->stiffness, servo->gain, servo->position, servo->speed);
        c.actuator.force += servo->effort;
        if (c.actuator.slope == 0)
            c.actuator.force = servo->is_active() ? std::clamp<double>(c.actuator.force, servo->min_effort,
                                                                       servo->max_effort)
                                                  : 0;
        const bool was_at_limit =
            !(servo->min_effort < servo->actuator_force && servo->actuator_force < servo->max_effort);
        c.is_clipped = servo->is_active() && ((c.actuator.slope > 0 && was_at_limit) ||
                                              std::abs(c.speed) > 0.99 * servo->max_speed);
    }
}

void Articulation::weigh_subtrees() {
    subtrees_.resize(links_.size());
    for (std::size_t i = 0; i < links_.size(); ++i) {
        Link& link = links_[i];
        if (link.kind == Kind::base) continue;
        const Quat principal = body_of(link).principal_axes;
        link.inertia = Symmetric<double>::along(
            principal.v == Vec{} ? link.axes : Axes<double>(link.rotation * principal.as<double>()),
            link.moments);
        subtrees_[i] = SpatialInertia::of(link.mass, link.centre, link.inertia);
    }
    for (std::size_t i = links_.size(); i-- > 0;) {
        const int parent = links_[i].parent;
        if (parent != none && links_[parent].kind != Kind::base) subtrees_[parent] += subtrees_[i];
    }
}

// What a wrench does to each coordinate on the path to one.
void Articulation::project(const Screw& wrench, int tip, double* efforts) const {
    std::span path = matrix_.path_to(tip);
    if (const int root = coordinates_[tip].root; root != none) {  // a loose link's are plain
        const Screw own{wrench.linear, wrench.torque_about(links_[root].centre)};
        const std::size_t count = std::min<std::size_t>(path.size(), 6);
        if (count == 6) {
            std::memcpy(efforts, &own, sizeof own);
        } else {
            std::memcpy(efforts, &own, count * sizeof(double));
        }
        efforts += count;
        path = path.subspan(count);
    }
    const Screw given = wrench;
    const Coordinate* all = coordinates_.data();
    for (int i : path) *efforts++ = dot(all[i].motion, given);
}

void Articulation::fill_matrix() {
    for (int i = 0; Coordinate& c : coordinates_) {
        project(subtrees_[c.link](c.motion), i, matrix_.row(i));
        c.inertia = matrix_.diagonal(i++) += c.servo ? c.servo->armature : 0;
    }
}

// Each link's entry of `sums_` takes in those of all that hang on it.
void Articulation::sum_subtrees() {
    for (std::size_t i = links_.size(); i-- > 0;) {
        if (links_[i].parent != none) sums_[links_[i].parent] += sums_[i];
    }
}

// Brings the solver's z up to date with the needs and the laws. `free_` has their share of it.
void Articulation::apply_needs(double h) {
    for (std::size_t i = 0; i < links_.size(); ++i) sums_[i] = links_[i].need;
    sum_subtrees();
    for (int i = 0; const Coordinate& c : coordinates_) {
        impulses_.z[i] -= free_[i];
        free_[i++] =
            h * (c.passive.force + (c.is_clipped ? 0 : c.actuator.force)) - dot(c.motion, sums_[c.link]);
    }
    matrix_.reduce(free_.data());
    for (std::size_t i = 0; i < free_.size(); ++i) impulses_.z[i] += free_[i];
}

void Articulation::find_gains() {
    matrix_.expand(impulses_.z.data(), gains_.data());
    for (Link& link : links_) {
        const double* gain = gains_.data() + link.tip;
        if (link.kind == Kind::loose) {
            link.gain =
                Screw::twist({gain[-2], gain[-1], gain[0]}, {gain[-5], gain[-4], gain[-3]}, link.centre);
        } else if (link.kind == Kind::weld) {
            link.gain = links_[link.parent].gain;
        } else if (link.kind != Kind::base) {
            link.gain = links_[link.parent].gain + *gain * coordinates_[link.tip].motion;
        }
    }
}

// Times the care that is taken.
double Articulation::fastest_spin() const {
    double most = 0;
    for (const Link& link : links_) {
        const Point spin = link.twist.angular + link.gain.angular;
        most = std::max({most, dot(spin, spin), dot(link.twist.angular, link.twist.angular)});
    }
    return care_ * std::sqrt(most);
}

// The joints and their armature share each jolt out over the tree, at once.
void Articulation::share_jolts() {
    place_links();
    find_twists(0);
    weigh_subtrees();
    for (Link& link : links_) {
        if (link.kind == Kind::base) continue;
        const Body& body = body_of(link);
        link.need = Screw::wrench(
            link.inertia(link.twist.angular - body.spin.as<double>()),
            link.mass * (link.twist.velocity_at(link.centre) - body.velocity.as<double>()), link.centre);
    }
    fill_matrix();
    matrix_.factor();
    impulses_.start(matrix_);
    free_.assign(coordinates_.size(), 0);
    apply_needs(0);
    find_gains();
    add_loads(0);
    for (int i = 0; Coordinate& c : coordinates_) c.speed += gains_[i++];
}

// Takes the forces of turning at the mean of the speeds before and after, which makes the kick reversible.
// It refuses if that changes the kick by much, as when a chain snaps straight.
bool Articulation::follow_turning(double h, bool may_refuse) {
    if (may_refuse && h * fastest_spin() > 1.5 * max_turn) return false;
    for (int round = 0; round < max_rounds; ++round) {
        find_twists(0.5);
        find_needs(h);
        find_twists(0);
        apply_needs(h);
        shifts_ = gains_;
        solve(h);
        double change = 0;
        for (std::size_t i = 0; i < gains_.size(); ++i)
            change = std::max(change, std::abs(gains_[i] - shifts_[i]));
        if (may_refuse && h * change > unsettling_turn) return false;
        if (!(care_ * care_ * h * change > settled_turn)) break;
    }
    return true;
}

bool Articulation::kick(double h, bool may_refuse) {
    weigh_subtrees();
    for (int i = 0; const Coordinate& c : coordinates_) gains_[i++] = h * c.acceleration;
    find_twists(0.5);
    find_needs(h);
    find_twists(0);
    place_closures();
    find_patches(h);
    fill_matrix();
    find_laws(h);
    while (true) {
        for (int i = 0; const Coordinate& c : coordinates_)
            matrix_.diagonal(i++) += h * (c.passive.slope + (c.is_clipped ? 0 : c.actuator.slope));
        matrix_.factor();
        start_rows(h);
        free_.assign(coordinates_.size(), 0);
        apply_needs(h);
        solve(h);
        const bool is_wild = h * fastest_spin() > slow_turn || h * sway_rate_ > 0.4 * max_sway;
        if (is_wild && !follow_turning(h, may_refuse)) return false;
        if (!clip_actuators()) break;
        fill_matrix();
    }
    keep_forces(h);
    add_loads(h);
    const double per_second = 1 / h;
    for (int i = 0; Coordinate& c : coordinates_) {
        c.speed += gains_[i];
        c.acceleration = gains_[i++] * per_second;
    }
    return true;
}

// A joint gives what all that hangs on it has needed. The contacts' part is out of the needs by now.
void Articulation::add_loads(double h) {
    sway_rate_ = 0;
    for (std::size_t i = 0; i < links_.size(); ++i) {
        const Link& link = links_[i];
        sums_[i] =
            link.parent == none
                ? Screw{}
                : link.need + Screw::wrench(link.inertia(link.gain.angular),
                                            link.mass * link.gain.velocity_at(link.centre), link.centre);
    }
    sum_subtrees();
    for (std::size_t i = 0; i < links_.size(); ++i) {
        Link& link = links_[i];
        if (!link.joint) continue;
        Point force = sums_[i].linear, second_anchor = link.anchor, driven{};
        if (link.kind != Kind::weld) {
            const Coordinate& c = coordinates_[link.tip];
            link.joint->load.motor_effort += float(c.effort);
            (link.kind == Kind::slider ? force : driven) -= (c.effort + c.coupled) * link.axis;
            if (link.kind == Kind::hinge && h > 0) {
                const double stiffness = std::sqrt(2 * dot(force, force) * (link.own_span + link.span)) / h;
                link.joint->sway_rate = float(std::sqrt(stiffness * matrix_.inverse_pivots()[link.tip]));
                sway_rate_ = std::max<double>(sway_rate_, link.joint->sway_rate);
            }
            if (link.kind == Kind::slider && link.sign < 0) second_anchor -= c.position * link.axis;
        }
        link.force += link.sign * force;
        link.torque += link.sign * (sums_[i].torque_about(second_anchor) + driven);
    }
}

void Articulation::step(float dt) {
    const auto& settings = world_->settings_;
    const int least = settings.chooses_substeps && dt < longest_whole_step ? 1 : settings.substeps;
    gains_.assign(coordinates_.size(), 0);
    for (Link& link : links_) {
        if (link.joint) link.joint->load.motor_effort = 0;
    }
    const auto is_driven = [](const Coordinate& c) { return c.servo && c.servo->is_active(); };
    care_ = std::ranges::any_of(coordinates_, is_driven) ? 1 : passive_care;
    if (is_jolted_) share_jolts();
    for (int i = 0; i < least; ++i) {
        const double whole = double(dt) / least;
        double longest = whole;
        for (double left = whole; left > 0;) {
            const double most = std::round(max_split * left / whole),
                         rate = std::max({fastest_spin() / max_turn, sway_rate_ / max_sway, 0.999 / longest}),
                         parts = std::min(std::ceil(left * rate), most);
            const double h = parts > 1 ? left / parts : left;
            move(0.5 * h);
            place_links();
            if (!kick(h, parts < most)) {
                move(-0.5 * h);
                for (Link& link : links_) link.gain = {};
                longest = 0.5 * h;
                continue;
            }
            longest *= 1.25;
            mend_errors(h);
            move(0.5 * h);
            left -= h;
        }
    }
    place_links();
    find_twists(0);
    store(dt);
}

}  // namespace physplug::spatial
