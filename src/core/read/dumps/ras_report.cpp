#include "read/dumps/ras_report.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

using Tallies = std::map<std::int64_t, RasReader::Tally>;

constexpr std::size_t kMostListed = 4096;
constexpr std::size_t kMostFindings = 256;
constexpr int kLinesWithinAReport = 12;

std::int64_t number_in_report(std::string_view digits) {
    return parse_integer(digits.substr(0, 18)).value_or(0);
}

// Those that lag; or, if they are too many to be listed, those that lead.
std::optional<RasFinding> compare_tallies(RasFinding finding, const Tallies& tallies) {
    if (tallies.size() < 2) return std::nullopt;
    const auto usual =
        std::ranges::max_element(tallies, {}, [](const auto& one) { return one.second.ranks; });
    const bool few_lag =
        tallies.begin()->second.ranks <= std::next(tallies.begin())->second.ranks || usual != tallies.begin();
    const auto& [launched, odd] = few_lag ? *tallies.begin() : *tallies.rbegin();
    finding.kind = few_lag ? RasFinding::Kind::behind : RasFinding::Kind::ahead;
    finding.members = odd.listed;
    finding.launched = launched;
    finding.launched_by_others = usual->first != launched ? usual->first : tallies.rbegin()->first;
    return finding.members.empty() ? std::nullopt : std::optional(std::move(finding));
}

}  // namespace

void RasReader::end_section() {
    auto section = std::exchange(section_, {});
    if (section && !section->operation.empty()) section = compare_tallies(std::move(*section), tallies_);
    if (section && !section->members.empty() && findings_.size() < kMostFindings)
        findings_.push_back(std::move(*section));
    tallies_.clear();
}

bool RasReader::read_heading(std::string_view text, const Place& place) {
    static const Pattern communicator(R"(^#(\d+)-\d+ \(\w+\) (INCOMPLETE|MISMATCH|ERROR)$)");
    static const Pattern counts(R"(^Communicator ranks have different (\w+) operation counts)");
    if (text == "Job summary") {
        // A site's epilogue may have this heading too, so the last report stands until the next one's table.
        gpus_ = 0;
    } else if (text.starts_with("Communicators... (")) {
        end_section();
        findings_.clear();
        size_of_group_.clear();
        communicators_ = 0;
    } else if (const auto match = text.starts_with('#') ? communicator.search(text) : std::nullopt) {
        end_section();
        const auto group = size_of_group_.find(number_in_report((*match)[1]));
        spans_job_ =
            group != size_of_group_.end() && (gpus_ > 0 ? group->second == gpus_ : communicators_ == 1);
        if ((*match)[2] == "INCOMPLETE") section_ = {RasFinding::Kind::unresponsive, place};
    } else if (is_open() && (text == "INCOMPLETE" || text == "DEAD")) {
        end_section();
        section_ = {text == "DEAD" ? RasFinding::Kind::dead : RasFinding::Kind::unresponsive, place};
    } else if (is_open() && text.starts_with("Communicator ranks have different ")) {
        end_section();
        if (const auto operation = counts.search(text))
            section_ = {.place = place, .operation = std::string((*operation)[1].substr(0, 40))};
    } else {
        return false;
    }
    return true;
}

bool RasReader::read_table_row(std::string_view text) {
    const auto cells = words(text);
    const auto is_count = [](std::string_view cell) { return parse_integer(cell).has_value(); };
    if (std::exchange(awaits_totals_, text.starts_with("(total)")) && !cells.empty()) {
        gpus_ = number_in_report(cells.back());
    } else if (cells.size() == 8 && is_count(cells[0]) && is_count(cells[4])) {
        communicators_ += number_in_report(cells[1].substr(0, 6));
        if (size_of_group_.size() < kMostListed)
            size_of_group_[number_in_report(cells[0])] = number_in_report(cells[4]);
    } else {
        return awaits_totals_ || text.starts_with("====");
    }
    return true;
}

