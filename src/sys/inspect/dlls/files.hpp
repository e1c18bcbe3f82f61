#pragma once

#include "formats/binary/pe_tables.hpp"
#include "inspect/survey.hpp"

namespace cuwhy::inspect {

// An open Windows binary whose imports could be read.
class Dll {
public:
    explicit Dll(formats::Pe headers) : pe(std::move(headers)) {}
    // True also if its exports cannot be read.
    bool offers(std::string_view symbol) const;
    // Empty if it tells none.
    std::string version() const;

    const formats::Pe pe;
    std::vector<formats::DllImport> imports;

private:
    const Result<std::map<std::string_view, std::uint32_t>>& exports() const;

    mutable std::optional<Result<std::map<std::string_view, std::uint32_t>>> exports_;
};
using SharedDll = std::shared_ptr<const Dll>;

// The files of one Windows, whether cuwhy runs on it or only sees its drive.
class DllFiles {
public:
    // `near` is any path on that drive.
    DllFiles(Survey& of, const std::string& near);

    // The path of the folder's file, whatever the case of its name; empty if there is none.
    std::string find(const std::string& folder, std::string_view name);
    // An error with no code is about the file's content, and does not name the file.
    Result<SharedDll> open(const std::string& path);

    Survey& survey;
    std::string windows;  // that folder; empty if it is not to be seen
    std::string system;   // its System32

private:
    std::map<std::string, std::map<std::string, std::string>> listings_;
    std::map<std::string, std::weak_ptr<const Dll>> open_;
};

}  // namespace cuwhy::inspect
