// The self-test: injects each fault into a small sea, and checks that the right check catches it.
#pragma once

#include "verify/stage.h"

// Collective over the stage.
bool hc_self_test(const hc_stage *stage, hc_checks *checks, hc_error *error);
