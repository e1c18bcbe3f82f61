#pragma once

#include <chrono>
#include <utility>

namespace cuwhy {

// While one lives, long work on its thread stops early once the time has come. Whoever set it must then
// discard the result.
class Deadline {
public:
    using Time = std::chrono::steady_clock::time_point;

    explicit Deadline(Time time) : outer_(std::exchange(current_, time)) {}
    Deadline(const Deadline&) = delete;
    Deadline& operator=(const Deadline&) = delete;
    ~Deadline() { current_ = outer_; }

    static Time current() { return current_; }
    static bool has_passed() {
        return current_ != Time::max() && std::chrono::steady_clock::now() > current_;
    }

private:
    static inline thread_local Time current_ = Time::max();
    Time outer_;
};

}  // namespace cuwhy
