// A 2D world. The caller picks the ids of bodies, shapes and joints; body 0 is static and at the origin.
// A wrong id throws std::invalid_argument, and changes nothing.
#pragma once

#include <functional>
#include <string>

#include "core/broad_phase.h"
#include "core/constraint_graph.h"
#include "core/solver.h"
#include "planar/manifold.h"
#include "planar/records.h"

namespace physplug::planar {

// Pieces this near have a contact, which stops them from closing more than the gap.
inline constexpr float contact_margin = 0.02f;

struct Settings {
    Vec gravity{0, 0};
    int substeps = 4, iterations = 1;
    float restitution_threshold = 1, skin = 0;
    bool sleep = true, continuous = true;
};

// How a step is carried out. It has no bearing on the result.
struct Resources {
    int threads = 1;
    InstructionSet instruction_set = widest_instruction_set();
};

struct BodySpec {
    BodyKind kind;
    float mass;
    Vec centre;
    float inertia, linear_damping, angular_damping, gravity_scale;
    bool bullet, can_sleep, enabled;
};

// One convex piece or, as a `path`, a chain of edges.
struct Outline {
    std::vector<Vec> vertices;
    float radius;
    bool path, closed;
};

struct Surface {
    float friction = 0, restitution = 0;
    std::uint16_t category = 0, mask = 0;
    int group = 0;
    bool sensor = false;
};

struct Touch {
    int shape_a, shape_b;
    Vec point, normal;
    float approach_speed, impulse, separation;
};

struct JointReading {
    double position, speed;
};

struct ShapeHit {
    int shape;
    RayHit hit;
};

// A pre-contact hook gets the pair's own values, and may change them.
struct Verdict {
    bool enabled;
    float friction, restitution, surface_speed;
};
using Hook = std::function<void(int shape_a, int shape_b, Vec point, Vec normal, Verdict&)>;

class World {
public:
    Resources resources;

    const Settings& settings() const { return settings_; }
    void configure(const Settings& settings);
    // step.cpp
    void step(float dt, const Hook& hook = {});
    std::string save();
    void load(std::string_view bytes);

    // bodies.cpp
    void add_body(int id, const BodySpec& spec, Vec position, double angle, Vec velocity, float spin,
                  bool asleep);
    void update_body(int id, const BodySpec& spec);
    void remove_body(int id);
    const Body& body(int id) const;
    Vec position(int id) const { return pose_of(body(id)).origin; }
    void set_pose(int id, Vec position, double angle);
    void set_velocity(int id, Vec velocity, float spin);
    bool is_sleeping(int id) const;
    void set_sleeping(int id, bool sleeping);
    void apply_force(int id, Vec force, float torque, bool wake);
    void apply_impulse(int id, Vec impulse, float angular_impulse, bool wake);

    // shapes.cpp
    void add_shape(int id, int body, const std::vector<Outline>& outlines, const Surface& surface);
    void update_shape(int id, const std::vector<Outline>& outlines, const Surface& surface);
    void remove_shape(int id);
    void watch_shape(int id, bool watched);
    void hook_shape(int id, bool hooked);

    // joints.cpp
    void add_joint(int id, const Joint& joint);
    void update_joint(int id, const Joint& changed);
    void remove_joint(int id);
    const Joint& joint(int id) const;
    void drive_joint(int id, const Drive& changed);
    double joint_angle(int id) const;
    JointReading joint_turning(int id) const;
    // Along a slider's axis, or else between the anchors.
    JointReading joint_travel(int id) const;

    // touches.cpp
    const std::vector<Touch>& watched_touches() const { return watched_touches_; }
    std::vector<Touch> touches(std::optional<int> body) const;
    bool is_touching(int body) const;

    // queries.cpp
    std::vector<int> shapes_near(const Box& box);
    void cast_ray(Vec start, Vec end, unsigned mask, bool sensors, bool nearest, std::vector<ShapeHit>& hits);

private:
    struct Shape {
        int body = none, first_piece = none;
        int next = none, previous = none;  // on the body
        Surface surface;
        bool watched = false, hooked = false;
    };
    struct Piece {
        int body, shape, next;
        Neighbours neighbours;
        Convex convex;
    };
    struct Refit {
        int piece;
        Box box;
    };
    struct Sweep;

