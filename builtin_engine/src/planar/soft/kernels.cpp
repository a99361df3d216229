// Compiled once for each instruction set.
#include "planar/soft/body_block.h"
#include "planar/soft/contact_block.h"
#include "planar/soft/joints.h"
#include "planar/soft/point_block.h"
#include "soft/block_kernels.h"
#ifdef PHYSPLUG_LANES_SCALAR
#include "planar/soft/coordinate.h"
#endif

namespace physplug::PHYSPLUG_ISA {

// In the order of JointKind.
static constexpr Kernels joint_kernels[joint_kind_count] = {
    kernels_of<Step, JointBlock<Pin>>,         kernels_of<Step, JointBlock<Slider>>,
    kernels_of<Step, JointBlock<Wheel>>,       kernels_of<Step, JointBlock<Distance>>,
    kernels_of<Step, JointBlock<Tether>>,
#ifdef PHYSPLUG_LANES_SCALAR
    kernels_of<Step, PulleyBlock<Coordinate>>, kernels_of<Step, GearBlock<Coordinate>>,
#endif
};

// In the order of ContactKind.
static constexpr Kernels contact_kernels[contact_kind_count] = {kernels_of<Step, ContactBlock>,
                                                                kernels_of<Step, PointBlock>};

extern const NarrowKernels planar_narrow_phase;
extern const KernelSet planar_kernels;
constinit const KernelSet planar_kernels = {&kernels_of<Step, BodyBlock>, contact_kernels, joint_kernels,
                                            &planar_narrow_phase};

}  // namespace physplug::PHYSPLUG_ISA
