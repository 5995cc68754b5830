// The ranges of NVIDIA's profilers.
#include "verify/tests/stand_in/runtime.h"

#define nvtxRangePushA stand_in_range_push
#define nvtxRangePop stand_in_range_pop
