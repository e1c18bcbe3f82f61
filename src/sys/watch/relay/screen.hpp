#pragma once

#include <string>
#include <vector>

// What a job wrote to a console that it has to itself, from the console's rows before and after.
namespace cuwhy::watch {

// `rows` are padded with spaces. One that is full goes on in the next.
std::vector<std::string> lines_of_rows(const std::vector<std::string>& rows);

struct ScreenText {
    std::string text;
    bool is_whole = true;  // its start had not scrolled away
};

ScreenText written_between(const std::vector<std::string>& before, const std::vector<std::string>& after);

}  // namespace cuwhy::watch
