#pragma once

#include <vector>

#include "util/path.hpp"
#include "watch/live/library.hpp"

namespace cuwhy::watch {

// A CUdeviceptr.
using DeviceAddress = unsigned long long;

// The few calls of cuda.h that the rungs need, by the names that its macros give them.
class Driver : public Library {
public:
    Driver() : Library(kOnWindows ? "nvcuda.dll" : "libcuda.so.1", "driver") {}

    // Returns the number of GPUs.
    int initialise() const;
    // Makes the GPU's primary context current, and returns it.
    void* use(int gpu);
    int device(int gpu) const;

    template <typename T>
    DeviceAddress upload(const std::vector<T>& values) const {
        DeviceAddress address = 0;
        call("cuMemAlloc_v2", &address, values.size() * sizeof(T));
        overwrite(address, values);
        return address;
    }
    template <typename T>
    void overwrite(DeviceAddress address, const std::vector<T>& values) const {
        call("cuMemcpyHtoD_v2", address, values.data(), values.size() * sizeof(T));
        call("cuCtxSynchronize");  // a copy from pageable memory may return before it has arrived
    }
    // Concludes the rung if the GPU holds anything else.
    template <typename T>
    void expect(DeviceAddress address, const std::vector<T>& expected, const std::string& what) const {
        std::vector<T> found(expected.size());
        call("cuCtxSynchronize");
        call("cuMemcpyDtoH_v2", found.data(), address, found.size() * sizeof(T));
        if (found != expected) conclude("wrong", what + context + " gave a wrong result, with no error");
    }
};

}  // namespace cuwhy::watch
