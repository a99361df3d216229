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
#include "broad_phase/pair_set.h"
#include "continuous/sweep.h"
#include "core/checks.h"
#include "core/ids.h"
#include "direct/elimination.h"
#include "direct/plan.h"
#include "graph/constraint_graph.h"
#include "narrow_phase/kernel.h"
#include "soft/solver.h"
#include "world/specs.h"

namespace physplug {

inline float reciprocal(float x) { return x > 0 ? std::min(1 / x, 1e30f) : 0; }

inline constexpr float shortest_step = 1e-12f;
// Of a soft constraint in a sub-step. A quarter is as stiff as one iteration keeps stable under heavy loads.
inline constexpr float soft_cycles = 0.25f;

template <class Space>
class Ensemble;
template <class Space>
class IslandSolver;
template <class Space>
class Probing;

template <class Space>
class BasicWorld {
public:
    static constexpr int dimensions = Space::dimensions;
    using World = typename Space::World;
    using Vec = typename Space::Vec;
    using Point = typename Space::Point;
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
    using Finding = BasicFinding<Vec>;
    using Hook = BasicHook<Vec>;

    Resources resources;

    const Settings& settings() const { return settings_; }
    void configure(const Settings& settings);
    // step.h
    void step(float dt, const Hook& hook = {});
    std::string save();
    void load(std::string_view bytes);
    // validation.h
    void validate() const;

    // bodies.h
    void add_body(int id, const BodySpec& spec, Point position, Attitude attitude, Vec velocity, Spin spin,
                  bool asleep);
    void update_body(int id, const BodySpec& spec);
    void remove_body(int id);
    bool has_body(int id) const { return holds(bodies_, id) && bodies_[id].flags.exists; }
    // Its inertia changes in proportion.
    void set_mass(int id, float mass);
    const Body& body(int id) const {
        require_id(has_body(id), "there is no body", id);
        return bodies_[id];
    }
    Point position(int id) const { return origin_of(body(id)); }
    void set_pose(int id, Point position, Attitude attitude);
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
            const Rest change{body->inverse_mass * impulse, World::spin_from(*body, angular_impulse)};
            body->velocity += change.velocity;
            body->spin += change.spin;
            if (!servos_.empty()) note_kick(id, change);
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
    void set_friction(int body, float friction);
    bool is_shape_watched(int id) const { return shapes_[id].watched; }
    bool is_shape_hooked(int id) const { return shapes_[id].hooked; }

    // joints.h
    void add_joint(int id, const Joint& joint);
    void update_joint(int id, const Joint& changed);
    void remove_joint(int id);
    const Joint& joint(int id) const {
        require_id(holds(joints_, id) && joints_[id].exists, "there is no joint", id);
        return joints_[id];
    }
    void drive_joint(int id, const Drive& changed);
    // Null if it has none.
    const Servo* servo(int id) const { return joint(id).has_servo ? &servos_[id] : nullptr; }
    void set_servo(int id, const Servo* changed);
    // Gives its angle the whole turns that bring it nearest to `near`.
    void count_turns(int id, double near);
    // Along a slider's axis, or else between the anchors.
    JointReading joint_travel(int id) const;

    // touches.h
    const std::vector<Touch>& watched_touches() const { return watched_touches_; }
    std::vector<Touch> touches(std::optional<int> body) const;
    bool is_touching(int body) const;
    // One for each point at which two shapes touch.
    std::vector<Touch> contact_points(int first, int second) const;
    Vec contact_force(int body) const;

