// The version of HIP that the stand-in claims to be, unless the build gives another.
#ifndef HIP_VERSION
#define HIP_VERSION 60200000
#endif
