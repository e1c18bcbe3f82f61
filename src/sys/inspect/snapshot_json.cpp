#include "inspect/snapshot_json.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "util/count_bytes.hpp"

namespace cuwhy::inspect {
namespace {

using Json = nlohmann::ordered_json;
constexpr int kSnapshotSchema = 1;

void put(Json& object, const char* key, const std::string& text) {
    if (!text.empty()) object[key] = text;
}

Json to_json(const Fact& fact) {
    Json json{{"name", fact.name.str()}, {"value", fact.value}, {"origin", name_of(fact.origin)}};
    put(json, "subject", fact.subject);
    put(json, "source", fact.place.source);
    put(json, "member", fact.place.member);
    if (fact.place.line != 0) json["line"] = fact.place.line;
    if (fact.place.gpu) json["gpu"] = *fact.place.gpu;
    put(json, "text", fact.text);
    for (const auto& name : fact.from) json["from"].push_back(name.str());
    put(json, "reasoning", fact.reasoning);
    if (fact.assumed) json["assumed"] = true;
    return json;
}

Json to_json(const FileSummary& file) {
    Json json{{"path", file.path}};
    put(json, "member", file.member);
    put(json, "kind", file.kind);
    put(json, "cpu", file.cpu);
    put(json, "version", file.version);
    put(json, "runtime", file.runtime);
    put(json, "problem", file.problem);
    json["sass"] = file.sass;
    json["ptx"] = file.ptx;
    json["symbols_wanted"] = file.symbols_wanted;
    json["symbols_offered"] = file.symbols_offered;
    json["needed"] = Json::array();
    for (const auto& needed : file.needed) {
        Json entry{{"name", needed.name}, {"path", needed.path.empty() ? Json() : Json(needed.path)}};
        put(entry, "needed_by", needed.needed_by);
        put(entry, "found_by", needed.found_by);
        put(entry, "version", needed.version);
        if (needed.is_delayed) entry["delayed"] = true;
        json["needed"].push_back(std::move(entry));
    }
    return json;
}

// A field that is absent or null reads as empty; one of another type throws.
template <typename T = std::string>
T field(const nlohmann::json& object, const char* key) {
    const auto found = object.find(key);
    return found == object.end() || found->is_null() ? T{} : found->get<T>();
}

// Not a copy, since copying a value recurses.
const nlohmann::json::array_t& list_field(const nlohmann::json& object, const char* key) {
    static const nlohmann::json::array_t none;
    const auto found = object.find(key);
    if (found == object.end() || found->is_null()) return none;
    return found->get_ref<const nlohmann::json::array_t&>();
}

Fact fact_from(const nlohmann::json& json) {
    Fact fact{FactName::read(json.at("name").get<std::string>()), json.at("value").get<std::string>(),
              Origin::measured, field(json, "subject")};
    for (const auto origin : {Origin::claimed, Origin::inferred, Origin::printed, Origin::given}) {
        if (name_of(origin) == field(json, "origin")) fact.origin = origin;
    }
    fact.place = {.source = field(json, "source"),
                  .member = field(json, "member"),
                  .line = field<std::uint64_t>(json, "line")};
    if (json.contains("gpu")) fact.place.gpu = field<int>(json, "gpu");
    fact.text = field(json, "text");
    for (const auto& name : field<std::vector<std::string>>(json, "from"))
        fact.from.push_back(FactName::read(name));
    fact.reasoning = field(json, "reasoning");
    fact.assumed = field<bool>(json, "assumed");
    return fact;
}

FileSummary file_from(const nlohmann::json& json) {
    FileSummary file{json.at("path").get<std::string>(),
                     field(json, "member"),
                     field(json, "kind"),
                     field(json, "cpu"),
                     field(json, "version"),
                     field(json, "runtime"),
                     field<std::vector<std::string>>(json, "sass"),
                     field<std::vector<std::string>>(json, "ptx")};
    for (const auto& entry : list_field(json, "needed")) {
        file.needed.push_back({field(entry, "name"), field(entry, "path"), field(entry, "needed_by"),
                               field(entry, "found_by"), field(entry, "version"),
                               field<bool>(entry, "delayed")});
    }
    file.symbols_wanted = field<std::size_t>(json, "symbols_wanted");
    file.symbols_offered = field<std::size_t>(json, "symbols_offered");
    file.problem = field(json, "problem");
    return file;
}

Result<Snapshot> snapshot_from(const nlohmann::json& json) {
    if (field(json, "kind") != "snapshot")
        return Error{"not a snapshot; make one with `cuwhy inspect --json`"};
    if (const auto schema = json.at("schema").get<std::int64_t>(); schema != kSnapshotSchema) {
        return Error{
            fmt::format("a snapshot of schema {}, and this cuwhy reads schema {}", schema, kSnapshotSchema)};
    }
    Snapshot snapshot{.host = field(json, "host"),
                      .warnings = field<std::vector<std::string>>(json, "warnings")};
    for (const auto& fact : list_field(json, "facts")) snapshot.facts.add(fact_from(fact));
    for (const auto& file : list_field(json, "files")) snapshot.files.push_back(file_from(file));
    return snapshot;
}

}  // namespace

std::string write_snapshot(const Snapshot& snapshot) {
    Json json{{"schema", kSnapshotSchema}, {"kind", "snapshot"},     {"host", snapshot.host},
              {"facts", Json::array()},    {"files", Json::array()}, {"warnings", snapshot.warnings}};
    for (const auto& fact : snapshot.facts) json["facts"].push_back(to_json(fact));
    for (const auto& file : snapshot.files) json["files"].push_back(to_json(file));
    return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

Result<Snapshot> read_snapshot(std::string_view json) {
    // Each value takes memory, however few its bytes. The largest snapshot that can be read has fewer.
    constexpr std::ptrdiff_t kMostValues = 4'000'000;
    if (most_bracketed_values(json) > kMostValues)
        return Error{"too large for a snapshot, at over 4 million values"};
    try {
        return snapshot_from(nlohmann::json::parse(json));
    } catch (const Json::parse_error& error) {
        return Error{fmt::format(
            "not JSON, or cut short (at byte {}); make a snapshot with `cuwhy inspect --json`", error.byte)};
    } catch (const Json::exception& error) {
        const std::string_view what = error.what();
        return Error{fmt::format("a damaged snapshot: {}", what.substr(what.find(']') + 2))};
    }
}

}  // namespace cuwhy::inspect
