// The articulated solver, which steps a robot in its joints' own coordinates. Its joints cannot open, a link
// may weigh next to nothing, and a step costs a small share of the direct solver's.
//
// It takes an island of the direct solver's if that has a servo, and is a forest of hinges, sliders and welds
// with perhaps some gears, and ball joints that close loops. A loose body is a tree of one link.
//
// A sub-step is half a move, a kick and half a move (Moreau's midpoint scheme), which is of the second order
// with one factoring. As in the direct solver, errors of position are removed by moving, and never become
// speed.
//
//   forest.cpp       from bodies and joints to links and coordinates
//   states.cpp       from the bodies' states to theirs, and back
//   dynamics.cpp     moves, the equations of motion, and the joints' loads
//   loops.cpp        gears, and joints that close a loop
//   patches.cpp      where contacts are in the middle of a kick
//   constraints.cpp  contacts, limits, dry friction, and actuators at their limits
#pragma once

#include "articulated/impulses.h"
#include "direct/plan.h"

namespace physplug::spatial {

class Articulation {
public:
    // Tells if the island is one that it can take. What it had before changes no result. `link_by_body` is
    // scratch space.
    bool load(World& world, const Island& island, Outcome<Space>& outcome, int* link_by_body);
    void step(float dt);

private:
    // A joint that is more open than this share of its bodies' size is left to the direct solver to close.
    static constexpr float tolerated_opening = 0.01f;

    // A base is a static or movable body.
    enum class Kind : char { base, loose, hinge, slider, weld };

    // Places count from `origin_`. A parent comes before its children.
    struct Link {
        // The rest is written before it is read.
        Link(Kind its_kind, int body) : kind(its_kind), id(body) {}

        Kind kind;
        int id, parent = none, joint_id = none;
        int tip = none;             // the last coordinate that moves it
        double sign = 1;            // -1 if it is its joint's first body
        Turning rest, half_turned;  // in its parent's frame, as is the next line
        Point local_axis, parent_arm;
        Point arm;                  // from its centre to its anchor
        double own_span, span = 0;  // squared, from its centre to its anchor, and to its children's farthest

        int move;  // in the outcome, or in `bases_`
        bool is_placed;
        Joint* joint = nullptr;
        double mass;
        Point moments;

        Turning rotation;
        Axes<double> axes;
        Point centre, anchor, axis;
        Symmetric<double> inertia;  // about its centre
        Screw twist, gain{};        // the second is what this kick adds to the first
        Screw need{};               // the impulse that it takes from its joints, if no speed changes
        Point force{}, torque{};    // from its joint, as impulses so far in the step
    };
    // What acts on a coordinate as  force - slope * (its gain of speed).
    struct Law {
        double force = 0, slope = 0;
        double at(double gain) const { return force - slope * gain; }
    };
    struct Coordinate {
        int link, root;  // the second is the loose link that its tree hangs on, if any
        double position = 0, speed = 0, acceleration = 0;  // the last is that of the last kick
        Drive* drive = nullptr;                            // the two are null for a loose link's
        Servo* servo = nullptr;
        Screw motion{};      // the twist of a unit of speed
        double inertia = 0;  // with all other coordinates held
        Law passive, actuator;
        bool is_clipped = false;         // its actuator may be at a limit, and so is a row
        bool has_row[2]{};               // for its lower and upper limit
        double effort = 0, coupled = 0;  // of its motor and actuator, and of gears, in this kick

        void start(double its_position, double its_speed, double its_acceleration) {
            position = its_position;
            speed = its_speed;
            acceleration = its_acceleration;
            passive = actuator = {};
            is_clipped = false;
            effort = coupled = 0;
        }
    };
    // All of a joint that the forest follows from.
    struct Fit {
        std::array<int, 6> ids;
        Vec points[5];
        Quat frames[2];
        float weld_angle;
    };
    struct Spine;
    struct Ground;
    struct Meeting {
        explicit Meeting(int contact) : id(contact) {}

        int id, a, b;  // a contact and its links
        bool is_reported, is_followed, has_changed = false;
        Rigid::Patch patch;
        int first_row;
        Point slips[2];
        Point middle;
        double radius;
        double impulse = 0;
        Point push{}, friction{};  // on the second link, so far in the step
        Touch first_touch;
    };
    struct Gearing {
        int joint;
        int first, second;  // coordinates
    };
    struct Closure {
        int joint, a, b;     // a ball joint and its links
        Point arm_a, arm_b;  // in their frames
        Point place{}, gap{};
        Point curvature{};  // how the gap would speed up, if no coordinate did
        int first_row = none;
    };
    // What a row is for.
    struct Use {
        enum { actuator, motor, brake, gear, closure, limit, normal, friction } kind;
        int owner;
        float* stored;
        double room = 0, size = 1;  // of a limit or a normal, or a gear's or a closure's error
        double speed = 0;           // before the kick

