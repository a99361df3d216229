// The user's unit of length and class of vectors, for the calls that games make by the thousand.
#pragma once

#include <bit>

#include "python/guarded.h"

namespace physplug::python {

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
        : guarded(world), per_meter(units_per_meter), vector_class(std::move(vectors)) {
        if (!PyType_IsSubtype(type(), &PyTuple_Type)) throw nb::type_error("vectors must be tuples");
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
        nb::object tuple = nb::steal(PyType_GenericAlloc(type(), World::dimensions));
        if (!tuple) throw nb::python_error();
        for (std::size_t i = 0; i < parts.size(); ++i)
            PyTuple_SET_ITEM(tuple.ptr(), i, nb::float_(parts[i]).release().ptr());
        return tuple;
    }
    nb::object out(Point point) const { return vector(per_meter * point); }
    // Where cores coincide there is none, and any one is as good.
    nb::object normal(Vec v) const {
        if (v == Vec{}) v.y = 1;
        return vector(v.template as<double>());
    }

private:
    PyTypeObject* type() const { return reinterpret_cast<PyTypeObject*>(vector_class.ptr()); }
};

}  // namespace physplug::python
