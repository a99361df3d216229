// The part of PhysX 5.3.1's binary interface that the shim uses, under the Itanium C++ ABI: virtual calls by
// their slot, and the records that they pass. tests/backends/physx/layout.cpp holds every number here against
// the headers that SAPIEN ships.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace px {

using Handle = void*;

template <class Signature>
struct Method;

template <class Result, class... Arguments>
struct Method<Result(Arguments...)> {
    int slot;

    Result operator()(Handle object, Arguments... arguments) const {
        using Function = Result (*)(Handle, Arguments...);
        return (*static_cast<Function**>(object))[slot](object, arguments...);
    }
};

// A type with a copy constructor of its own is passed and returned through memory, and PhysX's all have one.
struct ThroughMemory {
    ThroughMemory() = default;
    ThroughMemory(const ThroughMemory&) {}
    ThroughMemory& operator=(const ThroughMemory&) = default;
};

template <class Bits>
struct Flags : ThroughMemory {
    Flags(Bits set = 0) : bits(set) {}
    Bits bits;
};

struct Vector {
    float x = 0, y = 0, z = 0;
};
struct ReturnedVector : ThroughMemory, Vector {};

struct Transform {
    Vector axis;
    float w = 1;
    Vector position;
};

struct Bounds {
    Vector lower, upper;
};

constexpr float most = std::numeric_limits<float>::max();

// Shapes

enum class Kind : int32_t { sphere, plane, capsule, box, hull, mesh = 7 };

struct alignas(8) Geometry {
    Kind kind = Kind::sphere;
    float unused = 0;
    Vector size;  // A radius and a half length, three half sizes, or a cooked form's scale.
    std::byte cooked[36]{};
};
constexpr size_t mesh_geometry_bytes = 48;

struct FilterWords : ThroughMemory {
    uint32_t words[4]{};
};

enum class Combine : int32_t { average, minimum, product, maximum };

constexpr uint8_t simulation_shape = 1;
constexpr size_t shape_user_data = 16;

// Contacts

namespace pair {
constexpr uint16_t solve = 1, modify = 2, report_found = 4, report_lasting = 8, report_lost = 16;
constexpr uint16_t report_points = 512, detect = 1024;
constexpr uint16_t killed = 1;
constexpr uint16_t shape_removed = 1 | 2, has_impulses = 16;
}  // namespace pair

struct alignas(16) Patch {
    float mass_scales[4];
    Vector normal;
    float surface[4];
    uint16_t first_point;
    uint8_t point_count, material_flags;
    uint16_t flags;

    static constexpr uint16_t modifiable = 2, has_target_velocity = 16, has_max_impulse = 32, regenerate = 64;
};

struct Point {
    Vector position;
    float separation;
};

struct ModifiablePoint : Point {
    Vector target_velocity;
    float max_impulse;
    Vector normal;  // Towards the first shape.
    float restitution;
    uint32_t material_flags;
    // In place of the materials' indices, which nothing reads once a pair is modified.
    float true_separation;
    float static_friction, dynamic_friction;
};

struct ModifiablePair {
    Handle actors[2], shapes[2];
    Transform poses[2];
    uint32_t count;
    ModifiablePoint* points;

    // There is room for a patch for each point, right before them.
    Patch& first_patch() const { return *(reinterpret_cast<Patch*>(points) - count); }
};

struct Report {
    Handle shapes[2];
    const Patch* patches;
    const std::byte* points;
    const float* impulses;
    uint32_t buffer_bytes;
    uint8_t point_count, patch_count;
    uint16_t stream_bytes, flags, events;
    uint32_t internal[2];
};

// These are called by PhysX, so the order of their functions counts.
struct Listener {
    virtual void broke(void*, uint32_t) {}
    virtual void woke(void*, uint32_t) {}
    virtual void slept(void*, uint32_t) {}
    virtual void touched(const void* header, const Report* reports, uint32_t count) = 0;
    virtual void triggered(void*, uint32_t) {}
    virtual void advanced(const void*, const void*, uint32_t) {}
    virtual ~Listener() = default;
};

struct Modifier {
    virtual void modify(ModifiablePair* pairs, uint32_t count) = 0;
    virtual ~Modifier() = default;
};

// Constraints

// Its speed is the first's part less the second's.
struct alignas(16) Row {
    Vector first_linear;
    float error = 0;
    Vector first_angular;
    float speed = 0;
    Vector second_linear;
    float min_impulse = -most;
    Vector second_angular;
    float max_impulse = most;
    float stiffness = 0, damping = 0;
    float internal = 0;
    uint16_t flags = 0, hint = 0;

    static constexpr uint16_t soft = 1, reported = 16, about_centers = 64;
    static constexpr uint16_t equality = 2048;
};

using WriteRows = uint32_t (*)(Row* rows, Vector& torque_about, uint32_t room, void* mass_scales,
                               const void* block, const Transform&, const Transform&, bool, Vector&, Vector&);

struct Shaders {
    WriteRows write_rows;
    void* draw = nullptr;
    int32_t flags = 0;
};

struct Connector {
    virtual void* block() = 0;
    virtual bool tell_debugger(void*, const void*, int32_t) const { return true; }
    virtual void tell_omniverse() const {}
    virtual void released() {}
    virtual void center_moved(uint32_t) {}
    virtual void origin_moved(const Vector&) {}
    virtual void* owner(uint32_t& type) { return type = 0xffff, this; }
    virtual void* serializable() { return nullptr; }
    virtual WriteRows writer() const = 0;
    virtual const void* constant_block() const = 0;
    virtual void connected(void*) {}
    virtual ~Connector() = default;
};

