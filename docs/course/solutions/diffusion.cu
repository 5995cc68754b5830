// Heat diffuses in a plate whose rim is kept at zero. Each rank computes n x n cells on a GPU.
#include "gpu.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// ---- Given: the data and the kernel

enum { WEST, EAST, SOUTH, NORTH, SIDES }; // side ^ 1 is the opposite side
enum { SETUP, STAGED, DIRECT, OVERLAP, PERSISTENT, NEIGHBOR, VARIANTS };
static const char *const variant_names[VARIANTS] = {"setup",   "staged",     "direct",
                                                    "overlap", "persistent", "neighbor"};

static int variant;                // each one builds on those before it
static bool direct;                // whether MPI is given device memory
static int n;                      // the cells along one side of a rank's square
static MPI_Comm cart;              // the ranks, as a 2-D Cartesian grid
static int neighbour[SIDES];       // their ranks, or MPI_PROC_NULL at the rim
static double *u, *next;           // the temperature now and a step later, with halos
static cudaStream_t compute, halo; // the second is for step 4

// Each buffer has a part of n values for each side, in the order of the sides.
static double *device_send, *device_receive, *pinned_send, *pinned_receive;

#define CHECK(call) check_result(call, #call, __LINE__)
static void check_result(cudaError_t error, const char *call, int line) {
    if (error != cudaSuccess) {
        fprintf(stderr, "line %d: %s: %s\n", line, call, cudaGetErrorString(error));
        exit(3); // the launcher then ends the other ranks
    }
}

// The place of cell (i, j) in u or next. A rank owns 0 to n - 1, and its halo is at -1 and n.
__host__ __device__ static int at(int i, int j, int size) {
    return (j + 1) * (size + 2) + i + 1;
}

#define DIFFUSIVITY 0.2 // times the time step, over the spacing squared; stable up to 0.25

// Each thread computes one cell of the box that starts at (x, y) and has nx x ny cells.
__global__ void update(double *to, const double *from, int size, int x, int y, int nx, int ny) {
    const int i = x + blockIdx.x * blockDim.x + threadIdx.x;
    const int j = y + blockIdx.y * blockDim.y + threadIdx.y;
    if (i >= x + nx || j >= y + ny)
        return;
    const double around = from[at(i - 1, j, size)] + from[at(i + 1, j, size)] +
                          from[at(i, j - 1, size)] + from[at(i, j + 1, size)];
    to[at(i, j, size)] = (1 - 4 * DIFFUSIVITY) * from[at(i, j, size)] + DIFFUSIVITY * around;
}

// Queues the work that computes a box of next from u.
static void update_box(int x, int y, int nx, int ny, cudaStream_t stream) {
    const dim3 threads(32, 8), blocks((nx + 31) / 32, (ny + 7) / 8);
    update<<<blocks, threads, 0, stream>>>(next, u, n, x, y, nx, ny);
    CHECK(cudaGetLastError());
}

// These two are given below. Each calls the function of yours that the variant asks for.
static void exchange(cudaStream_t stream);
static void move_messages(double *send, double *receive);

// ---- Step 1: choose a GPU, and allocate

static void choose_gpu(void) {
    MPI_Comm node;
    int rank_on_node, gpus;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &rank_on_node);
    MPI_Comm_free(&node);
    CHECK(cudaGetDeviceCount(&gpus));
    CHECK(cudaSetDevice(rank_on_node % gpus));
}

static void allocate(void) {
    const size_t field = sizeof(double) * (n + 2) * (n + 2), buffer = sizeof(double) * SIDES * n;
    CHECK(cudaMalloc(&u, field));
    CHECK(cudaMalloc(&next, field));
    CHECK(cudaMalloc(&device_send, buffer));
    CHECK(cudaMalloc(&device_receive, buffer));
    CHECK(cudaMallocHost(&pinned_send, buffer));
    CHECK(cudaMallocHost(&pinned_receive, buffer));
}

// ---- Step 2: the staged exchange

__global__ void pack(double *buffer, const double *field, int size) {
    const int k = blockIdx.x * blockDim.x + threadIdx.x;
    if (k >= size)
        return;
    buffer[WEST * size + k] = field[at(0, k, size)];
    buffer[EAST * size + k] = field[at(size - 1, k, size)];
    buffer[SOUTH * size + k] = field[at(k, 0, size)];
    buffer[NORTH * size + k] = field[at(k, size - 1, size)];
}

__global__ void unpack(double *field, const double *buffer, int size) {
    const int k = blockIdx.x * blockDim.x + threadIdx.x;
    if (k >= size)
        return;
    field[at(-1, k, size)] = buffer[WEST * size + k];
    field[at(size, k, size)] = buffer[EAST * size + k];
    field[at(k, -1, size)] = buffer[SOUTH * size + k];
    field[at(k, size, size)] = buffer[NORTH * size + k];
}

