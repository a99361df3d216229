#include <cstring>

#include "world/world.hpp"

namespace shim {
namespace {

// Tells our shapes from those that a user adds to the native scene.
constexpr uint32_t ours = 0x70687973;

px::Combine combine_mode(Mixing rule) {
    constexpr px::Combine modes[] = {px::Combine::product, px::Combine::average, px::Combine::minimum,
                                     px::Combine::maximum, px::Combine::product};
    return modes[static_cast<size_t>(rule)];
}

// Roots multiply to the geometric mean.
float combined_as(Mixing rule, double value) {
    return single(rule == Mixing::geometric_mean ? std::sqrt(value) : value, 1e6);
}

const Shape& shape_of(const px::FilterWords& words) {
    const Shape* shape;
    std::memcpy(&shape, words.words, sizeof shape);
    return *shape;
}

}  // namespace

px::FilterWords filter_words(const Shape& shape) {
    px::FilterWords words;
    const Shape* pointer = &shape;
    std::memcpy(words.words, &pointer, sizeof pointer);
    words.words[2] = ours;
    return words;
}

px::Flags<uint16_t> filter(uint32_t, px::FilterWords first, uint32_t, px::FilterWords second,
                           px::Flags<uint16_t>& treatment, const void*, uint32_t) {
    using namespace px::pair;
    treatment.bits = detect | solve;
    if (first.words[2] != ours && second.words[2] != ours) {
        // SAPIEN's own collision groups.
        return (first.words[0] & second.words[1]) || (second.words[0] & first.words[1]) ? 0 : killed;
    }
    if (first.words[2] != ours || second.words[2] != ours) return {};
    const Shape &a = shape_of(first), &b = shape_of(second);
    if ((a.sensor && b.sensor) || (a.bare && b.bare) || !filters_match(a, b) ||
        a.body->excluded.contains(b.body))
        return killed;
    treatment.bits = detect | report_found | report_lasting | report_lost | report_points;
    if (!a.sensor && !b.sensor) treatment.bits |= solve | modify;
    return {};
}

// One for all the shapes that are alike, as PhysX has room for only 65,535.
std::shared_ptr<void> Scene::material_for(const ShapeSettings& settings) {
    std::pair key{settings.friction, settings.restitution};
    if (auto known = materials_.find(key); known != materials_.end()) return known->second.lock();
    float friction = combined_as(settings_.friction_mixing, settings.friction);
    px::Handle made = px::physics::create_material(
        solver.physics, friction, friction, combined_as(settings_.restitution_mixing, settings.restitution));
    if (!made) throw std::invalid_argument("physx takes at most 65,535 distinct materials.");
    px::material::combine_friction(made, combine_mode(settings_.friction_mixing));
    px::material::combine_restitution(made, combine_mode(settings_.restitution_mixing));
    std::shared_ptr<void> material(made, [this, key](px::Handle unused) {
        materials_.erase(key);
        px::release(unused);
    });
    materials_[key] = material;
    return material;
}

// An id that is in use gets the new parts in place of its old.
void Scene::add_shape(int id, Body& body, const ShapeSettings& settings, const std::vector<Part>& parts,
                      bool bare) {
    std::shared_ptr<void> material = material_for(settings);
    std::pair<bool, bool> flags;
    if (shapes.has(id)) {
        flags = {shapes[id].watched, shapes[id].hooked};
        remove_shape(id);
    }
    Shape& shape = shapes.add(id);
    static_cast<ShapeSettings&>(shape) = settings;
    std::tie(shape.watched, shape.hooked) = flags;
    shape.id = id;
    shape.body = &body;
    shape.bare = bare;
    shape.material = material;
    body.shapes.insert(&shape);
    for (const Part& part : parts) {
        px::Geometry geometry = part.form ? part.form->geometry : px::Geometry{};
        geometry.kind = part.kind;
        geometry.size = single(part.size);
        px::Handle surface = material.get();
        px::Handle handle =
            px::physics::create_shape(solver.physics, geometry, &surface, 1, true, px::simulation_shape);
        if (!handle) throw std::bad_alloc();
        Collider& collider = *shape.colliders.emplace_back(std::make_shared<Collider>());
        static_cast<Part&>(collider) = part;
        collider.shape = &shape;
        collider.handle = handle;
        *reinterpret_cast<Collider**>(static_cast<std::byte*>(handle) + px::shape_user_data) = &collider;
        px::shape::set_pose(handle, single(part.pose));
        px::shape::set_filter(handle, filter_words(shape));
        px::shape::set_contact_distance(handle, single(part.skin + margin));
        px::shape::set_rest_distance(handle, single(part.skin));
    }
    if (body.actor) attach(shape);
}

void Scene::update_shape(Shape& shape, const ShapeSettings& settings) {
    std::shared_ptr<void> material = material_for(settings);
    px::Handle surface = material.get();
    for (const auto& collider : shape.colliders) px::shape::set_materials(collider->handle, &surface, 1);
    shape.material = material;
    auto sort = [](const ShapeSettings& s) { return std::tuple{s.category, s.mask, s.group, s.sensor}; };
    if (sort(shape) != sort(settings)) refilter(*shape.body);
    static_cast<ShapeSettings&>(shape) = settings;
}

void Scene::remove_shape(int id) {
    Shape& shape = shapes[id];
    if (shape.body->actor) detach(shape);
    for (const auto& collider : shape.colliders) px::release(collider->handle);
    shape.body->shapes.erase(&shape);
    shapes.remove(id);
}

void Scene::attach(Shape& shape) {
    for (const auto& collider : shape.colliders) {
        collider->serial = ++serials_;
        px::actor::attach(shape.body->actor, collider->handle);
    }
}

void Scene::detach(Shape& shape) {
    for (const auto& collider : shape.colliders) {
        collider->serial = 0;
        px::actor::detach(shape.body->actor, collider->handle, false);
    }
}

void Scene::set_margin(Body& body, double distance) {
    for (const Shape* shape : body.shapes) {
        for (const auto& collider : shape->colliders)
            px::shape::set_contact_distance(collider->handle,
                                            single(collider->skin + std::max(distance, margin)));
    }
}

}  // namespace shim
