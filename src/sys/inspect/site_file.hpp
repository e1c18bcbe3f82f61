#pragma once

#include <string>
#include <vector>

#include "host/host.hpp"
#include "model/fact.hpp"

// A site's settings, as docs/site.md describes them.
namespace cuwhy::inspect {

struct Site {
    std::string path;  // empty if there are none
    std::vector<std::string> gpus;
    std::vector<std::string> drivers;  // the oldest first
    Facts rules;                       // the `site.` facts
    std::string logins;                // the indexes' credentials as lines of a netrc file; never shown
};

// Fails if the file is unreadable or has any mistake, which the error places.
Result<Site> read_site(const host::Host& host);

}  // namespace cuwhy::inspect
