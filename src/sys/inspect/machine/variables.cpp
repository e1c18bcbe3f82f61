#include "inspect/machine/machine.hpp"
#include "util/text.hpp"

namespace cuwhy::inspect {
namespace {

// Whole names, because a prefix would let in NVIDIA_API_KEY and Terraform's TF_VAR_password.
constexpr std::string_view kSharedVariables =
    "BNB_CUDA_VERSION "
    "CUBLAS_WORKSPACE_CONFIG CUDA_CACHE_DISABLE CUDA_CACHE_MAXSIZE CUDA_CACHE_PATH CUDA_DEVICE_ORDER "
    "CUDA_DISABLE_PTX_JIT CUDA_FORCE_PTX_JIT CUDA_HOME CUDA_LAUNCH_BLOCKING CUDA_MODULE_LOADING "
    "CUDA_MPS_PIPE_DIRECTORY CUDA_PATH CUDA_VISIBLE_DEVICES GLOO_SOCKET_IFNAME JAX_PLATFORMS LD_LIBRARY_PATH "
    "LD_PRELOAD NCCL_DEBUG NCCL_IB_DISABLE NCCL_IB_GID_INDEX NCCL_IB_HCA NCCL_NET NCCL_NET_GDR_LEVEL "
    "NCCL_P2P_DISABLE NCCL_P2P_LEVEL NCCL_SHM_DISABLE NCCL_SOCKET_IFNAME NVIDIA_DRIVER_CAPABILITIES "
    "NVIDIA_VISIBLE_DEVICES PYTHONNOUSERSITE PYTHONPATH PYTORCH_ALLOC_CONF PYTORCH_CUDA_ALLOC_CONF "
    "TF_FORCE_GPU_ALLOW_GROWTH TF_GPU_ALLOCATOR TORCH_CUDA_ARCH_LIST XLA_PYTHON_CLIENT_ALLOCATOR "
    "XLA_PYTHON_CLIENT_MEM_FRACTION XLA_PYTHON_CLIENT_PREALLOCATE";

}  // namespace

void survey_variables(Survey& survey) {
    for (const auto name : words(kSharedVariables)) {
        if (const auto value = survey.host.variable(name)) survey.note(FactName::of("env.", name), *value);
    }
}

}  // namespace cuwhy::inspect
