#pragma once

#include <span>
#include <string_view>

#include "model/fact_name.hpp"

// The rows of knowledge/tables/*.tsv, less their sources. Each struct repeats its file's header.
namespace cuwhy::knowledge {

// `?` ends an unverified cell, `-` is unknown, and `none` is known to be absent.
struct Cell {
    std::string_view raw;

    constexpr bool verified() const { return !raw.ends_with('?') && raw != "-"; }
    // Empty if unknown or absent.
    constexpr std::string_view text() const {
        const auto bare = raw.ends_with('?') ? raw.substr(0, raw.size() - 1) : raw;
        return bare == "-" || bare == "none" ? std::string_view{} : bare;
    }
};

struct CudaReleasesRow {
    Cell cuda, min_driver_linux, min_driver_windows, minor_compat_linux, minor_compat_windows, min_sm, max_sm,
        max_gcc, max_clang, msvc, cudart_soname, ptx_isa, notes;
};
struct CudnnReleasesRow {
    Cell version, cudnn_version, cuda, min_sm, max_sm, soname, notes;
};
// How a value is spelt. `usage` is a size that holds for one moment; a `word` is one of the listed values.
enum class FactType { text, word, version, cuda, cudnn, driver, capability, archs, bytes, usage };
struct FactsRow {
    Cell name;
    FactType type;
    Cell values, meaning;
};
struct GpuChipsRow {
    Cell chip, compute_capability, architecture;
};
struct GpusRow {
    Cell name, compute_capability, architecture, memory_gib, chip, pci_device_ids;
};
struct JaxBuildsRow {
    Cell version, cuda, cudnn, sass, ptx, python, native_windows_gpu;
};
struct KnownBugsRow {
    Cell fact, versions, cuda, gpus, signatures, defect, remedy;
};
struct NvidiaWheelsRow {
    Cell stem, name, folder, abi_cuda11, abi_cuda12, abi_cuda13, apart;
};
struct ProgramsRow {
    Cell name, kind, framework, module, label;
};
struct ReleaseTraitsRow {
    Cell name, versions, meaning;
};
struct RemovalsRow {
    Cell framework, release, what;
};
struct SourcePackagesRow {
    Cell name;
};
struct StatusCodesRow {
    Cell library, number, name, message, sticky;
};
struct TensorflowBuildsRow {
    Cell version, gpu_package, cuda, cudnn, sass, ptx, python, native_windows_gpu;
};
struct TorchBuildsRow {
    Cell version, cuda, tag, pip_default, cudnn, sass, ptx, python, notes;
};
struct TorchCompanionsRow {
    Cell torch, torchvision, torchaudio, triton, xformers;
};
struct TorchFramesRow {
    Cell file, function, line, versions, versions_inferred, owner, calls, python;
};
struct WithheldBuildsRow {
    Cell framework, versions, cuda, windows_only, python, why;
};
struct XidRow {
    Cell xid, name, mnemonic, usual_origin, possible_origins, action, nvidia_action_code, status;
};

std::span<const CudaReleasesRow> cuda_releases_table();
std::span<const CudnnReleasesRow> cudnn_releases_table();
std::span<const FactsRow> facts_table();
std::span<const GpuChipsRow> gpu_chips_table();
std::span<const GpusRow> gpus_table();
std::span<const JaxBuildsRow> jax_builds_table();
std::span<const KnownBugsRow> known_bugs_table();
std::span<const NvidiaWheelsRow> nvidia_wheels_table();
std::span<const ProgramsRow> programs_table();
std::span<const ReleaseTraitsRow> release_traits_table();
std::span<const RemovalsRow> removals_table();
std::span<const SourcePackagesRow> source_packages_table();
std::span<const StatusCodesRow> status_codes_table();
std::span<const TensorflowBuildsRow> tensorflow_builds_table();
std::span<const TorchBuildsRow> torch_builds_table();
std::span<const TorchCompanionsRow> torch_companions_table();
std::span<const TorchFramesRow> torch_frames_table();
std::span<const WithheldBuildsRow> withheld_builds_table();
std::span<const XidRow> xid_table();

// `library` is a value of status-codes.tsv's first column.
const StatusCodesRow* find_status(std::string_view library, std::string_view number);
FactType type_of(const FactName& name);
const ProgramsRow& program_of(ProgramId name);
const XidRow* find_xid(std::string_view number);

}  // namespace cuwhy::knowledge
