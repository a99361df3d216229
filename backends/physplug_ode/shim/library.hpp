// ODE's C interface, bound at run time. Signatures say `double` for dReal, whichever the library has.
#pragma once

#include <cstdarg>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <type_traits>

#include "algebra.hpp"

namespace shim::ode {

using Handle = void*;

inline bool single_precision = false;
// Set when dWorldStep leaves some forces unsolved, which its result does not tell.
inline bool exact_stepper_gave_up = false;

// Thrown in place of the abort that follows a failed check in ODE.
struct Failure : std::runtime_error {
    using std::runtime_error::runtime_error;
};

template <class T>
using Narrowed = std::conditional_t<std::is_same_v<T, double>, float, T>;

template <class Signature>
struct Function;

template <class Result, class... Arguments>
struct Function<Result(Arguments...)> {
    void* address = nullptr;

    Result operator()(Arguments... arguments) const {
        if (single_precision) {
            return reinterpret_cast<Result (*)(Narrowed<Arguments>...)>(address)(
                static_cast<Narrowed<Arguments>>(arguments)...);
        }
        return reinterpret_cast<Result (*)(Arguments...)>(address)(arguments...);
    }
};

// Calls `use` with a value of the library's dReal, for code that needs the type.
template <class Use>
auto with_real(Use use) {
    return single_precision ? use(float{}) : use(double{});
}

inline double real_at(const void* array, size_t i) {
    return with_real([&](auto real) {
        std::memcpy(&real, static_cast<const char*>(array) + i * sizeof real, sizeof real);
        return static_cast<double>(real);
    });
}

inline void set_real(void* array, size_t i, double value) {
    with_real([&](auto real) {
        real = static_cast<decltype(real)>(value);
        std::memcpy(static_cast<char*>(array) + i * sizeof real, &real, sizeof real);
    });
}

inline Vec3 vector_at(const void* array, size_t i = 0) {
    return {real_at(array, i), real_at(array, i + 1), real_at(array, i + 2)};
}

// Room for an array of dReal, or a struct of nothing else.
template <size_t count>
struct Reals {
    alignas(double) char bytes[count * sizeof(double)] = {};

