// A stand-in for the GPU runtime: the calls that Halocline and its course use, under CUDA's names
// or, with STAND_IN_HIP, under HIP's. It does only what the vendors promise, and is described in
// docs/stand-in.md. It serves one host thread.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define STAND_IN_RUNTIME 1

#ifdef STAND_IN_HIP
#define API_IS_HIP 1
#define API(name) hip##name
#define API_EITHER(cuda_name, hip_name) hip##hip_name
#else
#define API_IS_HIP 0
#define API(name) cuda##name
#define API_EITHER(cuda_name, hip_name) cuda##cuda_name
#endif

typedef enum {
    API(Success) = 0,
    API(ErrorInvalidValue) = 1,
    API_EITHER(ErrorMemoryAllocation, ErrorOutOfMemory) = 2,
    API(ErrorInvalidConfiguration) = 9,
    API(ErrorInsufficientDriver) = 35,
    API(ErrorDevicesUnavailable) = 46,
    API(ErrorNoDevice) = 100,
    API(ErrorInvalidDevice) = 101,
    API_EITHER(ErrorECCUncorrectable, ErrorECCNotCorrectable) = 214,
    API_EITHER(ErrorInvalidResourceHandle, ErrorInvalidHandle) = 400,
    API(ErrorNotReady) = 600,
    API(ErrorIllegalAddress) = 700,
    API(ErrorHostMemoryAlreadyRegistered) = 712,
    API(ErrorHostMemoryNotRegistered) = 713,
    API(ErrorUnknown) = 999,
} API(Error_t);

const char *API(GetErrorString)(API(Error_t) error);
API(Error_t) API(GetLastError)(void);

// devices.c

struct API(DeviceProp) {
    char name[256];
    size_t totalGlobalMem;
};

API(Error_t) API(DriverGetVersion)(int *version);
API(Error_t) API(RuntimeGetVersion)(int *version);
API(Error_t) API(GetDeviceCount)(int *count);
API(Error_t) API(GetDevice)(int *device);
API(Error_t) API(SetDevice)(int device);
API(Error_t) API(GetDeviceProperties)(struct API(DeviceProp) * properties, int device);
API(Error_t) API(DeviceGetPCIBusId)(char *bus_id, int length, int device);

int stand_in_range_push(const char *name);
int stand_in_range_pop(void);

// streams.c

typedef struct stand_in_stream *API(Stream_t);
typedef struct stand_in_event *API(Event_t);

enum { API(StreamDefault) = 0, API(StreamNonBlocking) = 1, API(EventDisableTiming) = 2 };

// Halocline never means to use the default stream, so until this call its use is fatal.
bool stand_in_allow_default_stream(void);

API(Error_t) API(DeviceSynchronize)(void);
API(Error_t) API(DeviceGetStreamPriorityRange)(int *least, int *greatest);
API(Error_t) API(StreamCreateWithPriority)(API(Stream_t) * stream, unsigned flags, int priority);
API(Error_t) API(StreamDestroy)(API(Stream_t) stream);
API(Error_t) API(StreamSynchronize)(API(Stream_t) stream);
API(Error_t) API(StreamWaitEvent)(API(Stream_t) stream, API(Event_t) event, unsigned flags);
API(Error_t) API(EventCreateWithFlags)(API(Event_t) * event, unsigned flags);
API(Error_t) API(EventDestroy)(API(Event_t) event);
API(Error_t) API(EventRecord)(API(Event_t) event, API(Stream_t) stream);
API(Error_t) API(EventQuery)(API(Event_t) event);
API(Error_t) API(EventSynchronize)(API(Event_t) event);

typedef void (*API(HostFn_t))(void *data);
typedef void (*API(StreamCallback_t))(API(Stream_t) stream, API(Error_t) status, void *data);

API(Error_t) API(LaunchHostFunc)(API(Stream_t) stream, API(HostFn_t) function, void *data);
API(Error_t)
API(StreamAddCallback)
(API(Stream_t) stream, API(StreamCallback_t) callback, void *data, unsigned flags);

// memory.c

typedef enum {
    API(MemcpyHostToHost),
    API(MemcpyHostToDevice),
    API(MemcpyDeviceToHost),
    API(MemcpyDeviceToDevice),
    API(MemcpyDefault)
} API(MemcpyKind);

enum { API_EITHER(HostAllocDefault, HostMallocDefault), API(HostRegisterDefault) = 0 };

API(Error_t) API(Malloc)(void **memory, size_t bytes);
API(Error_t) API(Free)(void *memory);
API(Error_t) API_EITHER(HostAlloc, HostMalloc)(void **memory, size_t bytes, unsigned flags);
API(Error_t) API_EITHER(FreeHost, HostFree)(void *memory);
API(Error_t) API(HostRegister)(void *memory, size_t bytes, unsigned flags);
API(Error_t) API(HostUnregister)(void *memory);
API(Error_t) API(MemsetAsync)(void *memory, int byte, size_t bytes, API(Stream_t) stream);
API(Error_t)
API(MemcpyAsync)
(void *to, const void *from, size_t bytes, API(MemcpyKind) kind, API(Stream_t) stream);

#ifdef STAND_IN_HIP
typedef struct hipDeviceProp hipDeviceProp_t;
enum { hipEventReleaseToSystem = 1 << 30 };
#endif
