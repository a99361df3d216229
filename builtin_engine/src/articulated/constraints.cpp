// A robot's rows. A limit or a contact gets its rows only once it pushed in the last kick, or a solution
// would take it beyond its room: over the next h, a room of C allows a speed of -C / h.
#include "articulated/articulation.h"

namespace physplug::spatial {
namespace {

using Row = ImpulseSolver::Row;

// As a share of the speed that gravity adds in a kick.
constexpr double speed_share = 5e-3;
constexpr int max_sweeps = 200, max_mending_sweeps = 30, max_solves = 6;
// Errors up to this share of the bodies' size, or of a radian, are left alone. Others fade at this rate in
// 1/s, but by no more than `most_mended` of a radian, or of the bodies' size, in a kick.
constexpr double slop = 2e-4, mending_rate = 50, most_mended = 0.05;
// A motor with no bound on its effort gives at most this many times what would take its links to speed.
constexpr double most_motor_share = 100;
// A point that hardly gives way is not worth a great move. As a share of the whole island's response.
constexpr double mending_compliance = 0.01, least_response = 1e-9;

}  // namespace

// A row on one coordinate, the owner.
void Articulation::add_joint_row(Use use, const Row& row, double sign) {
    uses_.push_back(use);
    add_joint_part(use.owner, sign);
    impulses_.add_row(row, use.owner, none);
}

void Articulation::add_joint_part(int coordinate, double factor) {
    impulses_.add_part(coordinate, [&](double* entries) {
        *std::fill_n(entries, matrix_.path_to(coordinate).size() - 1, 0) = factor;
    });
}

// A row for a wrench on the second link.
int Articulation::add_link_row(Use use, const Row& row, const Screw& wrench, const Link& a, const Link& b) {
    uses_.push_back(use);
    if (a.tip != none) impulses_.add_part(a.tip, [&](double* to) { project(-1 * wrench, a.tip, to); });
    if (b.tip != none) impulses_.add_part(b.tip, [&](double* to) { project(wrench, b.tip, to); });
    return impulses_.add_row(row, b.tip, a.tip);
}

void Articulation::start_rows(double h) {
    impulses_.start(matrix_);
    uses_.clear();
    for (int i = 0; i < int(coordinates_.size()); ++i) {
        Coordinate& c = coordinates_[i];
        gains_[i] = 0;
        if (!c.drive) continue;
        c.has_row[0] = c.has_row[1] = false;
        if (Servo* servo = c.servo; c.is_clipped) {
            Row row{0, h * c.actuator.force, h * c.actuator.force, h * servo->actuator_force};
            if (c.actuator.slope > 0) {
                row = {-c.actuator.force / c.actuator.slope, h * servo->min_effort, h * servo->max_effort,
                       row.impulse, 1 / (h * c.actuator.slope)};
            }
            row.least_gain = -servo->max_speed - c.speed;
            row.most_gain = servo->max_speed - c.speed;
            add_joint_row({Use::actuator, i, &servo->actuator_force}, row);
        }
        if (Drive& drive = *c.drive; drive.max_effort > 0) {
            const double enough = most_motor_share * (c.inertia * (std::abs(drive.speed) + 1) +
                                                      h * mass_ * length(world_->settings_.gravity));
            double most = h * drive.max_effort, speed = drive.speed;
            if (most > enough) {  // it must stop itself at a limit
                most = enough;
                speed = std::clamp(speed, std::min((drive.lower - c.position) / h, 0.0),
                                   std::max((drive.upper - c.position) / h, 0.0));
            }
            add_joint_row({Use::motor, i, &drive.motor_force},
                          {c.speed - speed, -most, most, h * drive.motor_force});
        }
        if (Servo* servo = c.servo; servo && servo->friction > 0) {
            add_joint_row({Use::brake, i, servo->friction_force},
                          {c.speed, -h * servo->friction, h * servo->friction, h * servo->friction_force[0]});
        }
    }
    add_loop_rows(h);
    for (Link& link : links_) link.gain = {};
    for (Meeting& meeting : meetings_) meeting.first_row = none;
    add_limit_rows(h);
    add_contact_rows(h);
}

// This and the next tell if they added any.
bool Articulation::add_limit_rows(double h) {
    const std::size_t before = uses_.size();
    for (int i = 0; i < int(coordinates_.size()); ++i) {
        Coordinate& c = coordinates_[i];
        if (!c.drive) continue;
        const double next = c.position + h * (c.speed + gains_[i]);
        const bool is_met[] = {c.drive->lower_force > 0 || std::min(c.position, next) < c.drive->lower,
                               c.drive->upper_force > 0 || std::max(c.position, next) > c.drive->upper};
        for (int end = 0; end < 2; ++end) {
            if (!is_met[end] || c.has_row[end]) continue;
            const double sign = end ? -1 : 1,
                         room = end ? c.drive->upper - c.position : c.position - c.drive->lower;
            float& stored = end ? c.drive->upper_force : c.drive->lower_force;
            if (!(room < INFINITY)) continue;
            c.has_row[end] = true;
            add_joint_row(
                {Use::limit, i, &stored, room, links_[c.link].kind == Kind::slider ? 0.1 : 1, sign * c.speed},
                {sign * c.speed + std::max(room, 0.0) / h, 0, INFINITY, h * stored}, sign);
        }
    }
    return uses_.size() > before;
}

bool Articulation::add_contact_rows(double h) {
    const std::size_t before = uses_.size();
    for (int index = 0; index < int(meetings_.size()); ++index) {
        const Meeting& meeting = meetings_[index];
        const Rigid::Patch& patch = meeting.patch;
        const Link &a = links_[meeting.a], &b = links_[meeting.b];
        if (patch.count == 0 || meeting.first_row != none || a.tip == b.tip) continue;
        const Screw twist = b.twist - a.twist, gain = b.gain - a.gain;
        double speeds[max_points], gains[max_points];
        bool pushes = false;
        for (int i = 0; i < patch.count; ++i) {
            speeds[i] = dot(patch.normal, twist.velocity_at(b.centre + patch.arm_b[i]));
            gains[i] = dot(patch.normal, gain.velocity_at(b.centre + patch.arm_b[i]));
            pushes |= world_->contacts_[meeting.id].normal_force[i] > 0 ||
                      patch.gap[i] + h * std::min(speeds[i] + gains[i], 0.0) < 0;
        }
        if (pushes) add_patch_rows(index, speeds, gains, h);
    }
    return uses_.size() > before;
}

// A row for each point, and friction at the middle of the load, as in the other solvers.
void Articulation::add_patch_rows(int index, const double* speeds, const double* gains, double h) {
    Meeting& meeting = meetings_[index];
    Contact& contact = world_->contacts_[meeting.id];
    const Rigid::Patch& patch = meeting.patch;
    const Link &a = links_[meeting.a], &b = links_[meeting.b];
    const auto add = [&](Use use, const Screw& wrench, const Row& row) {
        return add_link_row(use, row, wrench, a, b);
    };
    const double size = pair_size(body_of(a), body_of(b));
    meeting.first_row = int(uses_.size());
    double ends[max_points]{}, weights[max_points], load = 0, sum = 0, spread = 0;
    for (int i = 0; i < patch.count; ++i) {
        ends[i] = patch.gap[i] + h * (speeds[i] + gains[i]);
        load += contact.normal_force[i];
    }
    const double least = *std::min_element(ends, ends + patch.count), band = 0.01 * size;
    Point middle{};
    for (int i = 0; i < patch.count; ++i) {
        const bool bounces = contact.restitution > 0 &&
                             -speeds[i] > world_->settings_.restitution_threshold &&
                             patch.gap[i] + h * speeds[i] < 0;
        const double bias = bounces ? contact.restitution * speeds[i] : std::max(patch.gap[i], 0.0) / h;
        const int added = add({Use::normal, index, contact.normal_force + i, patch.gap[i], size, speeds[i]},
                              Screw::wrench({}, patch.normal, b.centre + patch.arm_b[i]),
                              {speeds[i] + bias, 0, INFINITY, h * contact.normal_force[i]});
        if (Row& row = impulses_.rows[added]; row.response * mass_ < least_response) row.high = 0;
        weights[i] = load > 0 ? contact.normal_force[i] : std::max(1 - (ends[i] - least) / band, 0.0);
        sum += weights[i];
        middle += weights[i] * patch.arm_b[i];
    }
    if (!(contact.friction > 0 && sum > 0)) return;
    middle = (1 / sum) * middle;
    for (int i = 0; i < patch.count; ++i)
        spread += weights[i] * dot(patch.arm_b[i] - middle, patch.arm_b[i] - middle);
    meeting.middle = b.centre + middle;
    meeting.radius = std::sqrt(spread / sum);
    meeting.slips[0] = across(patch.normal);
    meeting.slips[1] = cross(patch.normal, meeting.slips[0]);
    const Screw twist = b.twist - a.twist;
    for (int k = 0; k < 2; ++k) {
        const Screw wrench = Screw::wrench({}, meeting.slips[k], meeting.middle);
        add({Use::friction, index, nullptr}, wrench,
            {dot(twist, wrench) - (k == 0 ? contact.surface_speed : 0), -INFINITY, INFINITY,
             h * dot(contact.friction_force.as<double>(), meeting.slips[k])});
    }
    const bool twists = meeting.radius > 1e-3 * size;
    if (const Screw wrench{meeting.radius * patch.normal, {}}; twists)
        add({Use::friction, index, nullptr}, wrench,
            {dot(twist, wrench), -INFINITY, INFINITY, h * contact.twist_force});
    impulses_.add_cone({2 + twists, meeting.first_row, patch.count, contact.friction});
}

// An actuator is a part of the matrix until it is seen to pass a limit. Tells if any did.
bool Articulation::clip_actuators() {
    bool any = false;
    for (int i = 0; Coordinate& c : coordinates_) {
        const double gain = gains_[i++];
        if (!c.servo || c.is_clipped || !c.servo->is_active()) continue;
        const double effort = c.actuator.at(gain), speed = c.speed + gain;
        any |= c.is_clipped = effort < c.servo->min_effort || effort > c.servo->max_effort ||
                              (effort * speed > 0 && std::abs(speed) > c.servo->max_speed);
    }
    return any;
}

void Articulation::solve(double h) {
    const double tolerance = speed_share * h * std::max(length(world_->settings_.gravity), 1.0f);
    for (int round = 1;; ++round) {
        if (!uses_.empty()) impulses_.solve(tolerance, max_sweeps);
        find_gains();
        if (round == max_solves) return;
        const bool meets_limit = add_limit_rows(h);
        if (!add_contact_rows(h) && !meets_limit) return;
    }
}

// Stores the rows' forces as the next guess, and takes the contacts' out of the links' needs.
void Articulation::keep_forces(double h) {
    const double per_second = 1 / h;
    for (int i = 0; Coordinate& c : coordinates_) {
        const double effort = c.is_clipped ? 0 : c.actuator.at(gains_[i]);
        if (c.servo) c.servo->actuator_force = float(effort);
        c.effort = h * effort;
        c.coupled = 0;
        ++i;
    }
    for (std::size_t i = 0; i < uses_.size(); ++i) {
        const Use& use = uses_[i];
        const double impulse = impulses_.rows[i].impulse;
        if (use.stored) *use.stored = float(impulse * per_second);
        if (use.kind == Use::actuator || use.kind == Use::motor) coordinates_[use.owner].effort += impulse;
    }
    keep_loop_forces();
    for (Meeting& meeting : meetings_) {
        if (meeting.first_row == none) continue;
        Contact& contact = world_->contacts_[meeting.id];
        const Rigid::Patch& patch = meeting.patch;
        Link &a = links_[meeting.a], &b = links_[meeting.b];
        const Row* row = &impulses_.rows[meeting.first_row];
        Screw wrench{};
        double load = 0;
        for (int i = 0; i < patch.count; ++i, ++row) {
            load += row->impulse;
            wrench += Screw::wrench({}, row->impulse * patch.normal, b.centre + patch.arm_b[i]);
        }
        contact.friction_force = {};
        contact.twist_force = 0;
        if (row < impulses_.rows.data() + uses_.size() && row->cone != none) {
            const Point force = row[0].impulse * meeting.slips[0] + row[1].impulse * meeting.slips[1];
            const double twist = impulses_.cones[row->cone].row_count > 2 ? row[2].impulse : 0;
            contact.friction_force = (per_second * force).as<float>();
            contact.twist_force = float(per_second * twist);
            meeting.friction += force;
            wrench += Screw::wrench(twist * meeting.radius * patch.normal, force, meeting.middle);
        }
        push(a, b, wrench);
        if (load > 0 && meeting.impulse == 0) {
            meeting.first_touch = describe(meeting);
            if (!meeting.is_reported && world_->is_watched(contact))
                outcome_->late_touches.emplace_back(meeting.id, meeting.first_touch);
        }
        meeting.impulse += load;
        meeting.push += load * patch.normal;
    }
}

// The same rows again, from rest and without friction, with each error for a speed.
void Articulation::mend_errors(double h) {
    const auto error_of = [&](std::size_t i) {
        return uses_[i].room + h * (uses_[i].speed + impulses_.gain_of(impulses_.rows[i]));
    };
    bool is_off = false;
    for (std::size_t i = 0; i < uses_.size() && !is_off; ++i) {
        const Use& use = uses_[i];
        is_off = (use.is_loop() ? std::abs(use.room) : -use.room) > slop * use.size &&
                 impulses_.rows[i].high > 0 && (use.is_loop() || error_of(i) < -slop * use.size);
    }
    if (!is_off) return;
    const double share = std::min(h * mending_rate, 0.5);
    for (std::size_t i = 0; i < uses_.size(); ++i) {
        const Use& use = uses_[i];
        Row& row = impulses_.rows[i];
        row.most_gain = INFINITY;
        if (use.kind < Use::gear || use.kind == Use::friction) {
            row.low = row.high = 0;
            continue;
        }
        const double error = error_of(i), most = most_mended * use.size;
        row.speed = use.is_loop() ? std::clamp(share * error, -most, most)
                    : error > 0   ? error
                                  : std::max(share * error, -most);
        if (use.kind != Use::normal) continue;
        row.compliance = mending_compliance / mass_;
        row.mass = 1 / (row.response + row.compliance);
    }
    for (Row& row : impulses_.rows) row.impulse = 0;
    for (ImpulseSolver::Cone& cone : impulses_.cones) cone.friction = 0;
    std::ranges::fill(impulses_.z, 0);
    impulses_.solve(1e-6, max_mending_sweeps);
    shifts_.resize(coordinates_.size());
    matrix_.expand(impulses_.z.data(), shifts_.data());
    double largest = most_mended;
    for (int i = 0; const Coordinate& c : coordinates_) {
        if (c.motion.angular != Point{}) largest = std::max(largest, std::abs(shifts_[i]));
        ++i;
    }
    for (double& shift : shifts_) shift *= most_mended / largest;
    for (Link& link : links_) {
        const double* shift = shifts_.data() + link.tip;
        if (link.kind == Kind::hinge || link.kind == Kind::slider) coordinates_[link.tip].position += *shift;
        if (link.kind != Kind::loose) continue;
        link.centre += {shift[-5], shift[-4], shift[-3]};
        link.rotation = turning_by({shift[-2], shift[-1], shift[0]}) * link.rotation;
    }
}

}  // namespace physplug::spatial