    // queries.h
    void cast_ray(Point start, Point end, const QueryFilter& filter, bool nearest,
                  std::vector<ShapeHit>& hits);

protected:
    friend Ensemble<Space>;
    friend IslandSolver<Space>;
    friend Probing<Space>;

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
    struct FastBody {
        int id;
        float surge;     // how far forces may take it from the way that it is going
        bool is_urgent;  // neither the soft solver nor a sweep would meet it
    };
    struct Assembly {
        Island island;
        bool fits = false;  // the direct solver
        bool has_servos = false;
    };
    enum class Need { none, mild, severe };
    // A body's velocities when it came to rest.
    struct Rest {
        Vec velocity;
        Spin spin;
    };
    // What the articulated solver knows of a body from the step in which it last had it.
    struct LinkState {
        double position = 0, speed = 0;  // of the joint that it hung on
        int joint = none;
        std::uint32_t step = 0;
        Vec acceleration{};  // of that joint, or of a loose body's spin
        Vec centre{}, velocity{};
        Spin spin{};
        decltype(Body::rotation) rotation{};
    };
    template <class Record>
    using Kept = std::vector<std::pair<int, Record>>;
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
    static Point origin_of(const Body& body) {
        return centre_of(body) - body.rotation(body.local_centre).template as<double>();
    }
    static Vec to_local(const Body& body, Point point) {
        return body.rotation.undo((point - origin_of(body)).template as<float>());
    }
    // At an arm from its centre.
    static Vec velocity_at(const Body& body, Vec arm) { return body.velocity + cross(body.spin, arm); }
    // Even the smallest must see what gravity brings in one step.
    float margin_of(const Body& a, const Body& b) const {
        return std::max(std::min(margin_per_scale * pair_scale(a, b), contact_margin), least_margin_);
    }
    static bool is_between(const Contact& contact, int piece, int other) {
        return std::minmax(piece, other) == std::minmax(contact.piece_a, contact.piece_b);
    }
    // Whether it may begin to push in the middle of a step.
    static bool is_latent(const Contact& contact) { return !contact.sensor && !contact.hooked; }
    bool is_watched(const Contact& contact) const {
        return shapes_[pieces_[contact.piece_a].shape].watched ||
               shapes_[pieces_[contact.piece_b].shape].watched;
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
        if (!graph_.is_awake(id)) return nullptr;
        note_may_be_fast(id);
        return &body;
    }
    void set_properties(int id, const BodySpec& spec);
    void measure(Body& body) const;
    static void take_in(Body& body, const Piece& piece);
    void take_pose(int id, const Body& from);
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
    void count_surface(const Surface& surface, int change);
    Box tight_box(const Body& body, const Piece& piece, float margin) const;
    Box tight_box(const Body& body, const Piece& piece) const {
        return tight_box(body, piece, 0.5f * margin_of(body, body));
    }
    void set_least_margin(float margin, Team& team);
    void reset_boxes(int body);
    Box fat_box(int body, const Box& tight) const;
    void insert_piece(int id);
    void find_refits(Body& body, int member);
    void with_pieces_fetched(std::span<const int> bodies, auto visit) const;
    void apply_refits();
    void wake_near(const Box& box);

    // joints.h
    Vec joint_gap(const Joint& joint) const;
    bool motor_is_turning(int id) const;
    void bind_joint(int id);
    void note_kick(int body, const Rest& change);
    void forget_kicks(int body) {
        if (holds(kicks_, body)) kicks_[body] = {};
        if (holds(link_states_, body)) link_states_[body] = {};
    }
    // Has the articulated solver read a joint from its bodies.
    void forget_coordinate(const Joint& joint) {
        for (int body : {joint.body_a, joint.body_b}) {
            if (holds(link_states_, body)) link_states_[body].rotation = {};
        }
    }
    Rest kick_of(int body) const { return holds(kicks_, body) ? kicks_[body] : Rest{}; }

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
    int kind_of_contact(const Contact& contact) const {
        return forms_[contact.piece_b] == Space::Form::ball ? one_point_contact : general_contact;
    }
    void settle_contact(int id, const Hook& hook);

    // surfaces.h
    bool is_borne(const Contact& contact, const Touch& touch, bool was_borne) const;
    float belt_speed(const Contact& contact, Vec normal) const;
    bool may_pass(const Piece& ground, const Piece& rider) const;
    bool sweeps_through(const Piece& piece, const Sweep<Space>& sweep, const Piece& other,
                        const Sweep<Space>& other_sweep, float t) const;

