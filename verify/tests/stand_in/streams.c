// The stand-in's streams and events, on the emulated device's queues.
#include "verify/tests/stand_in/internal.h"

#define INVALID_HANDLE API_EITHER(ErrorInvalidResourceHandle, ErrorInvalidHandle)

// Handles are never freed, so that the use of a destroyed one is found.
struct stand_in_stream {
    API(Stream_t) next;
    hc_queue *queue; // NULL once it is destroyed
    int device;
    bool blocking; // it waits for the default stream, and the default stream waits for it
};

struct stand_in_event {
    API(Stream_t) stream; // that recorded it, or NULL
    hc_marker marker;
    int polls, device;
    bool destroyed;
};

bool stand_in_in_host_function;

static API(Stream_t) streams, default_streams[MOST_DEVICES];
static bool default_stream_allowed;

bool stand_in_allow_default_stream(void) {
    return default_stream_allowed = true;
}

static void join(API(Stream_t) waiter, const void *handle, hc_marker marker) {
    stand_in_log("join %p %p", (void *)waiter, handle);
    hc_queue_join(waiter->queue, marker);
}

static bool is_on_this_device(API(Stream_t) stream) {
    return stream->queue && stream->device == stand_in_device();
}

// Replaces NULL by the default stream, and makes the stream wait for those that CUDA says it does.
static status use_stream(API(Stream_t) * stream) {
    if (!*stream && !default_stream_allowed)
        hc_fatal(HC_EXIT_SYSTEM, "stand-in: there is no default stream; create one and name it");
    RETURN_ON_FAILURE(stand_in_context());
    API(Stream_t) *const usual = &default_streams[stand_in_device()];
    if (!*stream && !*usual) {
        RETURN_ON_FAILURE(API(StreamCreateWithPriority)(usual, API(StreamNonBlocking), 0));
        stand_in_log("default %p", (void *)*usual);
    }
    API(Stream_t) used = *stream = *stream ? *stream : *usual;
    RETURN_IF(!used->queue, INVALID_HANDLE);
    for (API(Stream_t) s = streams; s; s = s->next)
        if (is_on_this_device(s) && (used == *usual ? s->blocking : used->blocking && s == *usual))
            join(used, s, hc_queue_end(s->queue));
    return API(Success);
}

// The host waits for a stream or an event.
static status wait_for(const void *handle, hc_marker marker) {
    hc_marker_reach(marker);
    stand_in_log("sync %p", handle);
    return stand_in_result(stand_in_context());
}

static status check_event(API(Event_t) event) {
    RETURN_ON_FAILURE(stand_in_context());
    return event && !event->destroyed ? API(Success) : INVALID_HANDLE;
}

// A destroyed stream has done all its work.
static hc_marker marker_of(API(Event_t) event) {
    return event->stream && event->stream->queue ? event->marker : (hc_marker){0};
}

static void run_if_eager(API(Stream_t) stream) {
    if (stand_in_setting_is("STAND_IN_SCHEDULE", "lazy eager", "eager"))
        hc_marker_reach(hc_queue_end(stream->queue));
}

static void log_run(const void *stream) {
    stand_in_log("run %p", *(void *const *)stream);
}

status stand_in_enqueue(API(Stream_t) stream, const char *name, void (*run)(const void *payload),
                        const void *payload, size_t bytes) {
    RETURN_ON_FAILURE(use_stream(&stream));
    RETURN_IF(stream->device != stand_in_device(), INVALID_HANDLE);
    if (stand_in_is_logging()) {
        stand_in_log("queue %p %s", (void *)stream, name);
        hc_queue_add(stream->queue, log_run, &stream, sizeof(void *));
    }
    hc_queue_add(stream->queue, run, payload, bytes);
    run_if_eager(stream);
    return API(Success);
}

status API(DeviceGetStreamPriorityRange)(int *least, int *greatest) {
    RETURN_ON_FAILURE(stand_in_context());
    *least = 0;
    *greatest = -5;
    return API(Success);
}

// A priority is only a hint, and orders nothing.
status API(StreamCreateWithPriority)(API(Stream_t) * stream, unsigned flags, int priority) {
    RETURN_ON_FAILURE(stand_in_context());
    RETURN_IF(flags & ~API(StreamNonBlocking), API(ErrorInvalidValue));
    *stream = hc_allocate(1, sizeof **stream);
    **stream = (struct stand_in_stream){.next = streams,
                                        .queue = hc_queue_create(),
                                        .device = stand_in_device(),
                                        .blocking = !(flags & API(StreamNonBlocking))};
    streams = *stream;
    stand_in_log("stream %p %d %d %p", (void *)*stream, stand_in_device(), priority,
                 (void *)stream);
    return API(Success);
}

