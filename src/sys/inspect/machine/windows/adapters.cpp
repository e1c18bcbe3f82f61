#include "compat/gpus.hpp"
#include "host/windows/win32.hpp"
#include "inspect/machine/windows/topics.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"

// After windows.h.
#include <cfgmgr32.h>
#include <setupapi.h>

namespace cuwhy::inspect {
namespace {

constexpr const char* kSource = "Device Manager";

struct Adapter {
    std::string name;
    bool is_nvidias = false;
    bool is_present = true;
    ULONG problem = 0;
};

std::string property_of(HDEVINFO devices, SP_DEVINFO_DATA& device, DWORD property) {
    std::wstring text(2048, L'\0');
    SetupDiGetDeviceRegistryPropertyW(devices, &device, property, nullptr,
                                      reinterpret_cast<BYTE*>(text.data()), static_cast<DWORD>(text.size()),
                                      nullptr);
    return std::string(trim(replace_all(host::narrow(text), {"\0", 1}, " ")));
}

// By their PCI class, since one without a driver is not listed among the displays.
std::vector<Adapter> list_adapters() {
    static const Pattern display(R"(VEN_(\w{4})&DEV_(\w{4})&CC_03)");
    std::vector<Adapter> adapters;
    const HDEVINFO devices = SetupDiGetClassDevsW(nullptr, L"PCI", nullptr, DIGCF_ALLCLASSES);
    SP_DEVINFO_DATA device{.cbSize = sizeof device};
    for (DWORD index = 0; SetupDiEnumDeviceInfo(devices, index, &device) != 0; ++index) {
        const auto ids = property_of(devices, device, SPDRP_HARDWAREID);
        const auto match = display.search(ids);
        if (!match) continue;
        Adapter adapter{property_of(devices, device, SPDRP_DEVICEDESC), (*match)[1] == "10DE"};
        if (const auto model =
                adapter.is_nvidias ? compat::find_gpu_by_pci_id(lower((*match)[2])) : std::nullopt)
            adapter.name = model->name;
        ULONG status = 0;
        adapter.is_present =
            CM_Get_DevNode_Status(&status, &adapter.problem, device.DevInst, 0) != CR_NO_SUCH_DEVINST;
        adapters.push_back(std::move(adapter));
    }
    SetupDiDestroyDeviceInfoList(devices);
    return adapters;
}

}  // namespace

void survey_adapters(Survey& survey) {
    const auto adapters = list_adapters();
    int count = 0;
    for (const auto& [name, is_nvidias, is_present, problem] : adapters) {
        if (is_nvidias && is_present) ++count;
        if (!is_nvidias) {
            if (is_present) survey.note("pci.other_gpu", name, kSource);
        } else if (!is_present) {
            survey.quote("pci.absent_gpu", name, {}, kSource,
                         "Windows knows the " + name + ", but does not see it now");
        } else if (problem != 0) {
            survey.quote("pci.problem", std::to_string(problem), name, kSource,
                         "the " + name + " has problem code " + std::to_string(problem));
        } else {
            survey.note("pci.gpu", name, kSource, std::to_string(count - 1));
        }
    }
    // A virtual machine may show no PCI bus at all.
    if (!adapters.empty()) survey.note("pci.gpus", std::to_string(count), kSource);
}

}  // namespace cuwhy::inspect