    // narrow_phase/update.h
    void update_contacts(float dt, const Hook& hook, Team& team);
    void update_points(std::span<const int> ids, float dt, int member);

    // touches.h
    std::optional<Contact> contact_now(const Contact& contact) const;
    std::optional<Touch> touch_now(const Contact& contact) const;
    std::optional<Touch> touch_in_step(int contact) const;
    const BasicPush<Vec>* push_of(int contact) const {
        const auto found = std::ranges::lower_bound(pushes_, contact, {}, &BasicPush<Vec>::contact);
        return found != pushes_.end() && found->contact == contact ? &*found : nullptr;
    }
    void begin_watching(Team& team);
    void finish_watching();

    // queries.h
    bool shape_contains(int shape, Point point) const;
    bool is_seen(const Piece& piece, const QueryFilter& filter) const {
        const Surface& surface = shapes_[piece.shape].surface;
        return (surface.category & filter.mask) && (filter.sensors || !surface.sensor) &&
               !std::ranges::binary_search(filter.ignored_bodies, piece.body);
    }

    // continuous/look_ahead.h
    void note_may_be_fast(int id);
    float safe_travel(const Body& body) const;
    static bool outruns_contacts(const Body& body, float travel, float swing);
    void find_fast_bodies(float dt);
    void add_surges_of_motors(float dt);
    void stretch_boxes(const FastBody& fast, float dt);
    float imminent_pace(const FastBody& fast, const Contact& contact, float dt) const;
    void find_imminent_contacts(float dt, Team& team);
    bool is_imminent(int contact, bool urgently) const {
        const auto found = std::ranges::lower_bound(imminent_, std::pair(contact, urgently));
        return found != imminent_.end() && found->first == contact;
    }

    // continuous/sensors.h
    void find_crossings(std::span<const int> fast);

    // continuous/stops.h
    Sweep<Space> sweep_of(const Piece& piece, const Body& reference) const;
    void cover_path(int id);
    bool may_meet_ground(int piece, const Body& body) const;
    void stop_at_first_impact(int id, float dt, const Hook& hook, std::span<const int> unswept = {});
    void stop_bullets(std::span<const int> bullets, float dt, const Hook& hook);

    // direct/assemblies.h
    template <class Visit>
    void for_each_body_of(const Joint& joint, Visit visit) const;
    void find_assemblies();
    int assembly_of(int body) const {
        return holds(assembly_by_body_, body) ? assembly_by_body_[body] : none;
    }
    bool has_direct_joints(int body) const {
        const int index = assembly_of(body);
        return index != none && (assemblies_[index].has_servos ||
                                 (jointed_bodies_ <= settings_.direct_joints && assemblies_[index].fits));
    }
    void list_links(const Island& island, std::vector<std::pair<int, int>>& places,
                    std::vector<Elimination::Link>& links) const;
    bool fits_direct_solver(const Island& island) const;

    // direct/choice.h
    std::uint32_t epoch() const { return step_count_ / crowded_steps + 1; }
    bool is_crowded(int body) const { return crowded_in_[body] == epoch(); }
    float soft_compliance() const;
    Need need_of_contact(int id) const;
    bool passes_blow(int id) const;
    bool is_struck(int body);
    bool is_strained(const Island& assembly) const;
    // Where most joints are soft, their contacts are too.
    bool is_among_many_joints(const Contact& contact) const {
        return jointed_bodies_ > settings_.direct_joints &&
               (assembly_of(contact.body_a) != none || assembly_of(contact.body_b) != none);
    }
    bool trace_island(int seed, int most_others, bool is_coupled);
    void take_joints_alone(const Island& assembly);
    void drop_islands_from(int first);
    void choose_solvers();
    void forget_great_forces(auto& record) const;
    void hand_over(ConstraintSet& set, std::vector<int> Island::* ids, std::vector<int>& held);

