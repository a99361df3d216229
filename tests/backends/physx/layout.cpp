// Prints each number of shim/physx.hpp beside the one that PhysX's own headers give: name, ours, theirs.
#include <PxPhysicsAPI.h>

#include <cstdio>
#include <cstring>
#include <type_traits>

#include "physx.hpp"

using namespace physx;

template <class Member>
long slot_of(Member member) {
    uintptr_t words[2];
    std::memcpy(words, &member, sizeof words);
    // The offset into the table, which x86 marks in its lowest bit.
    return words[0] / sizeof(void*);
}

#define SAME(ours, theirs) std::printf("%s\t%ld\t%ld\n", #ours, long(ours), long(theirs))
#define SLOT(ours, theirs) SAME(px::ours.slot, slot_of(theirs))
#define CALLED(ours, theirs) SAME(slot_of(&px::ours), slot_of(&theirs))
#define SIZE(ours, theirs) SAME(sizeof(px::ours), sizeof(theirs))
#define FIELD(ours, mine, theirs, its) SAME(offsetof(px::ours, mine), offsetof(theirs, its))
#define PASSED(ours, theirs) \
    SAME(std::is_trivially_copy_constructible_v<px::ours>, std::is_trivially_copy_constructible_v<theirs>)

void methods() {
    using CreateShape =
        PxShape* (PxPhysics::*)(const PxGeometry&, PxMaterial* const*, PxU16, bool, PxShapeFlags);
    SLOT(release, &PxBase::release);
    SLOT(physics::scale, &PxPhysics::getTolerancesScale);
    SLOT(physics::create_scene, &PxPhysics::createScene);
    SLOT(physics::create_material, &PxPhysics::createMaterial);
    SLOT(physics::create_shape, CreateShape(&PxPhysics::createShape));
    SLOT(physics::create_constraint, &PxPhysics::createConstraint);
    SLOT(scene::release, &PxScene::release);
    SLOT(scene::physics, &PxScene::getPhysics);
    SLOT(scene::dispatcher, &PxScene::getCpuDispatcher);
    SLOT(scene::set_gravity, &PxScene::setGravity);
    SLOT(scene::set_bounce_threshold, &PxScene::setBounceThresholdVelocity);
    SLOT(scene::set_listener, &PxScene::setSimulationEventCallback);
    SLOT(scene::set_modifier, &PxScene::setContactModifyCallback);
    SLOT(scene::filter_again, static_cast<bool (PxScene::*)(PxActor&)>(&PxScene::resetFiltering));
    SLOT(scene::simulate, &PxScene::simulate);
    SLOT(scene::finish, &PxScene::fetchResults);
    SLOT(material::combine_friction, &PxMaterial::setFrictionCombineMode);
    SLOT(material::combine_restitution, &PxMaterial::setRestitutionCombineMode);
    SLOT(shape::geometry, &PxShape::getGeometry);
    SLOT(shape::set_pose, &PxShape::setLocalPose);
    SLOT(shape::set_filter, &PxShape::setSimulationFilterData);
    SLOT(shape::set_materials, &PxShape::setMaterials);
    SLOT(shape::set_contact_distance, &PxShape::setContactOffset);
    SLOT(shape::set_rest_distance, &PxShape::setRestOffset);
    SLOT(actor::bounds, &PxActor::getWorldBounds);
    SLOT(actor::pose, &PxRigidActor::getGlobalPose);
    SLOT(actor::attach, &PxRigidActor::attachShape);
    SLOT(actor::detach, &PxRigidActor::detachShape);
    SLOT(actor::shapes, &PxRigidActor::getShapes);
    SLOT(actor::velocity, &PxRigidBody::getLinearVelocity);
    SLOT(actor::spin, &PxRigidBody::getAngularVelocity);
    SLOT(actor::add_force, &PxRigidBody::addForce);
    SLOT(actor::add_torque, &PxRigidBody::addTorque);
    SLOT(actor::set_flag, &PxRigidBody::setRigidBodyFlag);
    SLOT(actor::set_velocity, &PxRigidDynamic::setLinearVelocity);
    SLOT(actor::set_spin, &PxRigidDynamic::setAngularVelocity);
    SLOT(actor::set_target, &PxRigidDynamic::setKinematicTarget);
    SLOT(actor::is_sleeping, &PxRigidDynamic::isSleeping);
    SLOT(link::articulation, &PxArticulationLink::getArticulation);
    SLOT(link::articulation_is_sleeping, &PxArticulationReducedCoordinate::isSleeping);
    SLOT(link::joint, &PxArticulationLink::getInboundJoint);
    SLOT(link::set_joint_drive, &PxArticulationJointReducedCoordinate::setDriveParams);
    SLOT(link::set_joint_speed, &PxArticulationJointReducedCoordinate::setDriveVelocity);
    SLOT(joint::constraint, &PxJoint::getConstraint);
    SLOT(joint::set_motion, &PxD6Joint::setMotion);
    SLOT(constraint::set_flag, &PxConstraint::setFlag);
    SLOT(constraint::force, &PxConstraint::getForce);

    CALLED(Listener::touched, PxSimulationEventCallback::onContact);
    CALLED(Listener::advanced, PxSimulationEventCallback::onAdvance);
    CALLED(Modifier::modify, PxContactModifyCallback::onContactModify);
    CALLED(Connector::block, PxConstraintConnector::prepareData);
    CALLED(Connector::released, PxConstraintConnector::onConstraintRelease);
    CALLED(Connector::owner, PxConstraintConnector::getExternalReference);
    CALLED(Connector::writer, PxConstraintConnector::getPrep);
    CALLED(Connector::constant_block, PxConstraintConnector::getConstantBlock);
    CALLED(Connector::connected, PxConstraintConnector::connectToConstraint);
}

