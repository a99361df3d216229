// One ODE world, and what must be done around it at each sub-step.
#pragma once

#include <span>
#include <utility>

#include "dynamics/joint.hpp"
#include "table.hpp"
#include "world/shape.hpp"

namespace shim {

struct WorldSettings {
    Vec3 gravity;
    int substeps = 0;  // 0 is as many as keep each short.
    int iterations = 1;
    double restitution_threshold = 1;
    bool sleep = true, continuous = true;
    Mixing friction_mixing = Mixing::geometric_mean, restitution_mixing = Mixing::maximum;
    double exact_rows = 0;  // An island with fewer rows than this goes to the exact stepper.
};

using PreContact = std::function<Surface(const Pair&, const Point&)>;

// A sub-step is solved for where the bodies go. If that leaves them too fast or too slow, it is solved
// again for their velocities alone.
enum class Goal { motion, velocity };

// Islands that are treated alike go to ODE together.
struct Treatment {
    bool exact = false;
    bool settling = false;  // A joint is closing an error that it started with.
    double mass = 0;        // A typical one, to a power of ten, where the give of ODE's joints must suit it.

    auto operator<=>(const Treatment&) const = default;
};

class World {
public:
    explicit World(bool is_planar);
    ~World();
    World(const World&) = delete;
    World& operator=(const World&) = delete;

    void configure(const WorldSettings& settings);
    void step(double dt, const PreContact& pre_contact);

    void add_body(int id, const BodySettings& settings, const Motion& at_origin, bool asleep);
    void update_body(Body& body, const BodySettings& settings);
    void remove_body(int id);
    ode::Handle expose(Body& body);
    void set_pose(Body& body, const Pose& origin);
    void set_velocity(Body& body, Vec3 velocity, Vec3 spin);
    void apply_force(Body& body, Vec3 force, Vec3 torque, bool waking);
    void apply_impulse(Body& body, Vec3 impulse, Vec3 angular_impulse, bool waking);
    void wake(Body& body);
    void put_to_sleep(Body& body);

    void add_shape(int id, Body& body, const ShapeSettings& settings, Pieces pieces);
    void update_shape(Shape& shape, const ShapeSettings& settings);
    void replace_pieces(Shape& shape, Pieces pieces);
    void remove_shape(int id);

    void add_joint(int id, Body& first, Body& second, bool collide, std::array<double, 2> angles,
                   const Frames& frames, std::vector<Rule> rules);
    void update_joint(Joint& joint, const Frames& frames, std::vector<Rule> rules);
    void couple(Joint& joint, const Coupling& coupling);
    void remove_joint(int id);

    const bool planar;
    const ode::Handle handle;
    Table<Body> bodies;
    Table<Shape> shapes;
    Table<Joint> joints;
    std::vector<Pair> pairs;  // In the order of their serials.

private:
    // bodies.cpp
    void create_handle(Body& body);
    void set_mass(Body& body);
    void disturb(Body& body);
    void measure_pieces(Body& body);
    const std::vector<Body*>& restless_bodies();
    void adopt_changes(Body& body);
    void assign_velocity(Body& body, Vec3 velocity, Vec3 spin);
    void unsettle(Joint& joint);

    // pairs.cpp
    void add_pieces(Shape& shape, Pieces pieces);
    void measure(Piece& piece);
    void cover(Piece& piece);
    bool may_collide(const Piece& a, const Piece& b) const;
    void refresh_pairs();
    void rouse_dozers();

    // contacts.cpp
    void refresh_points(Pair& pair);
    void ask_hook(Pair& pair, const Point& point);
    void look_ahead(Pair& pair);
    void prepare_contacts(Pair& pair);
    void prepare_pairs();
    std::optional<Row> contact_row(const Pair& pair, const Contact& contact, Goal goal) const;
    bool needs_velocity_solve(Pair& pair, bool is_last);
    bool obeys_coulomb(const Pair& pair) const;
    void track_residue(Pair& pair);
    void stop_at_walls();
    void record_touches();

    // islands.cpp
    std::vector<Body*> island_of(Body& body, uint64_t visit);
    void wake_neighbours(Body& body);
    void let_islands_sleep(double dt);

    // solve.cpp
    void solve(std::vector<Body*> seeds, Goal goal);
    void solve_islands(std::span<Body* const> seeds, Goal goal);
    void solve_group(std::span<Body* const> group, Goal goal, const Treatment& treatment);
    void run_stepper(std::span<Body* const> group, Goal goal);
    void run_coupled(std::span<Body* const> group, std::span<Joint* const> coupled, Goal goal, double erp);

    // world.cpp
    void predict(Body& body);
    Vec3 force_on(const Body& body) const {
        return body.force + (body.mass * body.gravity_scale) * settings_.gravity;
    }
    void substep(bool is_last);
    void check(const Motion& motion, Body& body);

    WorldSettings settings_;
    const ode::Handle threading_, space_;
    Rows rows_;

    uint64_t clock_ = 0, step_start_ = 0, substep_start_ = 0;
    bool pairs_stale_ = false;
    std::optional<BoxTree<Piece*>> statics_;
    std::optional<std::vector<Body*>> restless_;
    bool lost_ = false;  // A number ran out of range, or ODE failed.
    bool stepper_failed_ = false;

    // These hold during a step.
    const PreContact* pre_contact_ = nullptr;
    Timing timing_;

    std::vector<Body*> active_;
    std::vector<Pair*> live_, solved_exactly_;
    std::vector<Contact> earlier_contacts_;
    std::vector<Joint*> all_joints_, solved_;
};

// Thrown within a step when a state is beyond what ODE can take.
struct BlowUp {};

}  // namespace shim
