#include "inputs/scanning_ahead.hpp"

#include <algorithm>
#include <array>
#include <future>
#include <optional>
#include <span>

#include "read/scanned_piece.hpp"

namespace cuwhy::inputs {
namespace {

// Enough work to repay the start of a thread.
constexpr std::size_t kPiecesInABatch = 8;

class ScanningAhead final : public ByteSource {
public:
    ScanningAhead(ByteSource& source, unsigned threads) : source_(source), ring_(threads + 1) {
        for (auto& batch : ring_) fill(batch, true);
    }
    ~ScanningAhead() override { read::offer_piece(nullptr); }

    Result<std::string_view> next() override {
        read::offer_piece(nullptr);
        if (taken_ == kPiecesInABatch) {
            Batch& spent = ring_[turn_];
            fill(spent, std::ranges::any_of(spent.pieces, &read::ScannedPiece::was_wanted));
            turn_ = (turn_ + 1) % ring_.size();
            taken_ = 0;
        }
        Batch& batch = ring_[turn_];
        if (batch.scanning.valid()) batch.scanning.get();
        if (taken_ == batch.count) return *ending_;
        read::offer_piece(&batch.pieces[taken_]);
        return std::string_view(batch.pieces[taken_++].text);
    }

private:
    struct Batch {
        std::array<read::ScannedPiece, kPiecesInABatch> pieces;
        std::size_t count = 0;
        std::future<void> scanning;
    };

    void fill(Batch& batch, bool is_worth_scanning) {
        for (batch.count = 0; batch.count < kPiecesInABatch && !ending_; ++batch.count) {
            auto bytes = source_.next();
            if (!bytes || bytes->empty()) {
                ending_ = std::move(bytes);
                break;
            }
            auto& piece = batch.pieces[batch.count];
            piece.text.assign(*bytes);
            piece.is_scanned = is_worth_scanning;
            piece.was_wanted = false;
        }
        if (!is_worth_scanning || batch.count == 0) return;
        batch.scanning = std::async([pieces = std::span(batch.pieces).first(batch.count)] {
            for (auto& piece : pieces) read::scan_literals(read::Literals::rare, piece.text, piece.hits);
        });
    }

    ByteSource& source_;
    std::optional<Result<std::string_view>> ending_;  // the end or the error, once the source has given it
    std::vector<Batch> ring_;
    std::size_t turn_ = 0;
    std::size_t taken_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> scanning_ahead(ByteSource& source, unsigned threads) {
    return std::make_unique<ScanningAhead>(source, threads);
}

}  // namespace cuwhy::inputs
