#include "advise/prescribe/prescribers.hpp"

namespace cuwhy::advise {

Fixes prescribe(knowledge::Prescriber prescriber, const Facts& facts) {
    using knowledge::Prescriber;
    switch (prescriber) {
        case Prescriber::build_for_driver:
            return build_for_driver(facts);
        case Prescriber::build_for_gpu:
            return build_for_gpu(facts);
        case Prescriber::caffe_engine:
            return caffe_engine(facts);
        case Prescriber::companions:
            return matching_companions(facts);
        case Prescriber::cuda_build:
            return cuda_build(facts);
        case Prescriber::driver_path:
            return driver_path(facts);
        case Prescriber::extension_rebuild:
            return extension_rebuild(facts);
        case Prescriber::fragmentation:
            return fragmentation(facts);
        case Prescriber::framework_libraries:
            return framework_libraries(facts);
        case Prescriber::library_packages:
            return library_packages(facts);
        case Prescriber::library_path:
            return library_path(facts);
        case Prescriber::memory_holders:
            return memory_holders(facts);
        case Prescriber::missing_library:
            return missing_library(facts);
        case Prescriber::next_release:
            return next_release(facts);
        case Prescriber::period_environment:
            return period_environment(facts);
        case Prescriber::toolkit:
            return matching_toolkit(facts);
        case Prescriber::whole_environment:
            return whole_environment(facts);
        case Prescriber::none:
            break;
    }
    return {};
}

}  // namespace cuwhy::advise
