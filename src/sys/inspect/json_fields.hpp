#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

// Other programs' JSON: what is absent, null or of another type reads as empty.
namespace cuwhy::inspect {

inline const nlohmann::json& member_at(const nlohmann::json& object, const char* key) {
    static const nlohmann::json absent;
    return object.contains(key) ? object[key] : absent;
}

inline std::string text_at(const nlohmann::json& object, const char* key) {
    return member_at(object, key).is_string() ? object[key].get<std::string>() : "";
}

inline std::vector<std::string> texts_at(const nlohmann::json& object, const char* key) {
    std::vector<std::string> texts;
    for (const auto& item : member_at(object, key)) {
        if (item.is_string()) texts.push_back(item.get<std::string>());
    }
    return texts;
}

}  // namespace cuwhy::inspect
