// The members of BasicWorld, for the one file of each dimension that instantiates it.
#pragma once

#include "continuous/look_ahead.h"
#include "continuous/sensors.h"
#include "continuous/stops.h"
#include "direct/assemblies.h"
#include "direct/choice.h"
#include "direct/running.h"
#include "world/assembly.h"
#include "world/bodies.h"
#include "world/contacts.h"
#include "world/joints.h"
#include "world/queries.h"
#include "world/shapes.h"
#include "world/step.h"
#include "world/surfaces.h"
#include "world/touches.h"
#include "world/validation.h"