    static Pose pose_of(const Body& body) {
        return {body.centre - body.rotation(body.local_centre), body.rotation};
    }
    static Vec velocity_at(const Body& body, Vec point) {
        return body.velocity + body.spin * left_of(point - body.centre);
    }
    // From the centres, which stays precise far from the world's origin.
    static Pose relative_pose(const Body& a, const Body& b) {
        const Rot turn = a.rotation.undo(b.rotation);
        return {a.rotation.undo(b.centre - a.centre) + (a.local_centre - turn(b.local_centre)), turn};
    }

    template <class Visit>
    void for_each_piece(const Body& body, Visit visit) const {
        for (int shape = body.first_shape; shape != none; shape = shapes_[shape].next) {
            for (int id = shapes_[shape].first_piece; id != none; id = pieces_[id].next)
                visit(id, pieces_[id]);
        }
    }

    // bodies.cpp
    Body& checked_body(int id) { return const_cast<Body&>(body(id)); }
    void set_properties(int id, const BodySpec& spec);
    void place(Body& body, Vec position, double angle);
    void measure(Body& body) const;
    void enter(int id);
    void withdraw(int id);
    void disturb(int id);
    void bring_to_rest(const std::vector<int>& bodies);

    // shapes.cpp
    Shape& checked_shape(int id);
    std::vector<Piece> cut_into_pieces(const std::vector<Outline>& outlines) const;
    void attach_pieces(int shape, const std::vector<Piece>& pieces);
    void detach_pieces(int shape);
    template <class Visit>
    void for_each_contact_of_shape(int shape, Visit visit);
    Box roomy_box(int body, const Box& tight) const;
    void insert_piece(int id);
    void find_refits(Body& body, int member);
    void apply_refits();
    void wake_near(const Box& box);

    // joints.cpp
    Vec joint_gap(const Joint& joint) const;
    JointReading joint_coordinate(int id) const;
    bool motor_is_turning(int id) const;
    void bind_joint(int id);

    // assembly.cpp
    float misfit(int id) const;
    void admit_new_joints();
    void assemble(const std::vector<int>& misfits);

    // contacts.cpp
    bool may_collide(const Piece& a, const Piece& b) const;
    void add_contacts(Team& team);
    void remove_contact(int id);
    void mix_surfaces(Contact& contact) const;
    Manifold manifold_of(const Contact& contact, float margin) const;
    bool recollide(int id, float dt);
    void update_contacts(float dt, const Hook& hook, Team& team);
    void settle_contact(int id, const Hook& hook);

    // touches.cpp
    Touch describe(const Contact& contact) const;
    Manifold touch_now(const Contact& contact) const;
    void begin_watching();
    void finish_watching();

    // queries.cpp
    bool shape_contains(int shape, Vec point) const;

    // sweeps.cpp
    void stop_at_first_impact(int id, float dt, const Hook& hook);

    // step.cpp
    Step prepare_step(float dt, int substeps);
    void wake_dozers();
    void follow_bodies(float dt, const Hook& hook, Team& team);
    void transfer(Archive& archive);

    // Everything down to `watched_touches_` is state, and is listed in `transfer`.
    Settings settings_;
    Table<Body> bodies_;
    std::vector<Shape> shapes_;
    Table<Joint> joints_;
    Pool<Piece> pieces_;
    Pool<Contact> contacts_;
    BroadPhase<2> broad_phase_;
    ConstraintGraph graph_{pulley};
    std::vector<int> dozers_, new_joints_;
    std::vector<int> watch_counts_;  // by body
    float last_dt_ = 0, last_h_ = 0, since_sleep_check_ = 0;
    std::vector<Touch> watched_touches_;

    std::vector<int> watched_bodies_, watched_contacts_;
    bool watched_bodies_are_stale_ = true;
    Solver solver_;
    Table<Velocity> velocities_, arrivals_;
    Table<Shift> shifts_;
    Step step_{};
    std::vector<int> unsettled_;
    Findings<int> findings_;
    Findings<Refit> refits_;
};

}  // namespace physplug::planar