// Of an articulation's joint.
struct Drive {
    float stiffness = 0, damping = 0, max_force = 0;
    int32_t kind = 0;  // It gives a force.
};
constexpr int32_t about_x = 0, along_x = 3;

constexpr int32_t bodies_collide = 8;
constexpr int32_t axis_locked = 0, axis_free = 2;

// Bodies and scenes

constexpr int32_t speculative_contacts = 16, gyroscopic_forces = 1024;
constexpr int32_t as_force = 0;

using FilterShader = Flags<uint16_t> (*)(uint32_t, FilterWords, uint32_t, FilterWords, Flags<uint16_t>& pair,
                                         const void*, uint32_t);

struct Scale {
    float length, speed;
};

// What has a value here has PhysX's default.
struct SceneSettings {
    uint32_t queries[9] = {1, 1, 100, 2, 0, 0, 4, 4, 0};
    Vector gravity;
    void* callbacks[4]{};
    uint32_t shader_bytes = 0;
    FilterShader filter = nullptr;
    void* filter_callback = nullptr;
    int32_t kinematic_pairs[2] = {1, 1};
    int32_t broad_phase = 3;
    void* broad_phase_callback = nullptr;
    uint32_t limits[8]{};
    int32_t friction_model = 0, solver = 0;
    float bounce_threshold = 2, friction_distance = 0.04f, friction_correlation = 0.025f;
    uint32_t flags = 64;
    Handle dispatcher = nullptr;
    void* unused[2]{};
    uint32_t batches[4] = {128, 16, 0, 1 << 16};
    float max_bias = most;
    uint32_t report_bytes = 8192, sweeps = 1;
    float sweep_threshold = most, bounce_distance = 0.04f, time_to_sleep = 20 * 0.02f;
    Bounds sane{{-most / 4, -most / 4, -most / 4}, {most / 4, most / 4, most / 4}};
    uint32_t gpu_memory[12]{};
    uint32_t gpu[3] = {8, 16, 0}, pairs_in_slab = 256;
    void* query_system = nullptr;
    Scale scale{1, 10};

    static constexpr int32_t temporal_solver = 1;
    static constexpr uint32_t friction_in_every_pass = 1 << 15;
};

inline constexpr Method<void()> release{0};

namespace physics {
inline constexpr Method<const Scale&()> scale{6};
inline constexpr Method<Handle(const SceneSettings&)> create_scene{23};
inline constexpr Method<Handle(float, float, float)> create_material{46};
inline constexpr Method<Handle(const Geometry&, const Handle*, uint16_t, bool, Flags<uint8_t>)> create_shape{
    29};
inline constexpr Method<Handle(Handle, Handle, Connector&, const Shaders&, uint32_t)> create_constraint{34};
}  // namespace physics

namespace scene {
inline constexpr Method<void()> release{17};
inline constexpr Method<Handle()> physics{22};
inline constexpr Method<Handle()> dispatcher{55};
inline constexpr Method<void(const Vector&)> set_gravity{86};
inline constexpr Method<void(float)> set_bounce_threshold{88};
inline constexpr Method<void(Listener*)> set_listener{58};
inline constexpr Method<void(Modifier*)> set_modifier{60};
inline constexpr Method<bool(Handle)> filter_again{71};
inline constexpr Method<bool(float, void*, void*, uint32_t, bool)> simulate{75};
inline constexpr Method<bool(bool, uint32_t*)> finish{80};
}  // namespace scene

namespace material {
inline constexpr Method<void(Combine)> combine_friction{20};
inline constexpr Method<void(Combine)> combine_restitution{22};
}  // namespace material

namespace shape {
inline constexpr Method<const Geometry&()> geometry{10};
inline constexpr Method<void(const Transform&)> set_pose{12};
inline constexpr Method<void(const FilterWords&)> set_filter{14};
inline constexpr Method<void(const Handle*, uint16_t)> set_materials{18};
inline constexpr Method<void(float)> set_contact_distance{26};
inline constexpr Method<void(float)> set_rest_distance{28};
}  // namespace shape

namespace actor {
inline constexpr Method<Bounds(float)> bounds{10};
inline constexpr Method<Transform()> pose{20};
inline constexpr Method<bool(Handle)> attach{22};
inline constexpr Method<void(Handle, bool)> detach{23};
inline constexpr Method<uint32_t(Handle*, uint32_t, uint32_t)> shapes{25};
// Of a dynamic or kinematic actor, or a link.
inline constexpr Method<ReturnedVector()> velocity{40};
inline constexpr Method<ReturnedVector()> spin{41};
inline constexpr Method<void(const Vector&, int32_t, bool)> add_force{46};
inline constexpr Method<void(const Vector&, int32_t, bool)> add_torque{47};
inline constexpr Method<void(int32_t, bool)> set_flag{51};
// Not of a link.
inline constexpr Method<void(const Vector&, bool)> set_velocity{73};
inline constexpr Method<void(const Vector&, bool)> set_spin{74};
inline constexpr Method<void(const Transform&)> set_target{63};
inline constexpr Method<bool()> is_sleeping{65};
}  // namespace actor

namespace link {
inline constexpr Method<Handle()> articulation{63};
inline constexpr Method<bool()> articulation_is_sleeping{9};
inline constexpr Method<Handle()> joint{64};
inline constexpr Method<void(int32_t, const Drive&)> set_joint_drive{18};
inline constexpr Method<void(int32_t, float, bool)> set_joint_speed{22};
}  // namespace link

namespace joint {
inline constexpr Method<Handle()> constraint{26};
inline constexpr Method<void(int32_t, int32_t)> set_motion{30};
}  // namespace joint

namespace constraint {
inline constexpr Method<void(int32_t, bool)> set_flag{12};
inline constexpr Method<void(Vector&, Vector&)> force{13};
}  // namespace constraint

}  // namespace px
