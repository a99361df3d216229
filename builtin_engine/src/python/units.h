// The user's unit of length and class of vectors, for the calls that games make by the thousand.
#pragma once

#include <bit>

#include "python/guarded.h"

namespace physplug::python {

inline void require_tuples(nb::type_object kind) {
    if (!PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(kind.ptr()), &PyTuple_Type))
        throw nb::type_error("vectors and quaternions must be tuples");
}

// `kind` derives from tuple.
nb::object tuple_of(nb::handle kind, const auto& parts) {
    nb::object tuple =
        nb::steal(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(kind.ptr()), parts.size()));
    if (!tuple) throw nb::python_error();
    for (std::size_t i = 0; i < parts.size(); ++i)
        PyTuple_SET_ITEM(tuple.ptr(), i, nb::float_(parts[i]).release().ptr());
    return tuple;
}

template <class World>
struct Units {
    using Vec = typename World::Vec;
    using Point = typename World::Point;
    using Parts = std::array<double, World::dimensions>;
    static constexpr double largest = 1e18;

    Guarded<World>& guarded;
    double per_meter;
    nb::object vector_class;

    Units(Guarded<World>& world, double units_per_meter, nb::type_object vectors)
        : guarded(world), per_meter(units_per_meter), vector_class(vectors) {
        require_tuples(vectors);
    }

    Point in(Point point) const {
        if (!(dot(point, point) <= largest * largest)) throw nb::type_error("a vector is not finite");
        return (1 / per_meter) * point;
    }

    // None, if it has blown up.
    nb::object vector(Point point) const {
        const auto parts = std::bit_cast<Parts>(point);
        if (!std::ranges::all_of(parts, [](double part) { return std::abs(part) < largest; }))
            return nb::none();
        return tuple_of(vector_class, parts);
    }
    nb::object out(Point point) const { return vector(per_meter * point); }
    // Where cores coincide there is none, and any one is as good.
    nb::object normal(Vec v) const {
        if (v == Vec{}) v.y = 1;
        return vector(v.template as<double>());
    }
};

}  // namespace physplug::python