    Reals() = default;
    Reals(std::initializer_list<double> values) {
        for (size_t i = 0; double value : values) set_real(bytes, i++, value);
    }
};

// dJointFeedback: force and torque on the first body, then on the second.
using Feedback = Reals<16>;

template <class Real>
struct ContactGeom {
    Real position[4], normal[4], depth;
    Handle geoms[2];
    int sides[2];
};

template <class Real>
struct Contact {
    struct {
        int mode;
        Real mu, mu2, rho, rho2, rho_normal, bounce, bounce_velocity, soft_erp, soft_cfm;
        Real motion1, motion2, motion_normal, slip1, slip2;
    } surface;
    ContactGeom<Real> geom;
    Real friction_direction[4];
};

// dWorldStepReserveInfo.
struct Reservation {
    unsigned size = sizeof(Reservation);
    float factor = 1.2F;
    unsigned least_bytes = 0;
};

enum ContactMode : int {
    own_mu2 = 0x1,
    own_friction_direction = 0x2,
    soft_cfm = 0x10,
    motion1 = 0x20,
    motion2 = 0x40,
    motion_normal = 0x80,
    slip1 = 0x100,
    slip2 = 0x200,
    coulomb = 0x3000,
};

enum Parameter { low_stop = 0, velocity = 2, max_force = 5, cfm = 8, stop_erp = 9, stop_cfm = 10, erp = 13 };

constexpr int sweep_along_xyz = 0 | 1 << 2 | 2 << 4;

using NearCallback = void (*)(void*, Handle, Handle);
using MessageHandler = void (*)(int, const char*, va_list);
using VectorSetter = void(Handle, double, double, double);
using ParameterSetter = void(Handle, int, double);
using JointMaker = Handle(Handle, Handle);

// clang-format off
#define ODE_FUNCTIONS(F) \
    F(dInitODE2, int(unsigned)) \
    F(dAllocateODEDataForThread, int(unsigned)) \
    F(dCheckConfiguration, int(const char*)) \
    F(dSetErrorHandler, void(MessageHandler)) \
    F(dSetDebugHandler, void(MessageHandler)) \
    F(dSetMessageHandler, void(MessageHandler)) \
    F(dRandSetSeed, void(unsigned long)) \
    F(dThreadingAllocateSelfThreadedImplementation, Handle()) \
    F(dThreadingImplementationGetFunctions, Handle(Handle)) \
    F(dThreadingFreeImplementation, void(Handle)) \
    F(dWorldCreate, Handle()) \
    F(dWorldDestroy, void(Handle)) \
    F(dWorldSetStepThreadingImplementation, void(Handle, Handle, Handle)) \
    F(dWorldSetStepMemoryReservationPolicy, int(Handle, const Reservation*)) \
    F(dWorldSetERP, void(Handle, double)) \
    F(dWorldSetCFM, void(Handle, double)) \
    F(dWorldSetQuickStepNumIterations, void(Handle, int)) \
    F(dWorldStep, int(Handle, double)) \
    F(dWorldQuickStep, int(Handle, double)) \
    F(dBodyCreate, Handle(Handle)) \
    F(dBodyDestroy, void(Handle)) \
    F(dBodyEnable, void(Handle)) \
    F(dBodyDisable, void(Handle)) \
    F(dBodySetMass, void(Handle, const void*)) \
    F(dBodySetKinematic, void(Handle)) \
    F(dBodySetFiniteRotationMode, void(Handle, int)) \
    F(dBodySetGyroscopicMode, void(Handle, int)) \
    F(dBodySetPosition, VectorSetter) \
    F(dBodySetQuaternion, void(Handle, const void*)) \
    F(dBodySetLinearVel, VectorSetter) \
    F(dBodySetAngularVel, VectorSetter) \
    F(dBodyAddForce, VectorSetter) \
    F(dBodyAddTorque, VectorSetter) \
    F(dBodySetForce, VectorSetter) \
    F(dBodySetTorque, VectorSetter) \
    F(dBodyGetPosition, const void*(Handle)) \
    F(dBodyGetQuaternion, const void*(Handle)) \
    F(dBodyGetLinearVel, const void*(Handle)) \
    F(dBodyGetAngularVel, const void*(Handle)) \
    F(dBodyGetForce, const void*(Handle)) \
    F(dBodyGetTorque, const void*(Handle)) \
    F(dJointGroupCreate, Handle(int)) \
    F(dJointGroupEmpty, void(Handle)) \
    F(dJointGroupDestroy, void(Handle)) \
    F(dJointDestroy, void(Handle)) \
    F(dJointAttach, void(Handle, Handle, Handle)) \
    F(dJointEnable, void(Handle)) \
    F(dJointDisable, void(Handle)) \
    F(dJointSetFeedback, void(Handle, void*)) \
    F(dJointCreateContact, Handle(Handle, Handle, const void*)) \
    F(dJointCreateAMotor, JointMaker) \
    F(dJointSetAMotorNumAxes, void(Handle, int)) \
    F(dJointSetAMotorAxis, void(Handle, int, int, double, double, double)) \
    F(dJointSetAMotorAngle, ParameterSetter) \
    F(dJointSetAMotorParam, ParameterSetter) \
    F(dJointCreateBall, JointMaker) \
    F(dJointSetBallAnchor, VectorSetter) \
    F(dJointSetBallParam, ParameterSetter) \
    F(dJointCreateSlider, JointMaker) \
    F(dJointSetSliderAxis, VectorSetter) \
    F(dJointCreateFixed, JointMaker) \
    F(dJointSetFixed, void(Handle)) \
    F(dJointSetFixedParam, ParameterSetter) \
    F(dJointCreateDBall, JointMaker) \
    F(dJointSetDBallAnchor1, VectorSetter) \
    F(dJointSetDBallAnchor2, VectorSetter) \
    F(dJointSetDBallDistance, void(Handle, double)) \
    F(dJointSetDBallParam, ParameterSetter) \
    F(dJointCreateHinge, JointMaker) \
    F(dJointSetHingeAnchor, VectorSetter) \
    F(dJointSetHingeAxis, VectorSetter) \
    F(dJointCreateUniversal, JointMaker) \
    F(dJointSetUniversalAnchor, VectorSetter) \
    F(dJointSetUniversalAxis1, VectorSetter) \
    F(dJointSetUniversalAxis2, VectorSetter) \
    F(dCollide, int(Handle, Handle, int, void*, int)) \
    F(dCreateSphere, Handle(Handle, double)) \
    F(dGeomSphereSetRadius, void(Handle, double)) \
    F(dCreateCapsule, Handle(Handle, double, double)) \
    F(dGeomCapsuleSetParams, void(Handle, double, double)) \
    F(dCreatePlane, Handle(Handle, double, double, double, double)) \
    F(dGeomPlaneSetParams, void(Handle, double, double, double, double)) \
    F(dGeomSetQuaternion, void(Handle, const void*)) \
    F(dSweepAndPruneSpaceCreate, Handle(Handle, int)) \
    F(dSpaceDestroy, void(Handle)) \
    F(dSpaceCollide, void(Handle, void*, NearCallback)) \
    F(dCreateBox, Handle(Handle, double, double, double)) \
    F(dGeomBoxSetLengths, VectorSetter) \
    F(dGeomDestroy, void(Handle)) \
    F(dGeomSetData, void(Handle, void*)) \
    F(dGeomGetData, void*(Handle)) \
    F(dGeomSetPosition, VectorSetter)
// clang-format on

#define DECLARE(name, ...) inline Function<__VA_ARGS__> name;
ODE_FUNCTIONS(DECLARE)
#undef DECLARE

inline void set(const Function<VectorSetter>& setter, Handle handle, Vec3 a) {
    setter(handle, a.x, a.y, a.z);
}

inline Reals<4> reals_of(Quaternion q) { return {q.w, q.v.x, q.v.y, q.v.z}; }

inline void place_body(Handle body, const Pose& pose) {
    set(dBodySetPosition, body, pose.position);
    dBodySetQuaternion(body, reals_of(pose.rotation).bytes);
}

// Binds every function, then starts ODE. Once that has worked, it does nothing.
void load(const std::function<void*(const char*)>& find_symbol);

bool is_loaded();

// ODE wants each thread announced before it steps or collides.
void enter_thread();

}  // namespace shim::ode
