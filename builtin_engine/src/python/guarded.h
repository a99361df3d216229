// A world as Python holds it. A step releases the GIL, so other threads must be kept out meanwhile.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <stdexcept>
#include <utility>

#include "queries/touch_tracker.h"

namespace physplug::python {

namespace nb = nanobind;

struct WorldInUse : std::runtime_error {
    WorldInUse()
        : std::runtime_error("The world is in the middle of a step. Use it from one thread at a time.") {}
};

// The phase is read and written only under the GIL.
enum class Phase { idle, stepping, in_hook };

class PhaseScope {
public:
    PhaseScope(Phase& phase, Phase during) : phase_(phase), before_(std::exchange(phase, during)) {}
    PhaseScope(const PhaseScope&) = delete;
    ~PhaseScope() { phase_ = before_; }

private:
    Phase& phase_;
    Phase before_;
};

template <class World>
class Guarded {
public:
    Phase phase = Phase::idle;
    TouchTracker<typename World::Touch> tracker;

    World& to_change() { return phase == Phase::idle ? world_ : throw WorldInUse(); }
    World& to_read() { return phase != Phase::stepping ? world_ : throw WorldInUse(); }

private:
    World world_;
};

// Wraps a method of World for `nb::class_<Guarded<World>>`: a const one reads, any other changes.
template <class World, class Owner, class Result, class... Args>
auto guarded(Result (Owner::*method)(Args...)) {
    return [method](Guarded<World>& self, Args... args) -> Result {
        return (self.to_change().*method)(args...);
    };
}

template <class World, class Owner, class Result, class... Args>
auto guarded(Result (Owner::*method)(Args...) const) {
    return
        [method](Guarded<World>& self, Args... args) -> Result { return (self.to_read().*method)(args...); };
}

// Arrays are converted to this type and layout on the way in.
template <class Number, nb::ssize_t... Shape>
using Input = nb::ndarray<const Number, nb::shape<Shape...>, nb::c_contig, nb::device::cpu>;
// Bind these with `noconvert`, or the results would go to a copy.
template <class Number, nb::ssize_t... Shape>
using Output = nb::ndarray<Number, nb::shape<Shape...>, nb::c_contig, nb::device::cpu>;

template <class... Arrays>
void require_rows(std::size_t rows, const Arrays&... arrays) {
    if (((arrays.shape(0) != rows) || ...)) throw std::invalid_argument("the arrays differ in length");
}

}  // namespace physplug::python
