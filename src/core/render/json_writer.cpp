#include "render/json_writer.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace cuwhy::render {

struct JsonWriter::Tree {
    using Json = nlohmann::ordered_json;

    Json& add(Json value) {
        Json& place = open.empty()              ? root
                      : open.back()->is_array() ? open.back()->emplace_back()
                                                : (*open.back())[key];
        return place = std::move(value);
    }

    Json root;
    std::vector<Json*> open;  // only the last grows, so none of them moves
    std::string key;
};

JsonWriter::JsonWriter() : tree_(std::make_unique<Tree>()) {}

JsonWriter::~JsonWriter() = default;

void JsonWriter::open_object() {
    tree_->open.push_back(&tree_->add(Tree::Json::object()));
}

void JsonWriter::open_array() {
    tree_->open.push_back(&tree_->add(Tree::Json::array()));
}

void JsonWriter::close() {
    tree_->open.pop_back();
}

JsonWriter& JsonWriter::key(std::string_view name) {
    tree_->key = name;
    return *this;
}

void JsonWriter::string(std::string_view value) {
    tree_->add(value);
}

void JsonWriter::number(std::int64_t value) {
    tree_->add(value);
}

void JsonWriter::boolean(bool value) {
    tree_->add(value);
}

void JsonWriter::null() {
    tree_->add(nullptr);
}

std::string JsonWriter::str() const {
    return tree_->root.dump(2, ' ', /*ensure_ascii=*/true, Tree::Json::error_handler_t::replace) + "\n";
}

void JsonWriter::strings(const std::vector<std::string>& values) {
    array(values, [&](const std::string& value) { string(value); });
}

void JsonWriter::optional(std::string_view name, std::string_view value) {
    if (!value.empty()) key(name).string(value);
}

void write_place(JsonWriter& json, const Place& place) {
    json.optional("source", place.source);
    json.optional("member", place.member);
    if (place.cell > 0) json.key("cell").number(place.cell);
    if (place.line > 0) json.key("line").number(static_cast<std::int64_t>(place.line));
    if (place.post > 0 || place.is_in_headed_thread) json.key("post").number(std::max(place.post, 1));
    if (place.attempt > 0) json.key("attempt").number(place.attempt);
    json.optional("pod", place.pod);
    json.optional("container", place.container);
    if (place.rank) json.key("rank").number(*place.rank);
    json.optional("host", place.host);
    if (place.gpu) json.key("gpu").number(*place.gpu);
}

void write_packages(JsonWriter& json, std::string_view name, const std::vector<Install>& packages) {
    json.key(name).objects(packages, [&](const Install& install) {
        json.key("package").string(install.package);
        json.optional("version", install.version);
        json.optional("cuda", install.cuda);
    });
}

void write_fact(JsonWriter& json, const Fact& fact) {
    json.key("name").string(fact.name);
    json.key("value").string(fact.value);
    json.key("origin").string(name_of(fact.origin));
    json.optional("subject", fact.subject);
    if (!fact.from.empty())
        json.key("from").strings(std::vector<std::string>(fact.from.begin(), fact.from.end()));
    json.optional("reasoning", fact.reasoning);
    if (fact.assumed) json.key("assumed").boolean(true);
    write_place(json, fact.place);
}

}  // namespace cuwhy::render
