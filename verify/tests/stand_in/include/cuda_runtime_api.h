// The stand-in, under the name of CUDA's header.
#include "verify/tests/stand_in/runtime.h"
