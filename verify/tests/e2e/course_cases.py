"""Mistakes that students make, as changes to the solutions, with words that the check must say."""

SYNC = "    CHECK(cudaStreamSynchronize(stream));"
TO_HOST = (
    "    CHECK(cudaMemcpyAsync(pinned_send, device_send, bytes, cudaMemcpyDeviceToHost, stream));\n"
)
TO_DEVICE = (
    "    CHECK(cudaMemcpyAsync(device_receive, pinned_receive, bytes, cudaMemcpyHostToDevice, "
    "stream));\n"
)
MOVE = "    move_messages(pinned_send, pinned_receive);\n"
INTERIOR = "    update_box(1, 1, n - 2, n - 2, compute);"
HALO_WAITS = "    CHECK(cudaStreamWaitEvent(halo, interior_done, 0));\n"
COMPUTE_WAITS = "    CHECK(cudaStreamWaitEvent(compute, edges_done, 0));\n"
START = "    MPI_Startall(2 * SIDES, requests);\n"

# By name: the step, the words, and pairs of old and new text within that step's section.
STEP_MISTAKES = {
    "world rank": (1, "by the local rank", "MPI_Comm_rank(node", "MPI_Comm_rank(MPI_COMM_WORLD"),
    "no remainder": (1, "fewer GPUs than ranks", " % gpus", ""),
    "no room for halos": (1, "large enough", "(n + 2) * (n + 2)", "n * n"),
    "malloc": (
        1,
        "ordinary host memory",
        "CHECK(cudaMallocHost(&pinned_send, buffer))",
        "pinned_send = (double *)malloc(buffer)",
    ),
    "no wait for the copy": (2, "MPI knows nothing of streams", SYNC, ""),
    "copy back too early": (
        2,
        "MPI_Irecv writes pinned_receive, while a copy in the stream compute may still be reading",
        MOVE + TO_DEVICE,
        TO_DEVICE + MOVE,
    ),
    "default stream": (2, "in the default stream", "128, 0, stream>>>(device", "128>>>(device"),
    "same tag": (2, "both ends must give the same tag", "side ^ 1", "side"),
    "wrong edge": (2, "It holds the west edge of rank 0", "at(size - 1, k,", "at(0, k,"),
    "too few threads": (
        2,
        "device_receive[37] is never used",
        "(n + 127) / 128, 128",
        "n / 16, 16",
    ),
    "no guard": (2, "threads past the last cell", "    if (k >= size)\n        return;\n", ""),
    "one block": (2, "Launch enough blocks for any n", "(n + 127) / 128", "1"),
    "host's variable": (2, "uses the host's variable n", "k >= size", "k >= n"),
    "count in bytes": (2, "MPI counts values", "side * n, n, MPI_D", "side * n, 8 * n, MPI_D"),
    "blocking send": (
        2,
        "cannot follow MPI_Send",
        *("MPI_Isend(", "MPI_Send("),
        *(",\n                  &posted[SIDES + side]", ""),
        *("MPI_Waitall(2 * ", "MPI_Waitall("),
    ),
    "never asks": (3, "This MPI is not GPU-aware", "return aware;", "return true;"),
    "never direct": (3, "mpi_is_gpu_aware returned false", "return aware;", "return false;"),
    "no wait for pack": (3, "MPI_Isend reads device_send, while the kernel pack", SYNC, ""),
    "interior too late": (
        4,
        "queue the interior first",
        *(INTERIOR, ""),
        *("    exchange(halo);\n", f"    exchange(halo);\n{INTERIOR}\n"),
    ),
    "halo waits for the interior": (
        4,
        "The messages wait for the interior",
        "    exchange(halo);\n",
        f"    CHECK(cudaEventRecord(interior_done, compute));\n{HALO_WAITS}    exchange(halo);\n",
    ),
    "one event": (4, "Two streams have no order", COMPUTE_WAITS, ""),
    "least priority": (
        4,
        "A lower number is a higher priority",
        "Blocking, greatest",
        "Blocking, least",
    ),
    "host waits": (4, "Let the streams wait", HALO_WAITS, "    CHECK(cudaDeviceSynchronize());\n"),
    "host waits for an event": (
        4,
        "Let the streams wait",
        HALO_WAITS,
        "    CHECK(cudaEventSynchronize(interior_done));\n",
    ),
    "an edge is left out": (4, "must cover them all", "    update_box(0, 0, n, 1, halo);\n", ""),
    "requests in every step": (
        5,
        "Make the eight once",
        START,
        "    create_requests(direct ? device_send : pinned_send,\n"
        f"                    direct ? device_receive : pinned_receive);\n{START}",
    ),
    "waits for receives only": (
        5,
        "owns its buffer",
        "MPI_Waitall(2 * ",
        "MPI_Waitall(",
        START,
        (
            "    static int steps;\n    if (steps++)\n"
            f"        MPI_Waitall(SIDES, requests + SIDES, MPI_STATUSES_IGNORE);\n{START}"
        ),
    ),
    "never freed": (5, "does not free a persistent", "k < 2 * SIDES", "k < 0"),
    "buffers swapped": (
        5,
        "has filled device_receive[0]",
        "(send, n, MPI_DOUBLE, receive,",
        "(receive, n, MPI_DOUBLE, send,",
    ),
}

COPY_OUT = "    hc_device_copy(device, HC_STREAM_HALO, b.pinned_send, b.send, b.bytes);\n"
COPY_IN = "    hc_device_copy(device, HC_STREAM_HALO, b.receive, b.pinned_receive, b.bytes);\n"
PLAIN_MPI = "    plain_mpi(b.pinned_send, b.pinned_receive, b.bytes);\n"
WAIT = "    hc_stream_wait(device, HC_STREAM_HALO);\n"
JOIN = "    hc_stream_join(device, HC_STREAM_COMPUTE, HC_STREAM_HALO);\n"

# Each of these is right under the lazy schedule, and the last two under the eager one as well.
LESSON_MISTAKES = {
    "copy back too early": ("staging", "FAIL eager:", PLAIN_MPI + COPY_IN, COPY_IN + PLAIN_MPI),
    "copy in another stream": (
        "staging",
        "FAIL mixed:",
        COPY_OUT + WAIT,
        COPY_OUT.replace("HALO", "COMPUTE") + WAIT + WAIT.replace("HALO", "COMPUTE"),
    ),
    "wait after the launch": (
        "streams",
        "FAIL UNPACK before EDGES",
        JOIN + "    start(EDGES);\n",
        "    start(EDGES);\n" + WAIT,
    ),
}
