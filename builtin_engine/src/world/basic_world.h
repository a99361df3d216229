// All of a world that does not depend on dimension. `Space` names a dimension's types, among them the
// `World` that derives from this and adds the geometry.
//
// The caller picks the ids of bodies, shapes and joints; body 0 is static and at the origin. A wrong id
// throws std::invalid_argument, and changes nothing.
#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>

#include "broad_phase/broad_phase.h"
#include "core/ids.h"
#include "graph/constraint_graph.h"
#include "soft/solver.h"
#include "world/specs.h"

namespace physplug {

inline float length(float angle) { return std::abs(angle); }
inline float reciprocal(float x) { return x > 0 ? std::min(1 / x, 1e30f) : 0; }

inline constexpr float shortest_step = 1e-12f;

template <class Space>
class Ensemble;

template <class Space>
class BasicWorld {
public:
    static constexpr int dimensions = Space::dimensions;
    using World = typename Space::World;
    using Vec = typename Space::Vec;
    using Spin = typename Space::Spin;
    using Attitude = typename Space::Attitude;
    using Inertia = typename Space::Inertia;
    using Pose = typename Space::Pose;
    using Convex = typename Space::Convex;
    using Piece = typename Space::Piece;
    using Outline = typename Space::Outline;
    using Body = typename Space::Body;
    using Contact = typename Space::Contact;
    using Joint = typename Space::Joint;
    using Velocity = typename Space::Velocity;
    using Shift = typename Space::Shift;
    using Box = Bounds<dimensions>;
    using Step = BasicStep<Vec, Body, Contact, Joint, Velocity, Shift>;
    using BodySpec = BasicBodySpec<Vec, Inertia>;
    using Settings = BasicSettings<Vec>;
    using Touch = BasicTouch<Vec>;
    using Gap = BasicGap<Vec>;
    using ShapeHit = BasicShapeHit<Vec>;
    using Hook = BasicHook<Vec>;

    Resources resources;

    const Settings& settings() const { return settings_; }
    void configure(const Settings& settings);
    // step.h
    void step(float dt, const Hook& hook = {});
    std::string save();
    void load(std::string_view bytes);

    // bodies.h
    void add_body(int id, const BodySpec& spec, Vec position, Attitude attitude, Vec velocity, Spin spin,
                  bool asleep);
    void update_body(int id, const BodySpec& spec);
    void remove_body(int id);
    const Body& body(int id) const {
        require_id(holds(bodies_, id) && bodies_[id].flags.exists, "there is no body", id);
        return bodies_[id];
    }
    Vec position(int id) const { return pose_of(body(id)).origin; }
    void set_pose(int id, Vec position, Attitude attitude);
    void set_velocity(int id, Vec velocity, Spin spin);
    std::pair<float, float> top_speeds() const;
    bool is_sleeping(int id) const {
        return body(id).kind == BodyKind::dynamic && bodies_[id].flags.enabled && !graph_.is_awake(id);
    }
    void set_sleeping(int id, bool sleeping);
    void apply_force(int id, Vec force, Spin torque, bool wake) {
        if (Body* body = pushable(id, wake)) {
            body->force += force;
            body->torque += torque;
        }
    }
    void apply_impulse(int id, Vec impulse, Spin angular_impulse, bool wake) {
        if (Body* body = pushable(id, wake)) {
            body->velocity += body->inverse_mass * impulse;
            body->spin += World::spin_from(*body, angular_impulse);
        }
    }
    // Sends for records that a bulk call will come to. The ids may be wrong.
    void fetch_body(int id) const {
        if (holds(bodies_, id)) prefetch_lines(bodies_[id]);
    }
    void fetch_joint(int id) const {
        if (holds(joints_, id)) prefetch_lines(joints_[id]);
    }

    // shapes.h
    void add_shape(int id, int body, const std::vector<Outline>& outlines, const Surface& surface);
    void update_shape(int id, const std::vector<Outline>& outlines, const Surface& surface);
    void remove_shape(int id);
    void watch_shape(int id, bool watched);
    void hook_shape(int id, bool hooked);

    // joints.h
    void add_joint(int id, const Joint& joint);
    void update_joint(int id, const Joint& changed);
    void remove_joint(int id);
    const Joint& joint(int id) const {
        require_id(holds(joints_, id) && joints_[id].exists, "there is no joint", id);
        return joints_[id];
    }
    void drive_joint(int id, const Drive& changed);
    // Along a slider's axis, or else between the anchors.
    JointReading joint_travel(int id) const;

    // touches.h
    const std::vector<Touch>& watched_touches() const { return watched_touches_; }
    std::vector<Touch> touches(std::optional<int> body) const;
    bool is_touching(int body) const;

    // queries.h
    std::vector<int> shapes_near(const Box& box);
    void cast_ray(Vec start, Vec end, unsigned mask, bool sensors, bool nearest, std::vector<ShapeHit>& hits);

protected:
    friend Ensemble<Space>;

