// The direct solver, which steps one small island with all its joints and contacts solved together, in
// doubles.
//
// A step is RATTLE (Andersen, 1983): half a kick, then moves with a whole kick between each two, and half a
// kick. Each kick but the last finds the velocities at which the next move keeps the joints as they are and
// closes no gap by more than its width. Errors of position never become speed: `project` removes them after
// the step. Contacts are found anew before each move, and a move is halved while something turns too far in
// it.
//
//   island_rows.h     the rows of joints and contacts, and the forces that they leave
//   island_aims.h     what each row asks of a kick
//   island_servos.h   armature, damping, dry friction and actuators
//   island_moves.h    kicks and moves
//   island_impacts.h  restitution
//   island_errors.h   the removal of errors
#pragma once

#include "direct/coordinate.h"
#include "direct/newton.h"
#include "direct/plan.h"

namespace physplug {

template <class Space>
class IslandSolver {
public:
    using World = typename Space::World;
    using Body = typename Space::Body;
    using Contact = typename Space::Contact;
    using Joint = typename Space::Joint;
    using Point = typename Space::Point;
    using Rigid = typename Space::Rigid;
    using Joints = typename Space::JointCoordinates;

    // Reads an island from a world. Nothing of it is kept from one step to the next.
    void load(World& world, const Island& island);
    // A whole step. The bodies go to `outcome`, as the soft solver has yet to read the world's.
    void step(float dt, Outcome<Space>& outcome);
    // Or, in each of the soft solver's sub-steps, corrects the velocities that it has. `finish` follows.
    void take_part();
    void finish(float dt, Outcome<Space>& outcome);
    // Or, after a step, closes the joints in the world.
    void repair();

private:
    static constexpr int N = Rigid::freedoms, linear_freedoms = Space::dimensions;
    using Newton = NewtonSolver<N>;
    using Row = typename Newton::Row;
    using State = typename Newton::State;
    using Twist = typename Rigid::Twist;
    using Turn = typename Rigid::Turn;
    using Frame = typename Rigid::Frame;
    using Coordinate = typename Rigid::Coordinate;

    // The island's own come first, in the order of elimination, and then the static and movable ones.
    struct Node {
        int id;
        Body body;  // a copy, for the narrow phase
        Frame frame, next;
        // What nothing can change has a mass of 1, and 0 for the inverse.
        Twist mass, inverse_mass;
        Twist jump{};        // the part of this move that impacts leave out of its velocity
        Twist gyroscopic{};  // as the momentum now has it
        Twist next_gyroscopic{};
        Twist lent{};         // the momentum of its raised inertia
        double max_turn = 0;  // in one move
        bool tumbles = false;
    };
    struct JointState {
        Joint* joint;
        Servo* servo;
        int a, b;
        int geared[2]{none, none};  // in `joints_`
        double size, angle;
        Twist levers_a, levers_b;
        int first_row = 0, end_row = 0;
        Point force{};  // these three are impulses so far in the step
        Turn torque{};
        double effort = 0;
        double speeds[3]{};     // of the servo's coordinates, as its armature last had them
        bool is_solved = true;  // if not, a gear only reads it
    };
    struct ContactState {
        int id, a, b;
        double size;
        bool is_reported;
        typename Rigid::Patch patch{};
        double ahead = 0;  // how much later the patch will be as it is here
        int first_row = 0, cone = none;
        double impulse = 0;
        Point push{}, friction{};  // on the second body
        typename Space::Touch first_touch{};
    };
    enum class Kind : char {
        lock,
        limit,
        motor,
        steering,
        spring,
        pull,
        sway,
        rotor,
        brake,
        actuator,
        governor,
        normal,
        friction
    };
    // What a row is for. The value of a limit or a normal is the room that it has left.
    struct Use {
        Coordinate coordinate;
        Kind kind;
        double size;  // of its bodies, or 1 for an angle
        float* stored;
        double force;  // at the last kick
        const Drive* drive = nullptr;
        int owner = none, index = 0;  // its joint or contact, and which of a joint's coordinates it has
        double sign = 1;
        int axis = 0;          // which of a servo's coordinates it has
        double curvature = 0;  // the speed that its value gains over a move, beyond J v
        bool awaits_bounce = false;
    };
    struct Kick {
        double duration;
        double h;    // of the move that follows, or else of the one before
        bool moves;  // whether one follows
    };

    // island_rows.h
    int node_of(int body);
    int state_of_joint(int id);
    void weigh();
    void find_contacts(double h);
    bool look_ahead(ContactState& state, double h, std::span<const Twist> velocities);
    template <class Visit>
    void for_each_coordinate(const JointState& state, Frame Node::* frame, Visit visit);
    void add_row(const Use& use, int a, int b);
    void add_entries(const Coordinate& coordinate, int a, int b);
    void add_drive(Use use, Drive& drive, int a, int b);
    void add_joint_rows(int index);
    void add_contact_rows(int index);
    void build_rows();
    double speeding_impulse(const Drive& drive, bool turns) const;
    bool is_unbounded(const Drive& drive, bool turns) const;
    double rigidity(const Row& row, const Use& use) const;
    void set_row(int index, double bias, double low, double high);
    void keep_forces(double duration);
    void report(ContactState& state);
    void release_contacts();

    // island_aims.h
    void aim_rows(const Kick& kick);
    void aim_motor(int index, const Kick& kick);
    void aim_spring(int index, const Kick& kick);
    Point carried_curvature(const ContactState& state, const Kick& kick) const;
    void aim_cone(typename Newton::Cone& cone, const Kick& kick);

    // island_servos.h
    void start_rotors(JointState& state);
    void add_servo_rows(Use use, int a, int b);
    void aim_servo(int index, const Kick& kick);

    // island_moves.h
    void apply_forces(double duration);
    bool stiffen(double h, bool only_if_needed);
    void raise_inertias(std::span<const Twist> needed);
    double follow_curves(double h);
    bool solve(const Kick& kick, bool curved);
    double most_turn(double h, std::span<const Twist> velocities) const;
    bool try_move(const Kick& kick, bool may_refuse);
    void take_velocities(const Kick& kick);
    void follow_frames();

    // island_impacts.h
    bool is_lively(int row) const;
    void note_awaited_bounces();
    void bounce(const Kick& kick);
    void take_impacts(const Kick& kick);
    bool take_impact(double time, const Kick& kick);

    // island_errors.h
    double aim_at_errors(double parting);
    void project(double parting);

    World* world_ = nullptr;
    int dynamic_count_ = 0;
    bool is_coupled_ = false, is_elastic_ = false;
    bool has_unbounded_motor_ = false;
    bool is_curved_ = false;       // the last solution allowed for curves
    bool has_bounced_all_ = true;  // if not, what still approaches is stopped
    double mass_ = 0, inertia_ = 0, applied_force_ = 0, applied_torque_ = 0;  // of the whole island
    std::vector<Node> nodes_;
    std::vector<JointState> joints_;
    std::vector<ContactState> contacts_;
    std::vector<Use> uses_;          // by row
    std::vector<Twist> velocities_;  // by node: those of the bodies before the next kick
    std::vector<Twist> guesses_;     // of a coupled island: what the soft solver's warm start added to those
    std::vector<Twist> accelerations_, scratch_;
    std::vector<std::pair<int, int>> node_by_body_;
    std::vector<Elimination::Link> links_;
    std::vector<std::pair<int, typename Space::Touch>> late_touches_;
    Newton newton_;
};

}  // namespace physplug
