// A heap of every kind of piece, beside a chain, ends in the same bits on every instruction set and thread
// count. Each hash is printed, so that scripts/compilers.py can compare builds.
#include <bit>
#include <cstdio>

#include "planar/world.h"
#include "solids.h"
#include "spatial/world.h"

namespace physplug {
namespace {

using testing::check;
using testing::Random;

constexpr int heap_size = 320, chain_length = 6, steps = 60;

// No sine is taken here, as libraries round it differently.
struct Flat {
    using World = planar::World;

    static World::Vec vector(float x, float y, float = 0) { return {x, y}; }
    static World::Vec cell(int i) { return {float(i % 20) - 10, float(i / 20) + 1}; }
    static World::Attitude unturned() { return 0; }
    static World::Attitude attitude(Random& random) { return random.uniform(-3, 3); }
    static World::Inertia inertia(float moment) { return moment; }
    static World::Joint hinge() { return {}; }
    static World::Outline box(float x, float y) {
        return {{{-x, -y}, {x, -y}, {x, y}, {-x, y}}, 0, false, false};
    }
    static std::vector<World::Outline> pieces(float s) {
        return {box(s, 0.7f * s),
                {{{0, 0}}, s, false, false},
                {{{0, -0.6f * s}, {0, 0.6f * s}}, 0.5f * s, false, false},
                {{{-s, 0}, {-0.5f * s, -s}, {0.7f * s, -0.8f * s}, {s, 0.3f * s}, {0, s}}, 0, false, false}};
    }
};

struct Solid {
    using World = spatial::World;

    static World::Vec vector(float x, float y, float z = 0) { return {x, y, z}; }
    static World::Vec cell(int i) { return {float(i % 6) - 3, float(i / 36) + 1, float(i / 6 % 6)}; }
    static World::Attitude unturned() { return spatial::no_turn; }
    static World::Attitude attitude(Random& random) {
        return {spatial::random_direction(random), random.uniform(-1, 1)};
    }
    static World::Inertia inertia(float moment) {
        return {{{moment, 0, 0}, {0, 1.3 * moment, 0}, {0, 0, 0.8 * moment}}};
    }
    static World::Joint hinge() { return {.kind = spatial::hinge, .axis = {1, 0, 0}}; }
    static World::Outline box(float x, float y) { return spatial::cuboid({x, y, x}); }
    static std::vector<World::Outline> pieces(float s) {
        Random random(1);
        return {box(0.8f * s, 0.6f * s), spatial::sphere(s), spatial::capsule(0.5f * s, 0.6f * s),
                spatial::random_hull(random, 2.4f * s), spatial::cylinder(0.8f * s, 0.6f * s)};
    }
};

template <class Kit>
std::uint64_t hash_after(int count, float scale, Resources resources) {
    using World = typename Kit::World;
    World world;
    world.configure({.gravity = Kit::vector(0, -10 * scale), .restitution_threshold = scale});
    world.resources = resources;
    Random random(1);
    int bodies = 0;
    const auto add = [&](BodyKind kind, typename World::Vec place, const typename World::Outline& outline,
                         bool is_thrown) {
        const int id = bodies++;
        // Not among the arguments, whose order differs between compilers.
        const auto attitude = is_thrown ? Kit::attitude(random) : Kit::unturned();
        world.add_body(id, {kind, 1, {}, Kit::inertia(0.06f * scale * scale), 0, 0, 1, false, true, true},
                       (scale * place).template as<double>(), attitude,
                       is_thrown ? scale * Kit::vector(random.uniform(-1, 1), -4) : Kit::vector(0, 0), {},
                       false);
        world.add_shape(id, id, {outline},
                        {.friction = 0.5f, .restitution = id % 5 == 0 ? 0.4f : 0, .category = 1, .mask = 1});
    };
    add(BodyKind::fixed, Kit::vector(0, -1), Kit::box(40 * scale, scale), false);
    const auto pieces = Kit::pieces(0.4f * scale);
    for (int i = 0; i < heap_size; ++i)
        add(BodyKind::dynamic, Kit::cell(i), pieces[i * 7 / 3 % pieces.size()], true);
    for (int i = 0; i < chain_length; ++i) {
        add(i == 0 ? BodyKind::fixed : BodyKind::dynamic, Kit::vector(float(25 + i), 3), pieces[0], false);
        typename World::Joint joint = Kit::hinge();
        joint.body_a = bodies - 2;
        joint.body_b = bodies - 1;
        joint.anchor_b = -(joint.anchor_a = Kit::vector(0.5f * scale, 0));
        if (i > 0) world.add_joint(i - 1, joint);
    }
    for (int i = 0; i < count; ++i) world.step(1 / 60.0f);

    std::uint64_t hash = 0;
    const auto mix = [&](auto value) {
        for (std::uint32_t word : std::bit_cast<std::array<std::uint32_t, sizeof value / 4>>(value))
            hash = (std::rotl(hash, 5) ^ word) * 0x9E3779B97F4A7C15u;
    };
    for (int id = 0; id < bodies; ++id) {
        const auto& body = world.body(id);
        check(length(body.velocity) < 30 * scale && body.centre.y > -1.01f * scale);
        mix(body.centre);
        mix(body.rotation);
        mix(body.velocity);
        mix(body.spin);
    }
    return hash;
}

template <class Kit>
void check_hashes(float scale) {
    const std::uint64_t usual = hash_after<Kit>(steps, scale, {.threads = 2});
    std::printf("state hash in %dD at %g m: %016llx\n", Kit::World::dimensions, scale,
                static_cast<unsigned long long>(usual));
    check(usual != hash_after<Kit>(0, scale, {}));
    for (int set = 0; set <= int(widest_instruction_set()); ++set)
        check(hash_after<Kit>(steps, scale, {1, InstructionSet(set)}) == usual);
}

TEST(in_the_plane) { check_hashes<Flat>(scale); }
TEST(in_space) { check_hashes<Solid>(scale); }

}  // namespace
}  // namespace physplug
