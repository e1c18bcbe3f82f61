#include "read/dumps/kernel_faults.hpp"

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

// "void at::scale<float>(float*, int)" is "at::scale".
std::string kernel_name(std::string_view declaration) {
    static const Pattern unnamed(R"(\(anonymous namespace\)::|<unnamed>::|^void )");
    const auto name = unnamed.replace_all(declaration, "");
    return std::string(
        trim(std::string_view(name).substr(0, std::min(name.find_first_of("<("), std::size_t{200}))));
}

std::optional<Frame> kernel_frame(std::string_view text) {
    static const Pattern forms[] = {
        // compute-sanitizer, which has put a colon or a plus before the offset.
        Pattern(R"(^=+ +at (?P<name>\D.*)[+:]0x\w+(?: in (?P<file>.+):(?P<line>\d+))?$)"),
        // cuda-memcheck, and compute-sanitizer before 2023.
        Pattern(R"(^=+ +at 0x\w+ in (?:(?P<file>[^(<]+?):(?P<line>\d+):)?(?P<name>.+)$)"),
        // cuda-gdb
        Pattern(R"(^(?:#0 +(?:0x\w+ in )?|0x\w+ in )(?P<name>.+?)(?: at (?P<file>\S+):(?P<line>\d+).*)?$)")};
    for (const auto& form : forms) {
        const auto match = form.search(text);
        if (!match) continue;
        return Frame{std::string(form.named(*match, "file")), small_number(form.named(*match, "line")),
                     kernel_name(form.named(*match, "name"))};
    }
    return std::nullopt;
}

}  // namespace

void KernelFaultReader::read(std::string_view text, const Place& place) {
    constexpr int kLinesToTheKernel = 10;
    static const Pattern fault(
        R"(^(?:=+ (Invalid __\w+__ \w+ of size \d+(?: bytes)?)|CUDA Exception: (.{1,80}))$)");
    if (!fault_.frames.empty()) return;
    const bool may_start = text.starts_with("====") || text.starts_with("CUDA Exception");
    if (const auto match = may_start ? fault.search(text) : std::nullopt) {
        fault_ = {.kind = CallStack::Kind::kernel,
                  .place = place,
                  .fault = std::string((*match)[1]).append((*match)[2])};
        lines_left_ = kLinesToTheKernel;
    } else if (lines_left_ > 0) {
        --lines_left_;
        if (auto frame = kernel_frame(text); frame && !frame->function.empty() && frame->function != "??") {
            fault_.frames = {std::move(*frame)};
            lines_left_ = 0;
        }
    }
}

std::optional<CallStack> KernelFaultReader::finish() {
    return fault_.frames.empty() ? std::nullopt : std::optional(std::move(fault_));
}

}  // namespace cuwhy::read
