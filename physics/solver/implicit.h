// The implicit free surface. physics/surface.h declares how to create and use it.
#pragma once

#include <stddef.h>

// An upper estimate of the bytes that it takes on a rank with nx by ny cells. Allocates nothing.
size_t hc_implicit_surface_bytes(int nx, int ny);
