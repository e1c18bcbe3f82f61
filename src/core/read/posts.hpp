#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/evidence.hpp"

namespace cuwhy::read {

// Finds where one person's words end and another's begin in a pasted thread. An author's later posts
// share the number of their first.
class PostSplitter {
public:
    // Whether the line is a post's header, and so holds nothing else.
    bool read(std::string_view text);
    int current() const { return current_; }
    bool is_full() const { return is_full_; }
    // A rule or a "same here" may as well be part of one report. This says which posts to join again:
    // post numbers, by the number that each had while reading.
    std::vector<int> settle(const std::vector<Symptom>& symptoms, const std::vector<Fact>& facts) const;

private:
    void start_post(bool doubtful);

    int current_ = 0;
    bool after_blank_ = true;
    bool is_full_ = false;
    std::string previous_line_;
    std::map<std::string, int> post_of_author_;
    std::vector<int> continues_{-1};  // for a doubtful post, the one that it may continue
};

}  // namespace cuwhy::read
