// The stand-in, under the name of HIP's header. The build defines STAND_IN_HIP.
#include "verify/tests/stand_in/runtime.h"
