#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cuwhy::answers {

// A stranger's JSON: whatever is absent or of another type reads as empty, zero or false.
class Json {
public:
    static std::optional<Json> parse(std::string_view text);

    Json operator[](std::string_view key) const;
    bool present() const { return node_ != nullptr; }
    bool is_list() const;
    std::vector<Json> items() const;
    std::string text() const;
    // Empty unless it is a web address.
    std::string address() const;
    // Clamped, so that sums cannot overflow.
    std::int64_t number() const;
    bool flag() const;

private:
    std::shared_ptr<const void> node_;
};

}  // namespace cuwhy::answers