bool RasReader::read_member(std::string_view text) {
    static const Pattern tally(R"(^(\d+) ranks have (?:launched up to operation (\d+)|not launched any))");
    static const Pattern member(
        R"(^(?:Rank (\d{1,9}) (has launched up to operation (\d+) |has not launched any operations )?-- .*?|)"
        R"()(?:[Pp]rocess (\d{1,9}) on node (\S{1,100})|\[process information))");
    static const Pattern of_first_release(R"(^The missing ranks?: ([\d,]{1,1000})$)");
    if (!section_) return false;
    if (const auto match = spans_job_ ? of_first_release.search(text) : std::nullopt) {
        section_->members.clear();
        for (const auto rank : words((*match)[1], ",")) section_->members.push_back({small_number(rank)});
        return true;
    }
    if (const auto match = tally.search(text)) {
        launched_ = number_in_report((*match)[2]);
        if (tallies_.size() < kMostListed) tallies_[launched_].ranks = number_in_report((*match)[1]);
        return true;
    }
    const auto match = member.search(text);
    if (!match || tallies_.size() == kMostListed) return match.has_value();
    if (!(*match)[2].empty()) tallies_[launched_ = number_in_report((*match)[3])].ranks = 1;
    auto& members = section_->operation.empty() ? section_->members : tallies_[launched_].listed;
    if (members.size() == kMostListed) return true;
    members.push_back({.pid = small_number((*match)[4]), .host = std::string((*match)[5])});
    if (spans_job_ && !(*match)[1].empty()) members.back().rank = small_number((*match)[1]);
    return true;
}

void RasReader::read(std::string_view text, const Place& place) {
    const bool belongs =
        read_heading(text, place) || (is_open() && (read_member(text) || read_table_row(text)));
    lines_left_ = belongs ? kLinesWithinAReport : std::max(0, lines_left_ - 1);
}

std::vector<RasFinding> RasReader::finish() {
    end_section();
    return std::move(findings_);
}

std::vector<RasFinding> read_ras_json(formats::Value report, const Place& place) {
    constexpr std::string_view kOperations[] = {"AllReduce", "AllGather", "ReduceScatter", "Broadcast",
                                                "Reduce"};
    const auto communicators = report["communicators"];
    std::set<std::tuple<std::string_view, std::int64_t, std::int64_t>> gpus;
    for (std::size_t index = 0; index < std::min(communicators.size(), kMostListed); ++index) {
        for (const char* list : {"ranks", "missing_ranks"}) {
            for (const auto rank : communicators.at(index)[list])
                gpus.emplace(rank["host"].text(), rank["pid"].integer(), rank["cuda_dev"].integer());
        }
    }
    std::vector<RasFinding> findings;
    for (const auto communicator : communicators) {
        if (findings.size() >= kMostFindings) break;
        const bool spans_job = communicator["size"].integer() == std::ssize(gpus);
        const auto member_of = [&](formats::Value rank) {
            return RasFinding::Member{
                spans_job ? std::optional(static_cast<int>(rank["rank"].integer())) : std::nullopt,
                static_cast<int>(rank["pid"].integer()), std::string(rank["host"].text().substr(0, 100))};
        };
        RasFinding dead{RasFinding::Kind::dead, place};
        RasFinding silent{RasFinding::Kind::unresponsive, place};
        for (const auto rank : communicator["missing_ranks"]) {
            if (rank["status"]["considered_dead"].integer() != 0) {
                dead.members.push_back(member_of(rank));
            } else if (rank["status"]["unresponsive"].integer() != 0) {
                silent.members.push_back(member_of(rank));
            }
        }
        for (auto* finding : {&dead, &silent}) {
            if (!finding->members.empty()) findings.push_back(std::move(*finding));
        }
        for (const auto operation : kOperations) {
            Tallies tallies;
            for (const auto rank : communicator["ranks"]) {
                auto& tally = tallies[rank["collective_counts"][operation].integer()];
                ++tally.ranks;
                tally.listed.push_back(member_of(rank));
            }
            if (auto finding =
                    compare_tallies({.place = place, .operation = std::string(operation)}, tallies))
                findings.push_back(std::move(*finding));
        }
    }
    return findings;
}

}  // namespace cuwhy::read
