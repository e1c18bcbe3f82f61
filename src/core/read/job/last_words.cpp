#include "read/job/last_words.hpp"

#include <algorithm>

#include "read/job/job_reader.hpp"
#include "read/line_selector.hpp"

namespace cuwhy::read {
namespace {

class Listener final : public LineSink {
public:
    explicit Listener(const Place& document) : job(document), place(document) {}

    void line(std::uint64_t number, std::string_view text) override {
        place.line = lines_skipped + number;
        // The first line after a skip may lack its start, and with it its labels.
        if (lines_skipped == 0 || number > 1) job.attribute(text, place);
    }
    void gap() override {}
    bool wants_more() const override { return true; }

    JobReader job;
    Place place;
    std::uint64_t lines_skipped = 0;
};

}  // namespace

Result<std::vector<Process>> read_last_words(ByteSource& input, const std::string& source,
                                             std::uint64_t skip) {
    Listener listener(Place{source});
    LineSelector selector(listener, 0);
    if (skip > 0) listener.job.gap();
    for (;;) {
        auto piece = input.next();
        if (!piece) return piece.error();
        if (piece->empty()) break;
        const auto skipped = piece->substr(0, std::min<std::uint64_t>(skip, piece->size()));
        listener.lines_skipped += std::count(skipped.begin(), skipped.end(), '\n');
        skip -= skipped.size();
        if (skipped.size() < piece->size()) selector.write(piece->substr(skipped.size()));
    }
    selector.finish();
    Evidence evidence;
    listener.job.settle(evidence);
    return std::move(evidence.job.processes);
}

}  // namespace cuwhy::read