    // direct/running.h
    void run_solver(float dt, Team& team);
    void run_soft_solver(Team& team, const Solver::Partner& partner);
    void repair_assemblies(Team& team);

    // validation.h
    void validate_islands() const;

    // rebounds.h
    void limit_rebounds(float dt);
    void limit_rebound(int seed, float dt);

    // slot_order.h
    void order_slots(const Team& team);

    // step.h
    void begin_step(float dt, const Hook& hook, Team& team);
    void end_step(float dt, const Hook& hook, Team& team);
    Step prepare_step(float dt, int substeps, float usual_dt);
    void keep_forces();
    void blend_forces(float share);
    void wake_created_asleep();
    bool is_resting(int id, float travel, float dt);
    void follow_bodies(float dt, const Hook& hook, Team& team);
    void transfer(Archive& archive);

    // Everything down to `watched_touches_` is state, and is listed in `transfer`.
    Settings settings_;
    Table<Body> bodies_;
    std::vector<Shape> shapes_;
    Table<Joint> joints_;
    std::vector<Servo> servos_;  // by joint, as far as any has one
    std::vector<Rest> kicks_;    // by body: what impulses have added since the last step, unseen by armature
    std::vector<LinkState> link_states_;  // by body
    Pool<Piece> pieces_;
    std::vector<typename Space::Form> forms_;  // by piece
    Pool<Contact> contacts_;
    PairSet known_pairs_;  // of pieces that have a contact
    BroadPhase<dimensions> broad_phase_;
    ConstraintGraph graph_{Space::pulley};
    std::vector<int> created_asleep_, new_joints_;
    std::vector<int> watch_counts_;  // by body
    std::vector<Rest> rests_;        // by body
    std::vector<Rest> starts_;       // by body: its velocities as its last step began
    std::vector<Spin> turns_;        // by body: how far it turned in its last step
    int elastic_shapes_ = 0, sensor_shapes_ = 0;
    float last_dt_ = 0, since_sleep_check_ = 0;
    float usual_dt_ = 0, least_margin_ = 0;  // the first is the longest of the last steps
    float warm_start_time_ = 0;              // the sub-step over which the stored forces were found
    std::vector<int> may_be_fast_, direct_contacts_, direct_joints_;
    std::vector<std::uint32_t> crowded_in_;  // by body: when its island was last found too large
    std::uint32_t step_count_ = 0;
    bool is_over_budget_ = false;         // too many islands have a mild need of the direct solver
    bool is_rushed_ = false;              // too many bodies are fast for all to look ahead
    std::vector<BasicPush<Vec>> pushes_;  // of the direct solver in the last step, in order of contact
    std::vector<Touch> watched_touches_;

    std::vector<int> watched_bodies_, watched_contacts_;
    bool watched_bodies_are_stale_ = true;
    Solver solver_;
    Slots slots_;
    Step step_{};
    std::vector<int> unsettled_, fast_bullets_, flailing_;
    std::vector<Assembly> assemblies_;
    std::vector<int> jointed_, assembly_by_body_;
    int jointed_bodies_ = 0;  // in the assemblies that fit
    std::uint64_t assemblies_revision_ = 0;
    std::vector<FastBody> fast_bodies_;
    std::vector<std::pair<int, bool>> imminent_;  // contacts, and whether each is urgent
    std::vector<Island> islands_;
    std::vector<Outcome<Space>> outcomes_;
    int island_count_ = 0;
    std::vector<int> mild_seeds_;
    std::vector<std::uint64_t> traced_in_;  // by body
    std::uint64_t trace_count_ = 0;
    Kept<Contact> kept_contacts_;
    Kept<Joint> kept_joints_;
    Findings<int> findings_, moved_far_;
    Findings<Refit> refits_;
};

}  // namespace physplug
