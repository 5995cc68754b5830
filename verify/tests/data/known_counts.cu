// Kernels whose FP64 instructions and barriers are known, for e2e/known_counts.py. Each has three
// warps, and takes `data` and a number `n`.
#define KERNEL(name) extern "C" __global__ void __launch_bounds__(96) name(double *data, int n)
#define EACH(k, count) _Pragma("unroll 1") for (int k = 0; k < (count); k++)

// So many additions, which the compiler can neither merge nor leave out.
static __device__ __forceinline__ void add(double *data, int count) {
    double x = data[threadIdx.x];
    EACH(k, count) asm volatile("add.rn.f64 %0, %0, %0;" : "+d"(x));
    data[threadIdx.x] = x;
}

KERNEL(levels) {
    __shared__ double plane[96];
    EACH(k, n) {
        plane[threadIdx.x] = data[threadIdx.x];
        __syncthreads();
        data[threadIdx.x] = plane[95 - threadIdx.x];
        add(data, 5);
        __syncthreads();
    }
}

// The last warp's lanes part three ways.
KERNEL(roles) {
    const int lane = threadIdx.x % 32;
    if (threadIdx.x < 64)
        add(data, n);
    else if (lane == 31)
        EACH(k, 2 * n) data[k] = __dmul_rn(data[k], data[k + 1]);
    else if (lane >= 8)
        EACH(k, 3 * n) data[k] = __fma_rn(data[k], data[k + 1], data[k + 2]);
    __syncthreads();
    add(data, 1);
}

// A warp loops as long as its slowest lane.
KERNEL(integer_division) {
    add(data, (int)threadIdx.x / n + (int)threadIdx.x % n);
}

KERNEL(wide_division) {
    add(data, (int)(((long long)threadIdx.x << 33) / ((long long)n << 33)));
}

KERNEL(real_division) {
    data[threadIdx.x] = data[threadIdx.x] / data[n];
}

KERNEL(through_memory) {
    __shared__ int count;
    if (threadIdx.x == 95)
        count = (int)data[n];
    __syncthreads();
    add(data, count);
}

KERNEL(through_the_stack) {
    int counts[64];
    EACH(k, 64) counts[k] = k + threadIdx.x / 32;
    add(data, counts[n]);
}

KERNEL(vote) {
    add(data, __popc(__ballot_sync(~0u, threadIdx.x % n == 0)) +
                  __any_sync(~0u, threadIdx.x == 40) + 2 * __all_sync(~0u, threadIdx.x < 70));
}

KERNEL(shuffle) {
    int sum = threadIdx.x;
    for (int step = 16; step > 0; step /= 2)
        sum += __shfl_down_sync(~0u, sum, step);
    add(data, __shfl_sync(~0u, sum, 0));
}

KERNEL(reduce) {
    add(data, __reduce_add_sync(~0u, threadIdx.x) + __reduce_max_sync(~0u, n - (int)threadIdx.x));
}

#define CASE(number)                                                                               \
    case number:                                                                                   \
        EACH(k, n + number) data[k + number] = __dadd_rn(data[k], number);                         \
        break

KERNEL(many_cases) {
    switch (n) {
        CASE(1);
        CASE(2);
        CASE(3);
        CASE(4);
        CASE(5);
        CASE(6);
        CASE(7);
        CASE(8);
        CASE(9);
    }
}

KERNEL(compare_and_swap) {
    __shared__ unsigned long long total;
    atomicAdd(&total, (unsigned long long)threadIdx.x * n);
    __syncthreads();
    data[0] = __longlong_as_double(total);
}

KERNEL(branch_on_data) {
    if (data[0] * data[1] > 1)
        add(data, n);
}

KERNEL(branch_on_unknown_instruction) {
    if (__dp4a((int)threadIdx.x, n, 0) > 9)
        add(data, n);
}

KERNEL(endless) {
    while (*(volatile double *)data < n)
        continue;
}
