#include "read/gpu_table.hpp"

#include <algorithm>
#include <map>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr int kLinesBetweenRows = 4;

Fact table_fact(FactName name, std::string_view value, std::optional<int> gpu, std::string_view row) {
    Fact fact{.name = std::move(name), .value = std::string(trim(value)), .text = std::string(trim(row))};
    fact.place.gpu = gpu;
    return fact;
}

std::string_view compute_mode(std::string_view shown) {
    if (shown.starts_with("E")) return "exclusive";
    return shown.starts_with("P") ? "prohibited" : "default";
}

}  // namespace

bool GpuTableReader::read_csv(std::string_view text, std::vector<Fact>& facts) {
    static const std::map<std::string_view, FactName> kFactOfColumn{
        {"name", FactName("gpu.name")},
        {"compute_cap", FactName("gpu.capability")},
        {"driver_version", FactName("driver.version")},
        {"memory.total [MiB]", FactName("gpu.memory.total")},
        {"memory.used [MiB]", FactName("gpu.memory.used")},
        {"memory.free [MiB]", FactName("gpu.memory.free")},
        {"used_gpu_memory [MiB]", FactName("gpu.process")},
        {"compute_mode", FactName("gpu.compute_mode")}};
    if (csv_columns_.empty() && !contains(text, "[MiB]") && !contains(text, "compute_") &&
        !contains(text, "driver_version")) {
        return false;
    }
    auto cells = split(text, ',');
    for (auto& cell : cells) cell = trim(cell);
    if (std::any_of(cells.begin(), cells.end(), [](auto cell) { return kFactOfColumn.contains(cell); })) {
        csv_columns_.assign(cells.begin(), cells.end());
        gpu_.reset();
        return true;
    }
    if (cells.size() != csv_columns_.size() || text.empty()) {
        csv_columns_.clear();
        return false;
    }
    gpu_ = gpu_.value_or(-1) + 1;
    for (std::size_t i = 0; i < cells.size(); ++i) {
        const auto column = kFactOfColumn.find(csv_columns_[i]);
        if (column == kFactOfColumn.end()) continue;
        std::string value(column->second == "gpu.compute_mode" ? compute_mode(cells[i]) : cells[i]);
        if (column->first.ends_with("[MiB]") && !value.ends_with("MiB")) value += " MiB";
        const bool is_process = column->second == "gpu.process";
        facts.push_back(table_fact(column->second, value, is_process ? std::nullopt : gpu_, text));
        if (is_process) facts.back().subject = cells[0];
    }
    return true;
}

bool GpuTableReader::read(std::string_view text, std::vector<Fact>& facts) {
    static const Pattern row(
        R"((?:^|\|) *(\d{1,2}) +([A-Za-z][^|]{1,40}?) +(?:On|Off|WDDM|TCC|MCDM) *\|? *(?:[0-9A-Fa-f]{4,8}:[0-9A-Fa-f]{2}:|N/A))"
        R"(|(\d+) ?MiB */ *(\d+) ?MiB(?:[ |]*(?:\d+%|N/A|ERR!|Not Supported) +(Default|E\. ?Process|E\. ?Thread|Exclusive\w*|Prohibited))?)"
        R"(|\| *(\d{1,2}) +(?:\S+ +\S+ +)?(\d+) +(?:C|G|C\+G|M|M\+C) +([^|]*?) +(\d+MiB))"
        R"(|(ERR! +ERR!))");
    if (lines_left_ > 0) --lines_left_;
    if (read_csv(text, facts)) return true;
    const bool is_border = text.starts_with("+--") || text.starts_with("|==") || text.starts_with("|--");
    const auto has_cells = [&] {
        return contains(text, "MiB") || contains(text, "On ") || contains(text, "Off") ||
               contains(text, "WDDM") || contains(text, "TCC") || contains(text, "ERR!");
    };
    const bool in_table =
        contains(text, "NVIDIA-SMI ") || (is_open() && (is_border || text.starts_with('|')));
    const auto matches = (in_table || is_open() || contains(text, "|")) && has_cells() ? row.search_all(text)
                                                                                       : std::vector<Match>{};
    for (const auto& match : matches) {
        if (!match[1].empty()) {
            gpu_ = small_number(match[1]);
            facts.push_back(table_fact("gpu.name", match[2], gpu_, match[0]));
        } else if (!match[3].empty()) {
            facts.push_back(table_fact("gpu.memory.used", std::string(match[3]) + " MiB", gpu_, match[0]));
            facts.push_back(table_fact("gpu.memory.total", std::string(match[4]) + " MiB", gpu_, match[0]));
            if (!match[5].empty())
                facts.push_back(table_fact("gpu.compute_mode", compute_mode(match[5]), gpu_, match[0]));
        } else if (!match[6].empty()) {
            facts.push_back(table_fact("gpu.process", match[9], small_number(match[6]), match[0]));
            facts.back().subject = std::string(match[7]) + " " + std::string(match[8]);
        } else {
            facts.push_back(table_fact("gpu.sensors", "failed", gpu_, text));
        }
    }
    if (in_table || !matches.empty()) lines_left_ = kLinesBetweenRows;
    return (in_table && contains(text, "|")) || is_border || !matches.empty();
}

}  // namespace cuwhy::read
