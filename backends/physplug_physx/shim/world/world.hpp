// One PhysX scene, and what must be done around it at each sub-step.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <utility>

#include "dynamics/joint.hpp"
#include "table.hpp"
#include "world/shape.hpp"

namespace shim {

struct WorldSettings {
    Vec3 gravity;
    double restitution_threshold = 1;
    bool continuous = true;
    Mixing friction_mixing = Mixing::geometric_mean, restitution_mixing = Mixing::maximum;
};

using PreContact = std::function<Surface(int first, int second, Vec3 point, Vec3 normal)>;

// Creates a scene like SAPIEN's, on the same threads, but with our filter shader.
px::Handle scene_like(px::Handle theirs, px::FilterShader shader, bool temporal);

class Scene : px::Listener, px::Modifier {
public:
    explicit Scene(bool is_planar) : planar(is_planar) {}
    Scene(const Scene&) = delete;
    Scene& operator=(const Scene&) = delete;
    ~Scene() override { clear(); }

    // world.cpp
    void enter(px::Handle scene);
    void configure(const WorldSettings& settings);
    void begin_step();
    // `simulate` runs PhysX. Returns false, now and ever after, once a state has run out of range.
    bool substep(double step_time, double share, const PreContact& hook,
                 const std::function<void()>& simulate);
    void simulate(double step_time) const;
    void end_step();
    bool is_stepping() const { return hook_; }
    // Takes all of ours out of PhysX.
    void clear();

    // bodies.cpp
    Body& body(int id) const;
    void add_body(int id, const BodySettings& settings, const Motion& at_origin);
    void update_body(Body& body, const BodySettings& settings);
    void place(Body& body, px::Handle actor, bool is_link);
    void lift(Body& body);
    void set_pose(Body& body, const Pose& origin);
    void set_velocity(Body& body, Vec3 velocity, Vec3 spin);
    void apply_impulse(Body& body, Vec3 impulse, Vec3 angular_impulse);
    void release(Body& link);

    void add_joint(int id, Body& first, Body& second, bool collide, std::array<double, 2> angles,
                   const Frames& frames, std::vector<Rule> rules);
    void couple(Joint& joint, const Coupling& coupling);
    void remove_joint(int id);

    // shapes.cpp
    void add_shape(int id, Body& body, const ShapeSettings& settings, const std::vector<Part>& parts,
                   bool bare);
    void update_shape(Shape& shape, const ShapeSettings& settings);
    void remove_shape(int id);
    void set_margin(Body& body, double distance);

    // contacts.cpp
    // Those of one body, or of all, in an order that repeats.
    std::span<const Pair* const> pairs_of(const Body* body);
    // In the last step, friction included.
    Vec3 contact_impulse(const Body& body);

    const bool planar;
    Solver solver;
    Table<Body> bodies;
    Table<Shape> shapes;
    Table<Joint> joints;
    std::unordered_map<uint64_t, Pair> pairs;

private:
    void leave();
    void set_flags(const Body& body) const;
    void push(Body& body, double step_time) const;
    void exclude(const Joint& joint, int change);
    void refilter(Body& body);

    std::shared_ptr<void> material_for(const ShapeSettings& settings);
    void attach(Shape& shape);
    void detach(Shape& shape);

    void touched(const void* header, const px::Report* reports, uint32_t count) override;
    void judge(Pair& pair) const;
    void balance(Body& body) const;

    // surfaces.cpp
    void modify(px::ModifiablePair* pairs, uint32_t count) override;
    void ask_hook(px::ModifiablePair& pair, const Collider& a, const Collider& b);

    WorldSettings settings_;
    px::Handle scene_ = nullptr;
    std::map<std::pair<double, double>, std::weak_ptr<void>> materials_;
    std::optional<std::vector<Body*>> moving_;  // By id, all in the scene that are not static.
    std::vector<int> to_refilter_;
    std::unordered_map<const Body*, std::vector<const Pair*>> sorted_pairs_;
    uint32_t serials_ = 0;
    uint64_t clock_ = 0, step_start_ = 0;
    bool lost_ = false;

    // These hold during a step.
    const PreContact* hook_ = nullptr;
    double step_time_ = 0;
    std::unordered_map<uint64_t, Surface> answers_;
    std::vector<Pair*> seen_;
    std::vector<Joint*> all_joints_;
};

}  // namespace shim
