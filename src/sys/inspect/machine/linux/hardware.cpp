#include "inspect/machine/machine.hpp"

namespace cuwhy::inspect {

void survey_hardware(Loaders& loaders, const Request& request) {
    auto& survey = loaders.survey;
    survey_platform(survey);
    survey_kernel(survey);
    survey_driver(loaders);
    survey_gpus(loaders, request.nvml_command);
    if (!request.paths.empty()) return;
    survey_rdma(survey, request.past);
    if (request.past) survey_past_errors(survey);
    survey_jit_cache(survey);
}

}  // namespace cuwhy::inspect
