// The members of BasicWorld, for the one file of each dimension that instantiates it.
#pragma once

#include "soft/assembly.h"
#include "world/bodies.h"
#include "world/contacts.h"
#include "world/joints.h"
#include "world/queries.h"
#include "world/shapes.h"
#include "world/step.h"
#include "continuous/sweeps.h"
#include "world/touches.h"
