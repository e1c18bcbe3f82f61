#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/report.hpp"

namespace cuwhy::render {

// Indented JSON, written in order. Strings come out as valid UTF-8 with every unprintable character
// escaped, C1 and bidirectional controls included, so the result is safe on a terminal too.
class JsonWriter {
public:
    JsonWriter& key(std::string_view name);
    void string(std::string_view value);
    void number(std::int64_t value);
    void boolean(bool value);
    void null();

    template <typename Body>
    void object(const Body& write_members) {
        open('{');
        write_members();
        close('}');
    }
    template <typename Items, typename Write>
    void array(const Items& items, const Write& write_item) {
        open('[');
        for (const auto& item : items) write_item(item);
        close(']');
    }
    // An array with an object for each item.
    template <typename Items, typename Write>
    void objects(const Items& items, const Write& write_members) {
        array(items, [&](const auto& item) { object([&] { write_members(item); }); });
    }
    void strings(const std::vector<std::string>& values);
    // A member that is left out if its value is empty.
    void optional(std::string_view name, std::string_view value);

    // The document, ending in a line feed.
    std::string str() const { return text_ + "\n"; }

private:
    void start_value();
    void open(char bracket);
    void close(char bracket);
    void new_line();

    std::string text_;
    int depth_ = 0;
    bool after_key_ = false;
    bool first_ = true;
};

// These write members into an open object.
void write_place(JsonWriter& json, const Place& place);
void write_install(JsonWriter& json, const std::vector<Install>& packages);
void write_fact(JsonWriter& json, const Fact& fact);

}  // namespace cuwhy::render
