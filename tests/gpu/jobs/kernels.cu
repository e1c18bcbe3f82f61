// kernels NAME: a CUDA program that makes one mistake, or none.
#include <cuda.h>

#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <string>

#define CHECK(call) check((call), __FILE__, __LINE__)

static void check(cudaError_t status, const char* file, int line) {
    if (status == cudaSuccess) return;
    fprintf(stderr, "CUDA error at %s:%d: %s\n", file, line, cudaGetErrorString(status));
    exit(1);
}

static void check(CUresult status, const char* file, int line) {
    if (status == CUDA_SUCCESS) return;
    const char* name = "";
    cuGetErrorName(status, &name);
    fprintf(stderr, "%s:%d: %s\n", file, line, name);
    exit(1);
}

__global__ void fill(int* values, size_t stride) {
    values[threadIdx.x * stride] = 1;
}

__global__ void bounded(int* values, unsigned size) {
    assert(threadIdx.x < size);
    values[threadIdx.x] = 1;
}

int main(int, char** argv) {
    const std::string job = argv[1];
    int* values = nullptr;
    if (job == "no-context") {
        CUdeviceptr pointer = 0;
        CHECK(cuInit(0));
        CHECK(cuMemAlloc(&pointer, 64));
    }
    if (job == "second-gpu") CHECK(cudaSetDevice(64));
    CHECK(cudaMalloc(&values, job == "huge" ? size_t{1} << 40 : 4096));

    if (job == "out-of-bounds") fill<<<1, 32>>>(values, size_t{1} << 38);
    if (job == "just-past") fill<<<1, 32>>>(values, 34);
    if (job == "misaligned") fill<<<1, 32>>>(reinterpret_cast<int*>(reinterpret_cast<char*>(values) + 1), 1);
    if (job == "wide-block") fill<<<1, 2048>>>(values, 0);
    if (job == "empty-grid") fill<<<0, 32>>>(values, 0);
    if (job == "much-shared") fill<<<1, 32, 1 << 20>>>(values, 1);
    if (job == "assertion") bounded<<<1, 32>>>(values, 30);
    if (job == "host-read") printf("%d\n", *values);
    if (job == "long-copy") CHECK(cudaMemcpy(values, calloc(1 << 24, 1), 1 << 24, cudaMemcpyHostToDevice));
    if (job == "future-ptx") {
        CUmodule module = nullptr;
        CHECK(cuModuleLoadData(&module, ".version 99.0\n.target sm_75\n.address_size 64\n.entry k() { ret; }"));
    }
    CHECK(cudaGetLastError());
    fill<<<1, 32>>>(values, 1);
    CHECK(cudaGetLastError());
    CHECK(cudaDeviceSynchronize());
    puts("done");
}
