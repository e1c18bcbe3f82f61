#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <map>
#include <set>
#include <sstream>

#include "formats/documents.hpp"
#include "formats/limits.hpp"
#include "util/count_bytes.hpp"

namespace cuwhy::formats {
namespace {

constexpr std::ptrdiff_t kMostYamlValues = 2'000'000;
constexpr const char* kYamlTooLarge = "its YAML has more than the limit of 2 million values";

// An alias shares its anchor's part, and only once that is whole, so the tree has no cycle.
class TreeBuilder final : public YAML::EventHandler {
public:
    explicit TreeBuilder(std::uint64_t first_line) : first_line_(first_line) {
        open_.push_back({tree_.add_container(Tree::Kind::list)});
    }

    Result<Tree> finish() {
        if (is_full()) return Error{kTreeTooLarge};
        const Open& documents = open_.front();
        tree_.append(documents.index, documents.parts.data(),
                     documents.parts.data() + documents.parts.size());
        tree_.set_root(documents.index);
        return std::move(tree_);
    }
    bool is_full() const { return tree_.footprint() > kMaxTreeSize; }

    void OnDocumentStart(const YAML::Mark& /*mark*/) override { anchors_.clear(); }
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark& /*mark*/, YAML::anchor_t anchor) override { add(0, anchor); }
    void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
        if (!anchors_.contains(anchor))
            throw YAML::Exception(mark, "aliases may not stand inside their own anchor");
        add(anchors_[anchor], 0);
    }
    void OnScalar(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  const std::string& text) override {
        add(placed(tree_.add_text(text), mark), anchor);
    }
    void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                         YAML::EmitterStyle::value /*style*/) override {
        open_.push_back({placed(tree_.add_container(Tree::Kind::list), mark), anchor});
    }
    void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                    YAML::EmitterStyle::value /*style*/) override {
        open_.push_back({placed(tree_.add_container(Tree::Kind::map), mark), anchor});
    }
    void OnSequenceEnd() override { close(); }
    void OnMapEnd() override {
        auto& parts = open_.back().parts;
        drop_repeated_keys(parts);
        for (std::size_t at = 0; at + 1 < parts.size(); at += 2) {
            if (Value(tree_, parts[at]).text() != "<<") continue;
            const Value merged(tree_, parts[at + 1]);
            parts.erase(parts.begin() + static_cast<std::ptrdiff_t>(at),
                        parts.begin() + static_cast<std::ptrdiff_t>(at + 2));
            merge(merged, parts);
            break;
        }
        close();
    }

private:
    struct Open {
        std::uint32_t index;
        YAML::anchor_t anchor = 0;
        std::vector<std::uint32_t> parts;
    };

    // To kubectl, the last one counts.
    void drop_repeated_keys(std::vector<std::uint32_t>& parts) const {
        std::map<std::string_view, std::size_t> places;
        std::vector<std::uint32_t> kept;
        for (std::size_t at = 0; at + 1 < parts.size(); at += 2) {
            const auto [place, is_new] = places.try_emplace(Value(tree_, parts[at]).text(), kept.size());
            if (is_new) kept.insert(kept.end(), {parts[at], 0});
            kept[place->second + 1] = parts[at + 1];
        }
        parts = std::move(kept);
    }

    // A map, or a list of them. The entries that are there already count, and then the earlier maps'.
    void merge(Value maps, std::vector<std::uint32_t>& parts) const {
        constexpr std::size_t kMostParts = 512;
        std::set<std::string_view> keys;
        for (std::size_t at = 0; at < parts.size(); at += 2) keys.insert(Value(tree_, parts[at]).text());
        std::size_t met = parts.size();
        const auto add_entries = [&](Value map) {
            for (std::size_t at = 0; map.is_map() && at < map.size() && met < kMostParts; ++at, met += 2) {
                if (keys.insert(map.key_at(at).text()).second)
                    parts.insert(parts.end(), {map.key_at(at).identity(), map.at(at).identity()});
            }
        };
        add_entries(maps);
        for (std::size_t item = 0; !maps.is_map() && item < std::min(maps.size(), kMostParts); ++item)
            add_entries(maps.at(item));
    }

    std::uint32_t placed(std::uint32_t index, const YAML::Mark& mark) {
        tree_.set_line(index, first_line_ + mark.line);
        return index;
    }

    void add(std::uint32_t index, YAML::anchor_t anchor) {
        if (++values_ > kMostYamlValues) throw YAML::Exception(YAML::Mark::null_mark(), kYamlTooLarge);
        if (anchor != 0) anchors_[anchor] = index;
        open_.back().parts.push_back(index);
    }

    void close() {
        const Open closed = std::move(open_.back());
        open_.pop_back();
        if (!is_full())
            tree_.append(closed.index, closed.parts.data(), closed.parts.data() + closed.parts.size());
        add(closed.index, closed.anchor);
    }

    std::uint64_t first_line_;
    std::ptrdiff_t values_ = 0;
    Tree tree_;
    std::vector<Open> open_;
    std::map<YAML::anchor_t, std::uint32_t> anchors_;
};

}  // namespace

Result<Tree> read_yaml(std::string_view text, std::uint64_t first_line) try {
    // The library reads to a closing bracket before it hands over anything.
    if (most_bracketed_values(text) > kMostYamlValues) return Error{kYamlTooLarge};
    // Before a last line feed, the library takes the end of the text for a closing quote.
    std::istringstream input{std::string(text.substr(0, text.find_last_not_of(" \t\r\n") + 1))};
    YAML::Parser parser(input);
    TreeBuilder builder(first_line);
    // At some stray characters, the library finds empty documents without end.
    for (std::size_t documents = 0; !builder.is_full() && parser.HandleNextDocument(builder); ++documents) {
        if (documents > text.size()) return Error{"its YAML is damaged"};
    }
    return builder.finish();
} catch (const YAML::Exception& error) {
    if (error.msg == kYamlTooLarge) return Error{error.msg};
    return Error{
        fmt::format("line {}: {}", first_line + std::max(error.mark.line, 0),
                    error.msg == YAML::ErrorMsg::EOF_IN_SCALAR ? "it ends within a quote" : error.msg)};
}

}  // namespace cuwhy::formats