        bool is_loop() const { return kind == gear || kind == closure; }
    };

    const Body& body_of(const Link& link) const { return world_->bodies_[link.id]; }
    // A row's impulse on the second link is that much less for their joints to give.
    static void push(Link& a, Link& b, const Screw& wrench) {
        a.need += wrench;
        b.need = b.need - wrench;
    }
    void for_each_loop_load(auto visit) const {
        for (const Gearing& gearing : gearings_) visit(world_->joints_[gearing.joint].load);
        for (const Closure& closure : closures_) visit(world_->joints_[closure.joint].load);
    }

    // forest.cpp
    int add_link(int body, Kind kind);
    int find_link(int body) const;
    int link_for(int body);
    double angle_of(int joint) const;
    bool is_welded(int joint) const;
    bool grow(int parent, int joint, int body);
    bool grow_from(int link);
    bool build(const Island& island);
    bool fit_to(const Island& island);

    // states.cpp
    void read_pose(Link& link) const;
    void read_base(Link& link);
    bool read_link(Link& link);
    bool read_joints();
    bool read_velocities();
    void place_body(const Link& link, Body& body) const;
    const Body& placed_body(Link& link);
    void store_link(const Link& link, double per_second);
    void store(float dt);

    // dynamics.cpp
    void move(double time);
    void place_links();
    void find_twists(double share_of_gain);
    void find_needs(double h);
    void find_laws(double h);
    void weigh_subtrees();
    void project(const Screw& wrench, int tip, double* efforts) const;
    void fill_matrix();
    void sum_subtrees();
    void apply_needs(double h);
    void find_gains();
    double fastest_spin() const;
    void share_jolts();
    bool follow_turning(double h, bool may_refuse);
    bool kick(double h, bool may_refuse);
    void add_loads(double h);

    // loops.cpp
    bool add_gear(int joint);
    bool add_closure(int joint);
    bool place_closure(Closure& closure) const;
    void place_closures();
    void add_loop_rows(double h);
    void keep_loop_forces();

    // patches.cpp
    bool follow_on_plane(Meeting& meeting, Ground& ground, const Convex& round, double h) const;
    bool follow_rounds(Meeting& meeting, const Convex& first, const Convex& second, double h) const;
    void find_patches(double h);
    Touch describe(const Meeting& meeting) const;

    // constraints.cpp
    void add_joint_row(Use use, const ImpulseSolver::Row& row, double sign = 1);
    void add_joint_part(int coordinate, double factor);
    int add_link_row(Use use, const ImpulseSolver::Row& row, const Screw& wrench, const Link& a,
                     const Link& b);
    void start_rows(double h);
    bool add_limit_rows(double h);
    bool add_contact_rows(double h);
    void add_patch_rows(int index, const double* speeds, const double* gains, double h);
    bool clip_actuators();
    void solve(double h);
    void keep_forces(double h);
    void mend_errors(double h);

    std::vector<int> bodies_;  // with the next, what the forest was built from
    std::vector<Fit> fits_;
    bool is_forest_ = false;
    std::size_t forest_size_ = 0;  // the links after these are bases that it only touches
    std::vector<Link> links_;
    std::vector<Coordinate> coordinates_;
    std::vector<Gearing> gearings_;
    std::vector<Closure> closures_;
    std::vector<std::pair<int, int>> branches_;  // joints and their far bodies, yet to be grown

    World* world_ = nullptr;
    Outcome<Space>* outcome_ = nullptr;
    int* link_by_body_ = nullptr;
    Point origin_{};
    double mass_ = 0, sway_rate_ = 0, care_ = 1;
    bool is_jolted_ = false;
    std::vector<Body> bases_;  // copies of the movable ones
    std::vector<Meeting> meetings_;
    std::vector<Use> uses_;  // by row
    std::vector<SpatialInertia> subtrees_;
    std::vector<Screw> sums_;
    std::vector<double> gains_, free_, shifts_;  // by coordinate
    TreeMatrix matrix_;
    ImpulseSolver impulses_;
};

}  // namespace physplug::spatial
