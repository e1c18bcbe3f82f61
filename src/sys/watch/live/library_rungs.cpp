#include "watch/live/driver.hpp"
#include "watch/live/rungs.hpp"

namespace cuwhy::watch {
namespace {

using Floats = std::vector<float>;
constexpr float kOne = 1;
constexpr float kZero = 0;
constexpr int kSide = 16;

// Small whole numbers, whose sums of products are exact in any order, and in TF32 too.
Floats small_numbers(int count, int period) {
    Floats values(count);
    for (int i = 0; i < count; ++i) values[i] = static_cast<float>(i % period - 2);
    return values;
}

// The CUDA runtime inside these libraries uses the primary context too.
Driver on_first_gpu() {
    Driver driver;
    driver.initialise();
    driver.use(0);
    return driver;
}

void* create(const Library& library, const char* function) {
    void* made = nullptr;
    library.call(function, &made);
    return made;
}

}  // namespace

std::string try_cublas(const std::string& path) {
    constexpr int kNoTranspose = 0;
    const auto a = small_numbers(kSide * kSide, 5);
    const auto b = small_numbers(kSide * kSide, 7);
    Floats product(a.size());
    for (int cell = 0; cell < kSide * kSide; ++cell) {  // column by column
        for (int k = 0; k < kSide; ++k)
            product[cell] += a[k * kSide + cell % kSide] * b[cell / kSide * kSide + k];
    }

    const Driver driver = on_first_gpu();
    const Library cublas(path, "cublas");
    void* handle = create(cublas, "cublasCreate_v2");
    const auto out = driver.upload(Floats(product.size()));
    cublas.call("cublasSgemm_v2", handle, kNoTranspose, kNoTranspose, kSide, kSide, kSide, &kOne,
                driver.upload(a), kSide, driver.upload(b), kSide, &kZero, out, kSide);
    driver.expect(out, product, "a cuBLAS product");
    return path;
}

std::string try_cudnn(const std::string& path) {
    constexpr int kNchw = 0;
    constexpr int kFloat = 0;
    constexpr int kCrossCorrelation = 1;
    constexpr int kImplicitGemm = 0;  // needs no workspace
    constexpr int kWindow = 3;
    constexpr int kOutSide = kSide - kWindow + 1;
    const auto image = small_numbers(kSide * kSide, 5);
    const auto weights = small_numbers(kWindow * kWindow, 7);
    Floats filtered(kOutSide * kOutSide);
    for (int cell = 0; cell < kOutSide * kOutSide; ++cell) {
        for (int k = 0; k < kWindow * kWindow; ++k)
            filtered[cell] +=
                weights[k] * image[(cell / kOutSide + k / kWindow) * kSide + cell % kOutSide + k % kWindow];
    }

    const Driver driver = on_first_gpu();
    Library cudnn(path, "cudnn9");
    // cuDNN 9 counts its versions from 90000, and numbers its statuses anew.
    if (cudnn.attempt<std::size_t>("cudnnGetVersion") < 90000) cudnn.statuses = "cudnn<=8";
    void* handle = create(cudnn, "cudnnCreate");
    void* input = create(cudnn, "cudnnCreateTensorDescriptor");
    void* output = create(cudnn, "cudnnCreateTensorDescriptor");
    void* filter = create(cudnn, "cudnnCreateFilterDescriptor");
    void* convolution = create(cudnn, "cudnnCreateConvolutionDescriptor");
    cudnn.call("cudnnSetTensor4dDescriptor", input, kNchw, kFloat, 1, 1, kSide, kSide);
    cudnn.call("cudnnSetTensor4dDescriptor", output, kNchw, kFloat, 1, 1, kOutSide, kOutSide);
    cudnn.call("cudnnSetFilter4dDescriptor", filter, kFloat, kNchw, 1, 1, kWindow, kWindow);
    cudnn.call("cudnnSetConvolution2dDescriptor", convolution, 0, 0, 1, 1, 1, 1, kCrossCorrelation, kFloat);
    const auto out = driver.upload(Floats(filtered.size()));
    cudnn.call("cudnnConvolutionForward", handle, &kOne, input, driver.upload(image), filter,
               driver.upload(weights), convolution, kImplicitGemm, DeviceAddress{0}, std::size_t{0}, &kZero,
               output, out);
    driver.expect(out, filtered, "a cuDNN convolution");
    return path;
}

}  // namespace cuwhy::watch
