// How a body is placed and turned.
#include "spatial/world.h"

namespace physplug::spatial {
namespace {

// A ratio of moments, and a multiple of the energy of the spin about the long axis.
constexpr float least_slenderness = 4, most_false_energy = 2;

void set_rotation(Body& body, Quat rotation) {
    const float norm = rotation.norm();
    body.rotation = std::abs(norm - 1) < 1e-6f ? rotation : rotation.scaled(1 / std::sqrt(norm));
    const auto inertia = Symmetric<float>::along(body.rotation * body.principal_axes, body.inverse_moments);
    body.inertia_diagonal = inertia.diagonal;
    body.inertia_off = inertia.off;
}

// Jacobi's method: turns about each axis in turn, by the angle that clears the product of the other two.
Quaternion<double> diagonalise(Inertia& m) {
    Quaternion<double> axes{{0, 0, 0}, 1};
    for (int round = 0; round < 30; ++round) {
        const int k = round % 3, i = (k + 1) % 3, j = (k + 2) % 3;
        if (!(std::abs(m[i][j]) > 1e-12 * (m[i][i] + m[j][j]))) continue;
        const double cot = (m[i][i] - m[j][j]) / (2 * m[i][j]);
        const double tan = std::copysign(1.0, cot) / (std::abs(cot) + std::sqrt(cot * cot + 1));
        const double cos = 1 / std::sqrt(tan * tan + 1), sin = tan * cos, ik = m[i][k], jk = m[j][k];
        m[i][i] += tan * m[i][j];
        m[j][j] -= tan * m[i][j];
        m[i][j] = m[j][i] = 0;
        m[i][k] = m[k][i] = cos * ik + sin * jk;
        m[j][k] = m[k][j] = cos * jk - sin * ik;
        const double half_cos = std::sqrt((1 + cos) / 2), half_sin = sin / (2 * half_cos);
        axes =
            axes * Quaternion<double>{
                       half_sin * Vector<double>{double(k == 0), double(k == 1), double(k == 2)}, half_cos};
    }
    return axes;
}

// About which it turns most easily, in the world.
Vec long_axis(const Body& body) {
    const Vec j = body.inverse_moments;
    const Axes<float> axes = body.rotation * body.principal_axes;
    return j.x > std::max(j.y, j.z) ? axes.x : j.y > j.z ? axes.y : axes.z;
}

}  // namespace

void World::place(Body& body, Point position, Quat rotation) {
    set_rotation(body, rotation);
    split(position + body.rotation(body.local_centre).as<double>(), body.centre, body.centre_low);
}

void World::take_rotation(Body& body, const Body& from) { set_rotation(body, from.rotation); }

void World::set_inertia(Body& body, const Inertia& inertia) {
    Inertia moments = inertia;
    const Quaternion<double> axes = diagonalise(moments);
    const double nothing = 1e-12 * (moments[0][0] + moments[1][1] + moments[2][2]);
    const auto inverse = [&](int i) {
        return moments[i][i] > nothing ? reciprocal(float(moments[i][i])) : 0;
    };
    body.principal_axes = {axes.v.as<float>(), float(axes.w)};
    body.inverse_moments = {inverse(0), inverse(1), inverse(2)};
    set_rotation(body, body.rotation);
}

// The soft solver keeps a body's inertia as it was when the step began. As a stick tumbles on, the spin about
// its length then seems to be about a heavy axis, and a blow draws on energy that it does not have.
bool World::is_flailing(const Body& body, float dt) {
    const auto [least, most] = std::ranges::minmax(coordinates(body.inverse_moments));
    if (!(least > 0 && most > least_slenderness * least)) return false;
    const Vec turn = dt * cross(body.spin, long_axis(body));
    return most * dot(turn, turn) > most_false_energy * least;
}

// For one step it is as hard to turn about every axis, with the same energy.
void World::steady(Body& body) {
    const auto [least, most] = std::ranges::minmax(coordinates(body.inverse_moments));
    const Vec axis = long_axis(body);
    body.spin -= ((1 - std::sqrt(least / most)) * dot(body.spin, axis)) * axis;
    body.inertia_diagonal = {least, least, least};
    body.inertia_off = {};
}

Vec World::spin_carried(const Body& body, Vec turn, Vec spin) {
    return body.rotation(rotation_before(body, turn).undo(spin));
}

float World::spin_product(const Body& body, Vec a, Vec b) {
    const Quat axes = body.rotation * body.principal_axes;
    const Vec j = body.inverse_moments, w = axes.undo(b);
    return dot(axes.undo(a), {w.x * reciprocal(j.x), w.y * reciprocal(j.y), w.z * reciprocal(j.z)});
}

// For a body that was turned in no time. Its spin turns with it, if that would else be about a heavier axis.
void World::keep_spin_energy(Body& body, Quat before) {
    const Vec j = body.inverse_moments;
    if (!(j.x > 0 && j.y > 0 && j.z > 0)) return;
    const Vec carried = body.rotation(before.undo(body.spin));
    if (spin_product(body, body.spin, body.spin) > tolerated_gain * spin_product(body, carried, carried))
        body.spin = carried;
}

// The longest way that a turn takes a point of a piece's core. A rod that spins about its length has little.
float World::swing(const Convex& convex, const Body& body, Vec turn) {
    if (convex.type < ShapeType::hull) return length(turn) * convex.farthest_from(body.local_centre);
    const Vec centre = convex.local.undo(body.local_centre),
              about = convex.local.rotation.undo(body.rotation.undo(turn));
    const Vec ends[] = {{0, convex.half_length, 0}, {0, -convex.half_length, 0}};
    float most = 0;
    for (Vec point : convex.hull ? std::span<const Vec>(convex.hull->vertices) : ends) {
        const Vec way = cross(about, point - centre);
        most = std::max(most, dot(way, way));
    }
    // A cylinder that spins about its axis stays in its place.
    return std::sqrt(most) + convex.rim * length({about.x, 0, about.z});
}

Quat World::rotation_before(const Body& body, Vec turn) {
    const float angle = length(turn);
    const auto [cos, sin] = half_angle(std::clamp(angle - whole_turns(angle), -two_pi / 2, two_pi / 2));
    return Quat{-sin * unit(turn), cos} * body.rotation;
}

void World::turn_back(Body& body, Vec turn) { set_rotation(body, rotation_before(body, turn)); }

}  // namespace physplug::spatial
