// Python's vectors and rotations. In 2D a vector is two numbers, and all that is angular is one.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>

#include "algebra.hpp"

namespace nanobind::detail {

template <class T>
bool converts(handle source, T& value) noexcept {
    return try_cast(source, value);
}

template <>
struct type_caster<shim::Vec3> {
    NB_TYPE_CASTER(shim::Vec3, const_name("Vector"))

    bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
        if (std::array<double, 2> a{}; converts(source, a)) {
            value = {a[0], a[1], 0};
        } else if (std::array<double, 3> b{}; converts(source, b)) {
            value = {b[0], b[1], b[2]};
        } else {
            value = {};
            return converts(source, value.z);
        }
        return true;
    }
};

template <>
struct type_caster<shim::Quaternion> {
    NB_TYPE_CASTER(shim::Quaternion, const_name("Rotation"))

    bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
        if (std::array<double, 4> q{}; converts(source, q)) {
            value = {{q[0], q[1], q[2]}, q[3]};
            return true;
        }
        double angle = 0;
        if (!converts(source, angle)) return false;
        value = shim::rotation_by({0, 0, shim::wrapped(angle)});
        return true;
    }
};

}  // namespace nanobind::detail

namespace shim {

namespace nb = nanobind;

inline nb::object vector_out(Vec3 a, bool planar) {
    return planar ? nb::make_tuple(a.x, a.y) : nb::make_tuple(a.x, a.y, a.z);
}

inline nb::object angular_out(Vec3 a, bool planar) { return planar ? nb::float_(a.z) : vector_out(a, false); }

inline nb::object rotation_out(Quaternion q, bool planar) {
    if (planar) return nb::float_(twist(q, {0, 0, 1}));
    return nb::make_tuple(q.v.x, q.v.y, q.v.z, q.w);
}

}  // namespace shim