    struct Shape {
        int body = none, first_piece = none;
        int next = none, previous = none;  // on the body
        Surface surface;
        bool watched = false, hooked = false;
    };
    struct Refit {
        int piece;
        Box box;
    };
    struct Sweep;
    // The arrays in which a step keeps its awake bodies.
    struct Slots {
        Table<Velocity> velocities, arrivals;
        Table<Shift> shifts;

        void provide(Step& step, std::size_t count) {
            // Slot -1 needs room, blocks start on cache lines, and the last block may run over.
            constexpr std::size_t before = 4, after = 16;
            if (const std::size_t size = before + count + after; velocities.size() < size) {
                velocities.resize(size);
                arrivals.resize(size);
                shifts.resize(size);
            }
            step.velocities = velocities.data() + before;
            step.arrivals = arrivals.data() + before;
            step.shifts = shifts.data() + before;
        }
    };

    World& self() { return static_cast<World&>(*this); }
    const World& self() const { return static_cast<const World&>(*this); }

    static Pose pose_of(const Body& body) {
        return {body.centre - body.rotation(body.local_centre), body.rotation};
    }
    static Vec velocity_at(const Body& body, Vec point) {
        return body.velocity + cross(body.spin, point - body.centre);
    }
    // From the centres, which stays precise far from the world's origin.
    static Pose relative_pose(const Body& a, const Body& b) {
        const auto turn = a.rotation.undo(b.rotation);
        return {a.rotation.undo(between_centres(a, b)) + (a.local_centre - turn(b.local_centre)), turn};
    }

    template <class Visit>
    void for_each_piece(const Body& body, Visit visit) const {
        for (int shape = body.first_shape; shape != none; shape = shapes_[shape].next) {
            for (int id = shapes_[shape].first_piece; id != none; id = pieces_[id].next)
                visit(id, pieces_[id]);
        }
    }

    // bodies.h
    Body& checked_body(int id) { return const_cast<Body&>(body(id)); }
    Body* pushable(int id, bool wake) {
        Body& body = checked_body(id);
        if (body.kind != BodyKind::dynamic) return nullptr;
        if (wake) graph_.wake(id);
        return graph_.is_awake(id) ? &body : nullptr;
    }
    void set_properties(int id, const BodySpec& spec);
    void measure(Body& body) const;
    void enter(int id);
    void withdraw(int id);
    void disturb(int id);
    void bring_to_rest(const std::vector<int>& bodies);

    // shapes.h
    Shape& checked_shape(int id);
    void attach_pieces(int shape, const std::vector<Piece>& pieces);
    void detach_pieces(int shape);
    template <class Visit>
    void for_each_contact_of_shape(int shape, Visit visit);
    Box fat_box(int body, const Box& tight) const;
    void insert_piece(int id);
    void find_refits(Body& body, int member);
    void apply_refits();
    void wake_near(const Box& box);

    // joints.h
    Vec joint_gap(const Joint& joint) const;
    bool motor_is_turning(int id) const;
    void bind_joint(int id);

    // assembly.h
    void admit_new_joints();
    void assemble(const std::vector<int>& misfits);

    // contacts.h
    bool may_collide(const Piece& a, const Piece& b) const;
    void add_contacts(Team& team);
    void remove_contact(int id);
    void mix_surfaces(Contact& contact) const;
    bool is_over(const Contact& contact) const {
        return contact.count == 0 &&
               !broad_phase_.box_of(contact.piece_a).overlaps(broad_phase_.box_of(contact.piece_b));
    }
    void update_contacts(float dt, const Hook& hook, Team& team);
    void settle_contact(int id, const Hook& hook);

    // touches.h
    std::optional<Touch> touch_now(const Contact& contact) const;
    void begin_watching();
    void finish_watching();

    // queries.h
    bool shape_contains(int shape, Vec point) const;

    // sweeps.h
    void stop_at_first_impact(int id, float dt, const Hook& hook, std::span<const int> unswept = {});
    void stop_bullets(std::span<const int> bullets, float dt, const Hook& hook);

    // step.h
    void begin_step(float dt, const Hook& hook, Team& team);
    void run_solver(Team& team);
    void end_step(float dt, const Hook& hook, Team& team);
    Step prepare_step(float dt, int substeps);
    void wake_created_asleep();
    void follow_bodies(float dt, const Hook& hook, Team& team);
    void transfer(Archive& archive);

    // Everything down to `watched_touches_` is state, and is listed in `transfer`.
    Settings settings_;
    Table<Body> bodies_;
    std::vector<Shape> shapes_;
    Table<Joint> joints_;
    Pool<Piece> pieces_;
    Pool<Contact> contacts_;
    BroadPhase<dimensions> broad_phase_;
    ConstraintGraph graph_{Space::pulley};
    std::vector<int> created_asleep_, new_joints_;
    std::vector<int> watch_counts_;  // by body
    float last_dt_ = 0, last_h_ = 0, since_sleep_check_ = 0;
    std::vector<Touch> watched_touches_;

    std::vector<int> watched_bodies_, watched_contacts_;
    bool watched_bodies_are_stale_ = true;
    Solver solver_;
    Slots slots_;
    Step step_{};
    std::vector<int> unsettled_, fast_bullets_;
    Findings<int> findings_;
    Findings<Refit> refits_;
};

}  // namespace physplug
