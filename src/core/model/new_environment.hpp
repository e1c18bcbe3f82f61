#pragma once

#include "model/report.hpp"

namespace cuwhy {

// What `fix --into` plans, and then what came of it.
struct NewEnvironment {
    enum class State { unneeded, planned, failed, faulty, ready };
    struct Remark {
        std::string package;
        std::string text;
    };

    State state = State::unneeded;
    Report before;
    bool from_log = false;

    std::string old_path;
    std::string path;
    CauseId cause;
    std::string summary;  // of that cause
    Fix fix;
    std::vector<Install> carried;            // without a version where another Python rules that out
    std::vector<std::string> for_installer;  // the old framework's runtime
    std::vector<Remark> not_carried;         // and why
    std::vector<std::string> commands;
    std::uint64_t old_bytes = 0;
    std::optional<std::uint64_t> free_bytes;

    std::string failure;
    std::uint64_t bytes = 0;
    std::vector<Remark> changed;  // the carried packages that the installer had to move, and how
    std::vector<std::string> imported;
    std::vector<Remark> not_imported;  // with the error
    Report after;
    std::string all_well;  // its words if it has no fault
    std::string switch_command;
};

}  // namespace cuwhy
