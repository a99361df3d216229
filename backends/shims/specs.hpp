// Reads the Python records that both drivers pass in.
#pragma once

#include <cstring>

#include "casters.hpp"
#include "linkage.hpp"
#include "surface.hpp"

namespace shim {

BodySettings body_settings(nb::handle spec);
Mixing mixing(nb::handle world, const char* name);
ShapeSettings shape_settings(nb::handle spec);
Frames frames_of(nb::handle layout);
std::vector<Rule> rules_of(nb::handle layout);
Surface surface_of(nb::handle answer);

template <class T>
T field(nb::handle record, const char* name) {
    return nb::cast<T>(record.attr(name));
}

// The enumerator at the place where a field's word stands among `words`.
template <class Enumeration>
Enumeration choice(nb::handle record, const char* name, std::initializer_list<const char*> words) {
    nb::str word = field<nb::str>(record, name);
    auto found = std::ranges::find_if(words, [&](const char* w) { return !std::strcmp(w, word.c_str()); });
    if (found == words.end()) throw std::invalid_argument(name);
    return static_cast<Enumeration>(found - words.begin());
}

}  // namespace shim
