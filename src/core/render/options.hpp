#pragma once

#include <string>
#include <vector>

namespace cuwhy::render {

struct Style {
    int width = 100;
    bool colour = false;
};

// How a report's diagnoses relate to each other.
enum class Mode {
    rivals,      // explain and run: candidates for one failure
    independent  // check and fleet: each is a fault of its own
};

struct Options {
    Style style;
    Mode mode = Mode::rivals;
    bool all = false;                        // leave nothing out to fit a screen
    std::string all_well;                    // said in place of the usual words when nothing was found
    std::vector<std::string> private_users;  // to redact, besides the names that the text gives away
    std::vector<std::string> private_hosts;
    bool every_fix = false;    // show all of a leader's fixes, however long that makes it
    bool asks_itself = false;  // the caller puts the question, so the text leaves it out
};

}  // namespace cuwhy::render
