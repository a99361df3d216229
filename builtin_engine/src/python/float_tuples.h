// Structs of floats or doubles, such as vectors, are tuples in Python.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>

#include <bit>

namespace physplug::python {

// A base for nanobind's `type_caster`.
template <class Struct, class Number = float>
struct FloatTuple {
    static constexpr std::size_t size = sizeof(Struct) / sizeof(Number);
    template <class T>
    using Cast = nanobind::detail::movable_cast_t<T>;
    using Value = Struct;
    static constexpr auto Name = nanobind::detail::const_name("tuple[float, ...]");

    Struct value;

    template <class T>
    static constexpr bool can_cast() {
        return true;
    }
    explicit operator Struct*() { return &value; }
    explicit operator Struct&() { return value; }
    explicit operator Struct&&() { return std::move(value); }

    template <class Flags>
    bool from_python(nanobind::handle source, Flags flags, nanobind::detail::cleanup_list* cleanup) noexcept {
        nanobind::detail::make_caster<std::array<double, size>> numbers;
        if (!numbers.from_python(source, flags, cleanup)) return false;
        std::array<Number, size> parts;
        for (std::size_t i = 0; i < size; ++i) parts[i] = Number(numbers.value[i]);
        value = std::bit_cast<Struct>(parts);
        return true;
    }

    static nanobind::handle from_cpp(Struct given, nanobind::rv_policy,
                                     nanobind::detail::cleanup_list*) noexcept {
        const auto parts = std::bit_cast<std::array<Number, size>>(given);
        nanobind::object tuple = nanobind::steal(PyTuple_New(size));
        for (std::size_t i = 0; tuple && i < size; ++i) {
            PyObject* number = PyFloat_FromDouble(parts[i]);
            if (!number) return {};
            PyTuple_SET_ITEM(tuple.ptr(), i, number);
        }
        return tuple.release();
    }
};

}  // namespace physplug::python