status API(StreamDestroy)(API(Stream_t) stream) {
    RETURN_IF(!stream, INVALID_HANDLE);
    RETURN_ON_FAILURE(use_stream(&stream));
    hc_queue_destroy(stream->queue);
    stream->queue = NULL;
    return API(Success);
}

status API(StreamSynchronize)(API(Stream_t) stream) {
    RETURN_ON_FAILURE(use_stream(&stream));
    return wait_for(stream, hc_queue_end(stream->queue));
}

status API(DeviceSynchronize)(void) {
    for (API(Stream_t) s = streams; s; s = s->next)
        if (is_on_this_device(s))
            RETURN_ON_FAILURE(API(StreamSynchronize)(s));
    return stand_in_result(stand_in_context());
}

status API(StreamWaitEvent)(API(Stream_t) stream, API(Event_t) event, unsigned flags) {
    RETURN_ON_FAILURE(use_stream(&stream));
    RETURN_ON_FAILURE(check_event(event));
    RETURN_IF(flags != 0, API(ErrorInvalidValue));
    join(stream, event, marker_of(event));
    run_if_eager(stream);
    return API(Success);
}

status API(EventCreateWithFlags)(API(Event_t) * event, unsigned flags) {
    (void)flags;
    RETURN_ON_FAILURE(stand_in_context());
    *event = hc_allocate(1, sizeof **event);
    (*event)->device = stand_in_device();
    return API(Success);
}

status API(EventDestroy)(API(Event_t) event) {
    RETURN_ON_FAILURE(check_event(event));
    event->destroyed = true;
    return API(Success);
}

status API(EventRecord)(API(Event_t) event, API(Stream_t) stream) {
    RETURN_ON_FAILURE(use_stream(&stream));
    RETURN_ON_FAILURE(check_event(event));
    RETURN_IF(event->device != stream->device, INVALID_HANDLE);
    if (API_IS_HIP && !hc_marker_is_reached(marker_of(event)))
        hc_fatal(HC_EXIT_SYSTEM, "stand-in: HIP leaves it undefined to record a pending event");
    event->stream = stream;
    event->marker = hc_queue_end(stream->queue);
    event->polls = 0;
    stand_in_log("record %p %p", (void *)event, (void *)stream);
    return API(Success);
}

// Older versions of HIP keep "not ready" as the last error.
status API(EventQuery)(API(Event_t) event) {
    RETURN_ON_FAILURE(check_event(event));
    if (hc_marker_poll(marker_of(event), &event->polls))
        return wait_for(event, marker_of(event));
    return API_IS_HIP ? stand_in_result(API(ErrorNotReady)) : API(ErrorNotReady);
}

status API(EventSynchronize)(API(Event_t) event) {
    RETURN_ON_FAILURE(check_event(event));
    return wait_for(event, marker_of(event));
}

typedef struct {
    API(HostFn_t) function; // or else
    API(StreamCallback_t) callback;
    API(Stream_t) stream;
    void *data;
} host_call;

static void run_on_host(const void *payload) {
    const host_call *call = payload;
    const status so_far = stand_in_context();
    hc_guarded_set_access(false);
    stand_in_in_host_function = true;
    if (call->callback)
        call->callback(call->stream, so_far, call->data);
    else if (so_far == API(Success))
        call->function(call->data);
    stand_in_in_host_function = false;
    hc_guarded_set_access(true);
}

status API(LaunchHostFunc)(API(Stream_t) stream, API(HostFn_t) function, void *data) {
    const host_call call = {.function = function, .data = data};
    return stand_in_enqueue(stream, "callback", run_on_host, &call, sizeof call);
}

status API(StreamAddCallback)(API(Stream_t) stream, API(StreamCallback_t) callback, void *data,
                              unsigned flags) {
    RETURN_IF(flags != 0, API(ErrorInvalidValue));
    const host_call call = {.callback = callback, .stream = stream, .data = data};
    return stand_in_enqueue(stream, "callback", run_on_host, &call, sizeof call);
}
