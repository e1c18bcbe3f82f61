#include "read/posts.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kMostPosts = 500;
constexpr std::size_t kLongestHeader = 140;

// The author, or an empty text for a header that names none.
std::optional<std::string_view> header_author(std::string_view text) {
    static const Pattern named(
        R"(^[#*\s>-]*@?([\w.-]*)[*\s]*(?:\(\w+\) )?(?:commented|replied|wrote|said|posted|answered|opened this issue))"
        R"((?::?[*\s-]*$| (?:on |at )?(?:[A-Z][a-z]{2,8}\.? \d|\d|last |yesterday|an? \w+ ago)))");
    static const Pattern mail(R"(^On .{6,80}?([\w.@<>-]+) wrote:$)");
    static const Pattern forum(
        R"(^([\w.-]*)(?: \(.*\))? ?[A-Z][a-z]{2,8} \d{1,2}, \d{4},? \d{1,2}:\d\d ?[ap]m(?: #?\d+)?$)");
    static const Pattern numbered(
        R"(^[#=*\s\[-]*(?:post|reply|comment|answer)(?: #?\d+|\s*[-=]{2,})(?:(?: by| from|,|:) @?([\w.-]+))?[\]#=*\s:-]*$)",
        Pattern::Case::any);
    if (text.size() > kLongestHeader) return std::nullopt;
    const auto has = [&](std::initializer_list<std::string_view> parts) {
        return std::any_of(parts.begin(), parts.end(), [&](auto part) { return contains(text, part); });
    };
    std::optional<Match> match;
    if (has({"commented", "replied", "wrote", "said", "posted", "answered", "opened this"}))
        match = named.search(text);
    if (!match && text.ends_with("wrote:")) match = mail.search(text);
    if (!match && has({", 20"})) match = forum.search(text);
    if (!match && has({"ost ", "eply ", "omment ", "nswer "})) match = numbered.search(text);
    return match ? std::optional((*match)[1]) : std::nullopt;
}

bool may_start_a_post(std::string_view text) {
    static const Pattern agreement(
        R"(^(?:@?[\w.-]+: )?(?:\+1\b|me too|(?:i(?:'m| am)? )?(?:also )?(?:have|having|get|getting|got|see|seeing|hit|met|face|facing)? ?(?:the )?same (?:here|issue|error|problem)))",
        Pattern::Case::any);
    const bool is_rule = text.size() >= 3 && text.size() <= 60 &&
                         text.find_first_not_of(text[0]) == std::string_view::npos &&
                         contains("-=_*", text.substr(0, 1));
    const auto opening = text.substr(0, 60);
    return is_rule || ((contains(opening, "ame ") || contains(opening, "e too") || contains(opening, "+1")) &&
                       agreement.found_in(opening));
}

}  // namespace

void PostSplitter::start_post(bool doubtful) {
    if (continues_.size() == kMostPosts) {
        is_full_ |= !doubtful;  // a doubtful one is mostly a rule in a log
        return;
    }
    continues_.push_back(doubtful ? current_ : -1);
    current_ = static_cast<int>(continues_.size()) - 1;
}

bool PostSplitter::read(std::string_view text) {
    const auto author = text.empty() ? std::nullopt : header_author(text);
    if (author) {
        // GitHub and Discourse put the name on a line of its own.
        const bool name_above = author->empty() && !previous_line_.empty() && !contains(previous_line_, " ");
        const std::string name = name_above ? previous_line_ : std::string(*author);
        const auto known = post_of_author_.find(name);
        if (known != post_of_author_.end()) {
            current_ = known->second;
        } else {
            start_post(false);
            if (!name.empty()) post_of_author_.emplace(name, current_);
        }
    } else if (after_blank_ && !text.empty() && may_start_a_post(text)) {
        start_post(true);
    }
    after_blank_ = text.empty();
    if (!text.empty()) previous_line_ = text.substr(0, kLongestHeader);
    return author.has_value();
}

std::vector<int> PostSplitter::settle(const std::vector<Symptom>& symptoms,
                                      const std::vector<Fact>& facts) const {
    std::vector<int> number(continues_.size());
    std::iota(number.begin(), number.end(), 0);
    std::vector<bool> fails(number.size());
    std::vector<bool> tells(number.size());
    std::vector<std::set<std::string_view>> cards(number.size());
    for (const auto& symptom : symptoms)
        fails[symptom.place.post] = fails[symptom.place.post] || !symptom.signature.empty();
    for (const auto& fact : facts) {
        if (fact.name == "gpu.name") cards[fact.place.post].insert(fact.value);
        if (fact.name == "gpu.name" && fact.origin == Origin::claimed) tells[fact.place.post] = true;
    }
    for (std::size_t post = 1; post < number.size(); ++post) {
        if (continues_[post] < 0) continue;
        const int earlier = number[continues_[post]];
        const bool other_card =
            !cards[post].empty() && !cards[earlier].empty() && cards[post] != cards[earlier];
        if (fails[earlier] && (other_card ? tells[post] || fails[post] : fails[post] && tells[post]))
            continue;
        number[post] = earlier;
        fails[earlier] = fails[earlier] || fails[post];
        cards[earlier].merge(cards[post]);
    }
    return number;
}

}  // namespace cuwhy::read
