#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/report.hpp"

namespace cuwhy::render {

// Builds a document in order, and keeps the library's header, which is slow to compile, from its callers.
// All that is not ASCII comes out escaped, so the result is safe on a terminal too.
class JsonWriter {
public:
    JsonWriter();
    ~JsonWriter();

    JsonWriter& key(std::string_view name);
    void string(std::string_view value);
    void number(std::int64_t value);
    void boolean(bool value);
    void null();

    template <typename Body>
    void object(const Body& write_members) {
        open_object();
        write_members();
        close();
    }
    template <typename Items, typename Write>
    void array(const Items& items, const Write& write_item) {
        open_array();
        for (const auto& item : items) write_item(item);
        close();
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
    std::string str() const;

private:
    struct Tree;

    void open_object();
    void open_array();
    void close();

    std::unique_ptr<Tree> tree_;
};

// These write members into an open object.
void write_place(JsonWriter& json, const Place& place);
void write_packages(JsonWriter& json, std::string_view name, const std::vector<Install>& packages);
void write_fact(JsonWriter& json, const Fact& fact);

}  // namespace cuwhy::render
