"""compute.py NAME: a JAX, CuPy, Numba or Triton job that makes one mistake, or none."""

import sys


def jax_plain():
    import jax

    images, weights = jax.numpy.ones((2, 3, 8, 8)), jax.numpy.ones((4, 3, 3, 3))
    print(jax.lax.conv(images, weights, (1, 1), "SAME").sum(), (images @ images).sum())


def jax_huge():
    import jax

    print(jax.numpy.ones((1 << 19, 1 << 19)).sum())


def cupy_plain():
    import cupy

    values = cupy.ones((8, 8))
    print((values @ values).sum())


def cupy_huge():
    import cupy

    cupy.ones((1 << 19, 1 << 19))


def cupy_stride():
    import cupy

    source = 'extern "C" __global__ void fill(float* values) { values[size_t(threadIdx.x) << 38] = 1; }'
    values = cupy.zeros(32, cupy.float32)
    cupy.RawKernel(source, "fill")((1,), (32,), (values,))
    print(values.get())


def numba_fill(threads):
    from numba import cuda

    @cuda.jit
    def fill(values):
        values[0] = 1

    values = cuda.device_array(32)
    fill[1, threads](values)
    print(values.copy_to_host()[0])


def numba_plain():
    numba_fill(32)


def numba_wide():
    numba_fill(2048)


def triton_product(block, stride):
    global tl
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def product(values, stride, count, block: tl.constexpr):
        span = tl.arange(0, block)
        places = span[:, None].to(tl.int64) * stride + span[None, :]
        total = tl.zeros((block, block), tl.float32)
        for turn in range(count):
            total += tl.dot(tl.load(values + places + turn * 16), tl.load(values + places + turn * 32))
        tl.store(values + places, total)

    values = torch.ones(1 << 20, dtype=torch.half, device="cuda")
    product[(1,)](values, stride, 4, block, num_warps=8, num_stages=8)
    print(values.sum().item())


def triton_plain():
    triton_product(16, 16)


def triton_stride():
    triton_product(16, 1 << 38)


def triton_tiles():
    triton_product(128, 128)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
