#include "watch/live/driver.hpp"

namespace cuwhy::watch {

int Driver::initialise() const {
    constexpr int kNoDevice = 100;
    int count = 0;
    call("cuInit", 0U);
    call("cuDeviceGetCount", &count);
    if (count == 0) require("cuDeviceGetCount", kNoDevice);
    return count;
}

int Driver::device(int gpu) const {
    int handle = 0;
    call("cuDeviceGet", &handle, gpu);
    return handle;
}

void* Driver::use(int gpu) {
    context = " on GPU " + std::to_string(gpu);
    void* primary = nullptr;
    call("cuDevicePrimaryCtxRetain", &primary, device(gpu));
    call("cuCtxSetCurrent", primary);
    return primary;
}

}  // namespace cuwhy::watch
