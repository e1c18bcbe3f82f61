#pragma once

#include <map>
#include <string_view>

#include "formats/tree.hpp"
#include "model/collectives.hpp"

namespace cuwhy::read {

// Follows the report of NCCL's `ncclras`, whose wording is in NCCL's src/ras/client_support.cc.
class RasReader {
public:
    void read(std::string_view text, const Place& place);
    bool is_open() const { return lines_left_ > 0; }
    // Of the last report.
    std::vector<RasFinding> finish();

    // The ranks of a communicator that have launched equally many operations. Few are listed.
    struct Tally {
        std::int64_t ranks = 0;
        std::vector<RasFinding::Member> listed;
    };

private:
    bool read_heading(std::string_view text, const Place& place);
    bool read_table_row(std::string_view text);
    bool read_member(std::string_view text);
    void end_section();

    int lines_left_ = 0;
    std::int64_t gpus_ = 0;
    std::int64_t communicators_ = 0;
    bool awaits_totals_ = false;
    std::map<std::int64_t, std::int64_t> size_of_group_;
    bool spans_job_ = false;
    std::optional<RasFinding> section_;
    std::map<std::int64_t, Tally> tallies_;
    std::int64_t launched_ = 0;
    std::vector<RasFinding> findings_;
};

std::vector<RasFinding> read_ras_json(formats::Value report, const Place& place);

}  // namespace cuwhy::read
