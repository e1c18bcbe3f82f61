#include "read/speech/posts.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <utility>

#include "knowledge/rules.hpp"
#include "read/speech/wording.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kMostPosts = 500;
constexpr std::size_t kMostLinesOfAReply = 40;
constexpr std::size_t kLongestKept = 600;
constexpr std::size_t kShortestQuotation = 24;
constexpr std::size_t kMostRemembered = 20'000;
// Older pages put the badges above the header, with at most "Author" between.
constexpr int kLinesFromBadgeToHeader = 2;

int count_in(std::string_view digits) {
    return static_cast<int>(parse_integer(digits.substr(0, 6)).value_or(0));
}

}  // namespace

int PostSplitter::new_speaker(bool doubtful) {
    if (continues_.size() == kMostPosts) {
        is_full_ |= !doubtful;  // a doubtful one is mostly a rule in a log
        return current_;
    }
    continues_.push_back(doubtful ? current_ : -1);
    return static_cast<int>(continues_.size()) - 1;
}

int PostSplitter::speaker_named(const std::string& name) {
    if (const auto known = speaker_of_name_.find(name); known != speaker_of_name_.end()) return known->second;
    const int speaker = new_speaker(false);
    if (!name.empty() && !is_full_) speaker_of_name_.emplace(name, speaker);
    return speaker;
}

void PostSplitter::start_post(std::string name, std::uint64_t line) {
    if (!is_thread()) first_header_ = line;
    aside_ = Aside::none;
    quoted_speaker_.reset();
    current_ = speaker_named(name);
    if (posts_.size() == 4 * kMostPosts) posts_.pop_back();
    posts_.push_back({current_, std::move(name), std::exchange(likes_above_, 0),
                      std::exchange(lines_since_badge_, -1) >= 0});
}

bool PostSplitter::follow(const PostMark& mark, std::string_view text, std::uint64_t line) {
    using enum PostMark::Kind;
    switch (mark.kind) {
        case opening:
            first_header_opens_ |= !is_thread();
            [[fallthrough]];
        case header:
            // GitHub and Discourse put the name on a line of its own.
            start_post(mark.value.empty() && !contains(previous_line_, " ") ? previous_line_
                                                                            : std::string(mark.value),
                       line);
            return true;
        case name:
            if (after_blank_) lone_name_ = mark.value;
            return after_blank_;
        case inline_name:
            has_inline_names_ |= previous_line_.empty() && is_personal(text);
            if (has_inline_names_) start_post(std::string(mark.value), line);
            return false;
        case answer:
            has_body_ |= !is_thread();
            start_post("", line);
            return awaits_votes_ = true;
        case quotation:
            aside_ = Aside::introduced;
            // A lone mail is the only witness of the one that it quotes.
            if (!is_thread() || (posts_.size() == 2 && !speaker_of_name_.contains(std::string(mark.value))))
                quoted_speaker_ = speaker_named(std::string(mark.value));
            return true;
        case staff:
            lines_since_badge_ = 0;
            return true;
        case accepted:
            return posts_.back().accepted = is_thread();
        case likes:
            posts_.back().likes = count_in(mark.value);
            return true;
        case likes_above:
            likes_above_ = count_in(mark.value);
            return true;
        case link:
            return true;
        case footer:
            if (is_thread()) aside_ = Aside::footer;
            return is_thread();
    }
    return false;
}

bool PostSplitter::is_quoted(std::string_view text, std::string_view raw, bool is_logged) {
    const bool is_marked = trim(raw).starts_with('>');
    if (aside_ == Aside::introduced) aside_ = is_marked ? Aside::marked_quotation : Aside::quotation;
    // An aside has no mark at its end, and must not swallow a log below it.
    const bool is_output = !quoted_speaker_ && (is_logged || text == "Traceback (most recent call last):");
    if (!is_marked && aside_ != Aside::none && (aside_ == Aside::marked_quotation || is_output)) {
        current_ = aside_ == Aside::footer ? 0 : current_;
        aside_ = Aside::none;
        quoted_speaker_.reset();
    }
    if (aside_ != Aside::none) return !quoted_speaker_ || aside_ == Aside::footer;
    if (text.size() < kShortestQuotation || (!is_thread() && first_said_by_.size() > kMostLinesOfAReply) ||
        first_said_by_.size() == kMostRemembered)
        return false;
    const int first = first_said_by_.try_emplace(std::hash<std::string_view>{}(text), current_).first->second;
    // Two people can get the same error, but do not write the same sentence. A title is the asker's.
    const bool repeats_title = first == 0 && posts_.size() == 2;
    return is_thread() && first != current_ && (is_marked || (!repeats_title && is_personal(text)));
}

void PostSplitter::keep(std::string_view text, const Place& place) {
    Post& post = posts_.back();
    const bool is_number = parse_integer(text).has_value();
    if (awaits_votes_ && is_number) post.likes = count_in(text);
    awaits_votes_ &= !is_number && text.size() < kShortestQuotation + 1;
    if (post.lines.size() < kMostLinesOfAReply && !quoted_speaker_)
        post.lines.emplace_back(Quote{place, std::string(text.substr(0, kLongestKept))}).place.post =
            current_;
}

bool PostSplitter::read(std::string_view text, std::string_view raw, const Place& place, bool is_logged) {
    if (auto name = std::exchange(lone_name_, {}); name && text.empty())
        start_post(std::move(*name), place.line);
    if (text.empty()) return after_blank_ = true;
    const auto mark = is_logged ? std::nullopt : post_mark_of(text);
    const bool is_own = !(mark && follow(*mark, text, place.line)) && !is_quoted(text, raw, is_logged);
    if (lines_since_badge_ >= 0) ++lines_since_badge_;
    if (lines_since_badge_ > kLinesFromBadgeToHeader) {
        posts_.back().by_staff = true;
        lines_since_badge_ = -1;
    }
    if (is_own && after_blank_ && !is_thread() && may_start_a_post(text)) current_ = new_speaker(true);
    if (is_own && !is_logged) keep(text, place);
    after_blank_ = false;
    previous_line_ = text.substr(0, kShortestQuotation * 2);
    return is_own;
}

// What stands above the first header is the asker's own post, unless the post below only says it again.
bool PostSplitter::has_title(const std::vector<Symptom>& symptoms) const {
    if (!is_thread()) return false;
    if (first_header_opens_) return true;
    const auto is_above = [&](const Symptom& one) {
        const auto* signature = knowledge::find_signature(one.signature);
        return one.place.line < first_header_ && (signature == nullptr || !signature->in_prose);
    };
    std::set<SignatureId> below;
    for (const auto& symptom : symptoms) {
        if (symptom.place.post == posts_[1].speaker) below.insert(symptom.signature);
    }
    const auto is_repeated = [&](const Symptom& one) {
        return !is_above(one) || below.contains(one.signature);
    };
    return !has_body_ && std::all_of(symptoms.begin(), symptoms.end(), is_repeated);
}

PostSplitter::Outcome PostSplitter::settle(const std::vector<Symptom>& symptoms,
                                           const std::vector<Fact>& facts) const {
    Outcome outcome{std::vector<int>(continues_.size())};
    auto& number = outcome.numbers;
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
    const bool titled = has_title(symptoms);
    if (titled) {
        number[posts_[1].speaker] = 0;
        outcome.end_of_title = first_header_;
    }
    outcome.replies = vouched_replies(posts_, titled ? 1 : 0);
    return outcome;
}

}  // namespace cuwhy::read