void records() {
    PASSED(Flags<uint16_t>, PxFilterFlags);
    PASSED(Flags<uint8_t>, PxShapeFlags);
    PASSED(FilterWords, PxFilterData);
    PASSED(ReturnedVector, PxVec3);
    SIZE(Flags<uint16_t>, PxPairFlags);
    SIZE(Flags<uint8_t>, PxShapeFlags);
    SIZE(FilterWords, PxFilterData);
    SIZE(ReturnedVector, PxVec3);
    SIZE(Bounds, PxBounds3);
    SIZE(Transform, PxTransform);
    FIELD(Transform, position, PxTransform, p);
    SIZE(Geometry, PxConvexMeshGeometry);
    SAME(px::mesh_geometry_bytes, sizeof(PxTriangleMeshGeometry));
    FIELD(Geometry, size, PxSphereGeometry, radius);
    FIELD(Geometry, size.y, PxCapsuleGeometry, halfHeight);
    FIELD(Geometry, size, PxBoxGeometry, halfExtents);
    FIELD(Geometry, size, PxConvexMeshGeometry, scale.scale);
    FIELD(Geometry, size, PxTriangleMeshGeometry, scale.scale);
    SAME(px::shape_user_data, offsetof(PxShape, userData));
    SIZE(Patch, PxContactPatch);
    FIELD(Patch, normal, PxContactPatch, normal);
    FIELD(Patch, first_point, PxContactPatch, startContactIndex);
    FIELD(Patch, point_count, PxContactPatch, nbContacts);
    FIELD(Patch, flags, PxContactPatch, internalFlags);
    SIZE(Point, PxContact);
    SIZE(ModifiablePoint, PxModifiableContact);
    FIELD(ModifiablePoint, target_velocity, PxModifiableContact, targetVelocity);
    FIELD(ModifiablePoint, max_impulse, PxModifiableContact, maxImpulse);
    FIELD(ModifiablePoint, normal, PxModifiableContact, normal);
    FIELD(ModifiablePoint, restitution, PxModifiableContact, restitution);
    FIELD(ModifiablePoint, true_separation, PxModifiableContact, materialIndex0);
    FIELD(ModifiablePoint, static_friction, PxModifiableContact, staticFriction);
    FIELD(ModifiablePoint, dynamic_friction, PxModifiableContact, dynamicFriction);
    SIZE(ModifiablePair, PxContactModifyPair);
    FIELD(ModifiablePair, shapes, PxContactModifyPair, shape);
    FIELD(ModifiablePair, poses, PxContactModifyPair, transform);
    FIELD(ModifiablePair, count, PxContactModifyPair, contacts.mCount);
    FIELD(ModifiablePair, points, PxContactModifyPair, contacts.mContacts);
    SIZE(Report, PxContactPair);
    FIELD(Report, patches, PxContactPair, contactPatches);
    FIELD(Report, points, PxContactPair, contactPoints);
    FIELD(Report, impulses, PxContactPair, contactImpulses);
    FIELD(Report, point_count, PxContactPair, contactCount);
    FIELD(Report, patch_count, PxContactPair, patchCount);
    FIELD(Report, flags, PxContactPair, flags);
    FIELD(Report, events, PxContactPair, events);
    SIZE(Row, Px1DConstraint);
    FIELD(Row, error, Px1DConstraint, geometricError);
    FIELD(Row, speed, Px1DConstraint, velocityTarget);
    FIELD(Row, second_linear, Px1DConstraint, linear1);
    FIELD(Row, min_impulse, Px1DConstraint, minImpulse);
    FIELD(Row, max_impulse, Px1DConstraint, maxImpulse);
    FIELD(Row, damping, Px1DConstraint, mods.spring.damping);
    FIELD(Row, flags, Px1DConstraint, flags);
    FIELD(Row, hint, Px1DConstraint, solveHint);
    SIZE(Drive, PxArticulationDrive);
    FIELD(Drive, damping, PxArticulationDrive, damping);
    FIELD(Drive, max_force, PxArticulationDrive, maxForce);
    SIZE(Shaders, PxConstraintShaderTable);
    FIELD(Shaders, flags, PxConstraintShaderTable, flag);
}

