#pragma once

#include <optional>
#include <string>
#include <utility>

namespace cuwhy {

// What is wrong and where, in words for the user.
struct Error {
    std::string message;
    int code = 0;  // errno, where the system gave one; the codes of our own are negative
};

template <typename T>
class [[nodiscard]] Result {
public:
    Result(T value) : value_(std::move(value)) {}
    Result(Error error) : error_(std::move(error)) {}

    explicit operator bool() const { return value_.has_value(); }
    T& operator*() { return *value_; }
    const T& operator*() const { return *value_; }
    T* operator->() { return &*value_; }
    const T* operator->() const { return &*value_; }
    T value_or(T fallback) const { return value_.value_or(std::move(fallback)); }
    const Error& error() const { return error_; }

private:
    std::optional<T> value_;
    Error error_;
};

// The value of a Result that only succeeds or fails.
struct Done {};

}  // namespace cuwhy
