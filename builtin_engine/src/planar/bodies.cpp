// How a body is placed and turned.
#include "planar/world.h"

namespace physplug::planar {

void World::place(Body& body, Point position, double angle) {
    body.angle = float(std::remainder(angle, full_turn));
    body.rotation = rotation_by(body.angle);
    split(position + body.rotation(body.local_centre).as<double>(), body.centre, body.centre_low);
}

Rot World::rotation_before(const Body& body, float turn) {
    const float angle = body.angle - turn;
    return rotation_by(angle - whole_turns(angle));
}

void World::turn_back(Body& body, float turn) {
    const float angle = body.angle - turn;
    body.angle = std::clamp(angle - whole_turns(angle), -two_pi / 2, two_pi / 2);
    body.rotation = rotation_by(body.angle);
}

}  // namespace physplug::planar
