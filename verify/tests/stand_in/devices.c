// The stand-in's devices, its errors, and the ways in which its driver can be broken.
#include "verify/tests/stand_in/internal.h"

#include "memory/text.h"

#include <stdlib.h>
#include <string.h>

enum { VERSION = API_IS_HIP ? 60200000 : 12040, OLD_VERSION = 11000 };

static int current;
static status last_error, lasting_error;

bool stand_in_setting_is(const char *variable, const char *choices, const char *value) {
    const char *given = getenv(variable);
    for (const char *choice = choices; *choice; choice += strspn(choice, " ")) {
        const size_t length = strcspn(choice, " ");
        if (!given || (strlen(given) == length && strncmp(given, choice, length) == 0))
            return strlen(value) == length && strncmp(value, choice, length) == 0;
        choice += length;
    }
    hc_fatal(HC_EXIT_INPUT, "%s is \"%s\", but must be one of: %s", variable, given, choices);
}

bool stand_in_fault_is(const char *fault) {
    return stand_in_setting_is(
        "STAND_IN_FAULT", "none no_driver old_driver bad_driver busy ecc hang lost_kernel", fault);
}

double stand_in_number(const char *variable, double usual, double most) {
    const char *text = getenv(variable);
    char *end = NULL;
    const double number = text ? strtod(text, &end) : usual;
    if (text && (end == text || *end || !(number >= 0 && number <= most) ||
                 number != (double)(int64_t)number))
        hc_fatal(HC_EXIT_INPUT, "%s is \"%s\", but must be a whole number from 0 to %g", variable,
                 text, most);
    return number;
}

size_t stand_in_device_bytes(void) {
    return (size_t)stand_in_number("STAND_IN_MEMORY", 4e9, 1e15);
}

// Gives the node's number of each device that this process sees, and returns how many there are.
// The vendors' list ends at its first entry that is not a device.
static int visible_devices(int *physical) {
    const int installed = (int)stand_in_number("STAND_IN_DEVICES", 1, MOST_DEVICES);
    const char *list = getenv(API_IS_HIP ? "ROCR_VISIBLE_DEVICES" : "CUDA_VISIBLE_DEVICES");
    int count = 0;
    for (char *end = NULL; count < installed; list = list ? end + (*end == ',') : NULL) {
        const long device = list ? strtol(list, &end, 10) : count;
        if ((list && end == list) || device < 0 || device >= installed)
            break;
        physical[count++] = (int)device;
    }
    return count;
}

int stand_in_device(void) {
    return current;
}

status stand_in_result(status result) {
    if (result != API(Success))
        last_error = result;
    return result;
}

void stand_in_break(status error, const char *format, ...) {
    char reason[200];
    HC_FORMAT(reason, format);
    fprintf(stderr, "stand-in: %s\n", reason);
    lasting_error = error;
}

bool stand_in_is_broken(void) {
    return lasting_error != API(Success);
}

// HIP has one answer for a driver that does not work and for a node without GPUs.
static status check_driver(void) {
    if (stand_in_in_host_function)
        hc_fatal(HC_EXIT_SYSTEM, "stand-in: a host function may not call the runtime");
    if (stand_in_fault_is("bad_driver"))
        return API(ErrorUnknown);
    if (stand_in_fault_is("no_driver") || stand_in_fault_is("old_driver"))
        return API_IS_HIP ? API(ErrorNoDevice) : API(ErrorInsufficientDriver);
    return visible_devices((int[MOST_DEVICES]){0}) > 0 ? API(Success) : API(ErrorNoDevice);
}

static status check_device(int device) {
    RETURN_ON_FAILURE(check_driver());
    const bool exists = device >= 0 && device < visible_devices((int[MOST_DEVICES]){0});
    return exists ? API(Success) : API(ErrorInvalidDevice);
}

status stand_in_context(void) {
    RETURN_ON_FAILURE(check_driver());
    return stand_in_fault_is("busy") ? API(ErrorDevicesUnavailable) : lasting_error;
}

status API(GetLastError)(void) {
    const status error = stand_in_is_broken() ? lasting_error : last_error;
    last_error = API(Success);
    return error;
}

const char *API(GetErrorString)(status error) {
    switch (error) {
    case API(Success):
        return "no error";
    case API(ErrorInvalidValue):
        return "invalid argument";
    case API_EITHER(ErrorMemoryAllocation, ErrorOutOfMemory):
        return "out of memory";
    case API(ErrorInvalidConfiguration):
        return "invalid configuration of a launch";
    case API(ErrorInsufficientDriver):
        return "the driver is missing, or older than the runtime";
    case API(ErrorDevicesUnavailable):
        return "the device is busy or unavailable";
    case API(ErrorNoDevice):
        return "no device is detected";
    case API(ErrorInvalidDevice):
        return "invalid device ordinal";
    case API_EITHER(ErrorECCUncorrectable, ErrorECCNotCorrectable):
        return "uncorrectable ECC error";
    case API_EITHER(ErrorInvalidResourceHandle, ErrorInvalidHandle):
        return "invalid stream or event";
    case API(ErrorNotReady):
        return "device not ready";
    case API(ErrorIllegalAddress):
        return "illegal memory access";
    case API(ErrorHostMemoryAlreadyRegistered):
        return "the memory is pinned already";
    case API(ErrorHostMemoryNotRegistered):
        return "the memory is not registered";
    default:
        return "unknown error";
    }
}

status API(DriverGetVersion)(int *version) {
    *version = stand_in_fault_is("old_driver") ? OLD_VERSION : VERSION;
    if (stand_in_fault_is("no_driver"))
        *version = 0;
    return API(Success);
}

status API(RuntimeGetVersion)(int *version) {
    *version = VERSION;
    return API(Success);
}

// As with CUDA, a failure leaves the count unwritten.
status API(GetDeviceCount)(int *count) {
    RETURN_ON_FAILURE(check_driver());
    *count = visible_devices((int[MOST_DEVICES]){0});
    return API(Success);
}

status API(GetDevice)(int *device) {
    RETURN_ON_FAILURE(check_driver());
    *device = current;
    return API(Success);
}

status API(SetDevice)(int device) {
    RETURN_ON_FAILURE(check_device(device));
    current = device;
    return API(Success);
}

status API(GetDeviceProperties)(struct API(DeviceProp) * properties, int device) {
    RETURN_ON_FAILURE(check_device(device));
    strcpy(properties->name, "stand-in (not a GPU)");
    properties->totalGlobalMem = stand_in_device_bytes();
    return API(Success);
}

// No real card has an address in this domain.
status API(DeviceGetPCIBusId)(char *bus_id, int length, int device) {
    RETURN_ON_FAILURE(check_device(device));
    int physical[MOST_DEVICES];
    visible_devices(physical);
    snprintf(bus_id, (size_t)length, "FFFF:%02X:00.0", physical[device]);
    return API(Success);
}

static int open_ranges;

int stand_in_range_push(const char *name) {
    (void)name;
    return open_ranges++;
}

int stand_in_range_pop(void) {
    return open_ranges > 0 ? --open_ranges : -1;
}
