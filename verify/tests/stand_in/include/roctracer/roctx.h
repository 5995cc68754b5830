// The ranges of AMD's profilers.
#include "verify/tests/stand_in/runtime.h"

#define roctxRangePushA stand_in_range_push
#define roctxRangePop stand_in_range_pop
