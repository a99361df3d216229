// Between our double precision and PhysX's single.
#pragma once

#include "algebra.hpp"
#include "physx.hpp"

namespace shim {

// PhysX takes up to the fourth power of a length or a speed, and does not check for overflow.
constexpr double largest = 1e9;
// A force or a damping beyond this is as good as infinite.
constexpr double strongest = 1e25;

inline float single(double x, double bound = strongest) {
    return static_cast<float>(std::clamp(x, -bound, bound));
}
inline px::Vector single(Vec3 a) { return {single(a.x), single(a.y), single(a.z)}; }
inline px::Transform single(const Pose& pose) {
    return {single(pose.rotation.v), single(pose.rotation.w), single(pose.position)};
}

inline Vec3 wide(const px::Vector& a) { return {a.x, a.y, a.z}; }
inline Pose wide(const px::Transform& pose) { return {wide(pose.position), {wide(pose.axis), pose.w}}; }

}  // namespace shim