// A tag is the side through which the message leaves its sender.
static void isend_messages(double *send, double *receive) {
    MPI_Request posted[2 * SIDES];
    for (int side = 0; side < SIDES; side++)
        MPI_Irecv(receive + side * n, n, MPI_DOUBLE, neighbour[side], side ^ 1, cart,
                  &posted[side]);
    for (int side = 0; side < SIDES; side++)
        MPI_Isend(send + side * n, n, MPI_DOUBLE, neighbour[side], side, cart,
                  &posted[SIDES + side]);
    MPI_Waitall(2 * SIDES, posted, MPI_STATUSES_IGNORE);
}

static void staged_exchange(cudaStream_t stream) {
    const size_t bytes = sizeof(double) * SIDES * n;
    pack<<<(n + 127) / 128, 128, 0, stream>>>(device_send, u, n);
    CHECK(cudaMemcpyAsync(pinned_send, device_send, bytes, cudaMemcpyDeviceToHost, stream));
    CHECK(cudaStreamSynchronize(stream));
    move_messages(pinned_send, pinned_receive);
    CHECK(cudaMemcpyAsync(device_receive, pinned_receive, bytes, cudaMemcpyHostToDevice, stream));
    unpack<<<(n + 127) / 128, 128, 0, stream>>>(u, device_receive, n);
    CHECK(cudaGetLastError());
}

// ---- Step 3: the direct path

static bool mpi_is_gpu_aware(void) {
    int aware = 0;
#if defined(MPIX_GPU_SUPPORT_CUDA) // MPICH
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &aware);
#elif defined(MPIX_CUDA_AWARE_SUPPORT) // Open MPI
    aware = MPIX_Query_cuda_support();
#endif
    return aware;
}

static void direct_exchange(cudaStream_t stream) {
    pack<<<(n + 127) / 128, 128, 0, stream>>>(device_send, u, n);
    CHECK(cudaStreamSynchronize(stream)); // MPI waits for no stream
    move_messages(device_send, device_receive);
    unpack<<<(n + 127) / 128, 128, 0, stream>>>(u, device_receive, n);
    CHECK(cudaGetLastError());
}

// ---- Step 4: overlap

static cudaEvent_t interior_done, edges_done;

static void create_halo_stream(void) {
    int least, greatest;
    CHECK(cudaDeviceGetStreamPriorityRange(&least, &greatest));
    CHECK(cudaStreamCreateWithPriority(&halo, cudaStreamNonBlocking, greatest));
    CHECK(cudaEventCreateWithFlags(&interior_done, cudaEventDisableTiming));
    CHECK(cudaEventCreateWithFlags(&edges_done, cudaEventDisableTiming));
}

static void overlapped_step(void) {
    update_box(1, 1, n - 2, n - 2, compute); // first, because the exchange blocks the host
    exchange(halo);
    update_box(0, 0, n, 1, halo);
    update_box(0, n - 1, n, 1, halo);
    update_box(0, 1, 1, n - 2, halo);
    update_box(n - 1, 1, 1, n - 2, halo);

    // In the next step, each stream reads cells that the other has written in this one.
    CHECK(cudaEventRecord(interior_done, compute));
    CHECK(cudaEventRecord(edges_done, halo));
    CHECK(cudaStreamWaitEvent(halo, interior_done, 0));
    CHECK(cudaStreamWaitEvent(compute, edges_done, 0));
}

// ---- Step 5: persistent requests, and a neighbourhood collective

static MPI_Request requests[2 * SIDES];

static void create_requests(double *send, double *receive) {
    for (int side = 0; side < SIDES; side++) {
        MPI_Recv_init(receive + side * n, n, MPI_DOUBLE, neighbour[side], side ^ 1, cart,
                      &requests[side]);
        MPI_Send_init(send + side * n, n, MPI_DOUBLE, neighbour[side], side, cart,
                      &requests[SIDES + side]);
    }
}

static void persistent_messages(void) {
    MPI_Startall(2 * SIDES, requests);
    MPI_Waitall(2 * SIDES, requests, MPI_STATUSES_IGNORE);
}

static void free_requests(void) {
    for (int k = 0; k < 2 * SIDES; k++)
        MPI_Request_free(&requests[k]);
}

static void neighbor_messages(double *send, double *receive) {
    MPI_Neighbor_alltoall(send, n, MPI_DOUBLE, receive, n, MPI_DOUBLE, cart);
}

// ---- Given: the run

static void exchange(cudaStream_t stream) {
    if (direct)
        direct_exchange(stream);
    else
        staged_exchange(stream);
}

static void move_messages(double *send, double *receive) {
    if (variant == PERSISTENT)
        persistent_messages();
    else if (variant == NEIGHBOR)
        neighbor_messages(send, receive);
    else
        isend_messages(send, receive);
}

