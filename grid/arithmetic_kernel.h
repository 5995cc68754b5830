// The old name of this header, which verify/tests/e2e/test_arithmetic.py includes.
#include "grid/arithmetic.h"
