#pragma once

#include "app/explain.hpp"

// Diagnosing on behalf of a Python process that is still running.
namespace cuwhy::app {

struct PythonProcess {
    int pid = 0;
    std::string executable;
    std::string prefix;
    std::string memory_snapshot;
    std::vector<std::string> facts;  // NAME=VALUE, of the modules that it has imported
};

// Adds the machine, the process's environment and the libraries that it has loaded to what the traceback
// tells.
Result<Report> explain_in_python(ByteSource& traceback, const std::string& source,
                                 const PythonProcess& process, const ExplainOptions& options);

Result<Report> check_in_python(const PythonProcess& process, MachineOptions options,
                               const std::vector<std::string>& paths);

}  // namespace cuwhy::app
