// --verify: watches every single step, and checks its record against what the CPU did.
#pragma once

#include <stdbool.h>

#include "decode/decoder.h"
#include "engine/task/observer.h"

// An observer for the step engine, which prints mismatches as it finds them.
struct step_observer *verifier_create(struct decoder *decoder);
// Accepts NULL.
void verifier_destroy(struct step_observer *observer);

// Prints the number of checks of each kind on stderr. False if there was a mismatch.
bool verifier_conclude(const struct step_observer *observer);