static int ranks_along[2], coordinates[2]; // of cart, in x and y

// The exact answer is a product of two sine waves, which every step damps by the same factor.
static double exact(int i, int j, int steps) {
    const double a = 2 * M_PI / (ranks_along[0] * n + 1), b = 4 * M_PI / (ranks_along[1] * n + 1);
    const double damping = 1 - DIFFUSIVITY * (4 - 2 * cos(a) - 2 * cos(b));
    return pow(damping, steps) * sin(a * (coordinates[0] * n + i + 1)) *
           sin(b * (coordinates[1] * n + j + 1));
}

// Advances the plate, and returns how many of this rank's cells are wrong.
static long long simulate(int steps, double *seconds) {
    const size_t field = sizeof(double) * (n + 2) * (n + 2), buffer = sizeof(double) * SIDES * n;
    double *on_host = (double *)calloc(field, 1);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            on_host[at(i, j, n)] = exact(i, j, 0);
    CHECK(cudaMemcpy(u, on_host, field, cudaMemcpyHostToDevice));
    CHECK(cudaMemset(next, 0, field));
    // No message comes from the rim, so those parts keep these zeros.
    CHECK(cudaMemset(device_send, 0, buffer));
    CHECK(cudaMemset(device_receive, 0, buffer));
    CHECK(cudaMemcpy(pinned_send, device_send, buffer, cudaMemcpyDeviceToHost));
    CHECK(cudaMemcpy(pinned_receive, device_receive, buffer, cudaMemcpyDeviceToHost));
    CHECK(cudaDeviceSynchronize());

    MPI_Barrier(cart);
    const double start = MPI_Wtime();
    for (int step = 0; step < steps; step++) {
        if (variant >= OVERLAP) {
            overlapped_step();
        } else {
            exchange(compute);
            update_box(0, 0, n, n, compute);
        }
        double *const old = u;
        u = next, next = old;
    }
    CHECK(cudaDeviceSynchronize());
    *seconds = MPI_Wtime() - start;

    CHECK(cudaMemcpy(on_host, u, field, cudaMemcpyDeviceToHost));
    const double rounding = 1e-14 * (steps + 1);
    long long wrong = 0;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            wrong += !(fabs(on_host[at(i, j, n)] - exact(i, j, steps)) <= rounding); // NaN too
    free(on_host);
    return wrong;
}

static int number(const char *text, int least, int most) {
    char *end;
    const long value = strtol(text, &end, 10);
    return end != text && !*end && value >= least && value <= most ? (int)value : -1;
}

int main(int argc, char **argv) {
    int steps = -1, rank, ranks, periodic[2] = {0, 0};
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc == 4) {
        while (variant < VARIANTS && strcmp(argv[1], variant_names[variant]) != 0)
            variant++;
        n = number(argv[2], 3, 32768);
        steps = number(argv[3], 0, variant == SETUP ? 0 : 1000000);
    }
    if (variant == VARIANTS || n < 0 || steps < 0) {
        if (rank == 0)
            fputs("usage: diffusion staged|direct|overlap|persistent|neighbor N STEPS\n"
                  "       diffusion setup N 0\nN is from 3 to 32768, and STEPS up to a million.\n",
                  stderr);
        MPI_Finalize();
        return 2;
    }
    MPI_Dims_create(ranks, 2, ranks_along);
    MPI_Cart_create(MPI_COMM_WORLD, 2, ranks_along, periodic, false, &cart);
    MPI_Cart_coords(cart, rank, 2, coordinates);
    MPI_Cart_shift(cart, 0, 1, &neighbour[WEST], &neighbour[EAST]);
    MPI_Cart_shift(cart, 1, 1, &neighbour[SOUTH], &neighbour[NORTH]);

    choose_gpu();
    allocate();
    CHECK(cudaStreamCreateWithFlags(&compute, cudaStreamNonBlocking));
    direct = variant >= DIRECT && mpi_is_gpu_aware();
    if (variant >= OVERLAP)
        create_halo_stream();
    if (variant == PERSISTENT)
        create_requests(direct ? device_send : pinned_send,
                        direct ? device_receive : pinned_receive);

    double seconds;
    long long wrong = simulate(steps, &seconds);
    MPI_Allreduce(MPI_IN_PLACE, &wrong, 1, MPI_LONG_LONG, MPI_SUM, cart);
    if (rank == 0)
        printf("%s on %d x %d ranks, %s path: %.4f ms a step, %lld wrong cells\n",
               variant_names[variant], ranks_along[0], ranks_along[1], direct ? "direct" : "staged",
               steps ? 1e3 * seconds / steps : 0, wrong);
    if (variant == PERSISTENT)
        free_requests();
    MPI_Finalize(); // the GPU's memory, streams and events end with the process
    return wrong != 0;
}
