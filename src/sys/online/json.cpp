#include "online/json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "util/url.hpp"

namespace cuwhy::answers {
namespace {

const nlohmann::json& json_at(const std::shared_ptr<const void>& node) {
    static const nlohmann::json kNull;
    return node ? *static_cast<const nlohmann::json*>(node.get()) : kNull;
}

}  // namespace

std::optional<Json> Json::parse(std::string_view text) {
    auto root = std::make_shared<nlohmann::json>(nlohmann::json::parse(text, nullptr, false));
    if (!root->is_structured()) return std::nullopt;
    Json json;
    json.node_ = std::move(root);
    return json;
}

Json Json::operator[](std::string_view key) const {
    const auto& value = json_at(node_);
    Json member;
    if (const auto found = value.find(key); found != value.end() && !found->is_null())
        member.node_ = {node_, &*found};
    return member;
}

bool Json::is_list() const {
    return json_at(node_).is_array();
}

std::vector<Json> Json::items() const {
    std::vector<Json> items;
    if (!is_list()) return items;
    for (const auto& item : json_at(node_)) items.emplace_back().node_ = {node_, &item};
    return items;
}

std::string Json::text() const {
    return json_at(node_).is_string() ? json_at(node_).get<std::string>() : "";
}

std::string Json::address() const {
    return is_web_address(text()) ? text() : "";
}

std::int64_t Json::number() const {
    constexpr double kLargest = 1e12;
    const auto& value = json_at(node_);
    return value.is_number() ? static_cast<std::int64_t>(std::clamp(value.get<double>(), -kLargest, kLargest))
                             : 0;
}

bool Json::flag() const {
    return json_at(node_) == true;
}

}  // namespace cuwhy::answers