void scene_settings() {
    SIZE(SceneSettings, PxSceneDesc);
    FIELD(SceneSettings, filter, PxSceneDesc, filterShader);
    FIELD(SceneSettings, friction_distance, PxSceneDesc, frictionOffsetThreshold);
    FIELD(SceneSettings, friction_correlation, PxSceneDesc, frictionCorrelationDistance);
    FIELD(SceneSettings, solver, PxSceneDesc, solverType);
    FIELD(SceneSettings, flags, PxSceneDesc, flags);
    FIELD(SceneSettings, dispatcher, PxSceneDesc, cpuDispatcher);
    FIELD(SceneSettings, bounce_distance, PxSceneDesc, ccdMaxSeparation);
    FIELD(SceneSettings, scale, PxSceneDesc, tolerancesScale);
    // Word for word, with the padding 0 in both.
    static px::SceneSettings ours;
    static PxSceneDesc theirs{PxTolerancesScale(1, 10)};
    std::memset(&theirs.gpuDynamicsConfig, 0, sizeof theirs.gpuDynamicsConfig);
    uint32_t words[2][sizeof ours / 4]{};
    std::memcpy(words[0], &ours, sizeof ours);
    std::memcpy(words[1], &theirs, PxMin(sizeof ours, sizeof theirs));
    for (size_t i = 0; i < sizeof ours / 4; ++i)
        std::printf("default at %zu\t%u\t%u\n", 4 * i, words[0][i], words[1][i]);
}

void constants() {
    SAME(px::Kind::sphere, PxGeometryType::eSPHERE);
    SAME(px::Kind::plane, PxGeometryType::ePLANE);
    SAME(px::Kind::capsule, PxGeometryType::eCAPSULE);
    SAME(px::Kind::box, PxGeometryType::eBOX);
    SAME(px::Kind::hull, PxGeometryType::eCONVEXMESH);
    SAME(px::Kind::mesh, PxGeometryType::eTRIANGLEMESH);
    SAME(px::Combine::average, PxCombineMode::eAVERAGE);
    SAME(px::Combine::minimum, PxCombineMode::eMIN);
    SAME(px::Combine::product, PxCombineMode::eMULTIPLY);
    SAME(px::Combine::maximum, PxCombineMode::eMAX);
    SAME(px::simulation_shape, PxShapeFlag::eSIMULATION_SHAPE);
    SAME(px::pair::solve, PxPairFlag::eSOLVE_CONTACT);
    SAME(px::pair::modify, PxPairFlag::eMODIFY_CONTACTS);
    SAME(px::pair::report_found, PxPairFlag::eNOTIFY_TOUCH_FOUND);
    SAME(px::pair::report_lasting, PxPairFlag::eNOTIFY_TOUCH_PERSISTS);
    SAME(px::pair::report_lost, PxPairFlag::eNOTIFY_TOUCH_LOST);
    SAME(px::pair::report_points, PxPairFlag::eNOTIFY_CONTACT_POINTS);
    SAME(px::pair::detect, PxPairFlag::eDETECT_DISCRETE_CONTACT);
    SAME(px::pair::killed, PxFilterFlag::eKILL);
    SAME(px::pair::shape_removed,
         PxU16(PxContactPairFlag::eREMOVED_SHAPE_0 | PxContactPairFlag::eREMOVED_SHAPE_1));
    SAME(px::pair::has_impulses, PxContactPairFlag::eINTERNAL_HAS_IMPULSES);
    SAME(px::Patch::modifiable, PxContactPatch::eMODIFIABLE);
    SAME(px::Patch::has_target_velocity, PxContactPatch::eHAS_TARGET_VELOCITY);
    SAME(px::Patch::has_max_impulse, PxContactPatch::eHAS_MAX_IMPULSE);
    SAME(px::Patch::regenerate, PxContactPatch::eREGENERATE_PATCHES);
    SAME(px::Row::soft, Px1DConstraintFlag::eSPRING);
    SAME(px::Row::reported, Px1DConstraintFlag::eOUTPUT_FORCE);
    SAME(px::Row::about_centers, Px1DConstraintFlag::eANGULAR_CONSTRAINT);
    SAME(px::SceneSettings::temporal_solver, PxSolverType::eTGS);
    SAME(px::Row::equality, PxConstraintSolveHint::eEQUALITY);
    SAME(px::Drive{}.kind, PxArticulationDriveType::eFORCE);
    SAME(px::about_x, PxArticulationAxis::eTWIST);
    SAME(px::along_x, PxArticulationAxis::eX);
    SAME(px::bodies_collide, PxConstraintFlag::eCOLLISION_ENABLED);
    SAME(px::axis_locked, PxD6Motion::eLOCKED);
    SAME(px::axis_free, PxD6Motion::eFREE);
    SAME(px::speculative_contacts, PxRigidBodyFlag::eENABLE_SPECULATIVE_CCD);
    SAME(px::gyroscopic_forces, PxRigidBodyFlag::eENABLE_GYROSCOPIC_FORCES);
    SAME(px::as_force, PxForceMode::eFORCE);
    SAME(px::SceneSettings::friction_in_every_pass, PxSceneFlag::eENABLE_FRICTION_EVERY_ITERATION);
}

int main() {
    methods();
    records();
    scene_settings();
    constants();
}
