#include "read/speech/post_marks.hpp"

#include <bitset>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

using Kind = PostMark::Kind;

// The literal keeps most lines away from the pattern, whose first group is the value.
struct Form {
    std::string_view literal;
    Kind kind;
    Pattern pattern;
};

#define WHEN R"(,? ?(?:on |at )?(?:[A-Z][a-z]{2,8}\.? \d|\d|last |yesterday|an? \w+ ago))"
#define BY_WHOM R"(^[#*\s>-]*@?([\w.-]*?)[*\s]*(?:\(\w+\) )?)"

const Form kForms[] = {
    // GitHub, its mirrors and its command line
    {"opened", Kind::opening, Pattern(R"(^(?:Open |Closed )?@?([\w.-]*?) ?opened(?: this issue)?)" WHEN)},
    {"commented", Kind::header, Pattern(BY_WHOM R"(commented(?::?[*\s-]*$|)" WHEN ")")},
    {"author:\t", Kind::header, Pattern(R"(^author:\t([\w.-]+)$)")},
    {"association:\t", Kind::staff, Pattern(R"(\t()(?:member|owner|collaborator)$)")},
    {"Member", Kind::staff, Pattern("^()Member$")},
    {"Owner", Kind::staff, Pattern("^()Owner$")},
    {"Collaborator", Kind::staff, Pattern("^()Collaborator$")},
    {"Maintainer", Kind::staff, Pattern("^()Maintainer$")},
    {"\xF0\x9F\x91\x8D", Kind::likes,
     Pattern(R"(^\xF0\x9F\x91\x8D(?:React with \xF0\x9F\x91\x8D)? ?(\d{1,5}))")},
    {"reaction", Kind::likes_above, Pattern(R"(^(\d{1,5}) ?reactions?$)")},
    {"to join this conversation", Kind::footer, Pattern("^()Sign up for free ")},
    {"Top Re", Kind::footer, Pattern("^()Top Re(?:sults From|lated) ")},
    // Discourse
    {"post by ", Kind::header, Pattern(R"(^post by ([\w.-]+))" WHEN)},
    {", 20", Kind::header,
     Pattern(
         R"(^([\w.-]*?)(?: \(.*\))? ?[A-Z][a-z]{2,8} \d{1,2}, \d{4},? +\d{1,2}:\d\d ?[ap]m(?: +#?\d+)?$)")},
    {" '", Kind::header, Pattern(R"(^()(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec) '\d\d$)")},
    {" Like", Kind::likes, Pattern(R"(^(\d{1,5}) Likes?$)")},
    {"opics", Kind::footer, Pattern("^()(?:Related|Suggested|New & Unread) [Tt]opics$")},
    // Stack Overflow
    {" Answer", Kind::answer, Pattern(R"(^()\d+ Answers?(?: \d+)?$)")},
    {"dd a comment", Kind::answer, Pattern(R"(^()(?:\| )?[Aa]dd a comment(?: +\|)?$)")},
    {"asked ", Kind::answer, Pattern(R"(^()asked [A-Z][a-z]{2} \d.* at \d)")},
    {"accepted", Kind::accepted, Pattern("^()accepted$")},
    {"Not the answer you", Kind::footer, Pattern("^()Not the answer you")},
    {"Related", Kind::footer, Pattern("^()Related$")},
    {"Linked", Kind::footer, Pattern("^()Linked$")},
    {"Hot Network Questions", Kind::footer, Pattern("^()Hot")},
    // Mail and its archives
    {"From: ", Kind::header, Pattern(R"(^From: (?:.*<)?([\w.+-]+@[\w.-]+)>?$)")},
    {"wrote:", Kind::quotation, Pattern(R"(^(?:On .{6,100}?|.{3,60} <)([\w.@+\]-]+)>? wrote:$)")},
    {" message", Kind::link, Pattern(R"(^()(?:Previous|Next) message(?: \(by thread\))?: )")},
    {" mailing list", Kind::footer, Pattern("^()More information about the ")},
    // As people and scripts write a thread out
    {"[", Kind::name, Pattern(R"(^\[@?([A-Za-z][\w.-]{1,38})\]:?$)")},
    {"replied", Kind::header, Pattern(BY_WHOM R"(replied(?::?[*\s-]*$|)" WHEN ")")},
    {"posted", Kind::header, Pattern(BY_WHOM R"(posted(?::?[*\s-]*$|)" WHEN ")")},
    {"answered", Kind::header, Pattern(BY_WHOM R"(answered(?::?[*\s-]*$|)" WHEN ")")},
    {" wrote", Kind::header, Pattern(BY_WHOM R"(wrote(?::?[*\s-]*$|)" WHEN ")")},
    {" said", Kind::header, Pattern(BY_WHOM R"(said(?::?[*\s-]*$|)" WHEN ")")},
};

#undef WHEN
#undef BY_WHOM

constexpr std::size_t kPairs = 1024;

std::size_t pair_ending_at(std::string_view text, std::size_t at) {
    return (static_cast<unsigned char>(text[at - 1]) * 32U + static_cast<unsigned char>(text[at])) % kPairs;
}

}  // namespace

std::optional<PostMark> post_mark_of(std::string_view line) {
    static const Pattern numbered(
        R"(^[#=*\s\[-]*(?:post|reply|comment|answer)(?: #?\d+|\s*[-=]{2,})(?:(?: by| from|,|:) @?([\w.-]+))?[\]#=*\s:-]*$)",
        Pattern::Case::any);
    static const Pattern inline_name(R"(^\[@?([A-Za-z][a-z][\w.-]{0,37})\]:? \S)");
    constexpr std::size_t kLongestMark = 160;
    if (const auto match = line.starts_with('[') ? inline_name.search(line.substr(0, 48)) : std::nullopt)
        return PostMark{Kind::inline_name, (*match)[1]};
    if (line.empty() || line.size() > kLongestMark) return std::nullopt;
    // Every line comes here, and most lack some pair of letters of each literal.
    std::bitset<kPairs> in_line;
    for (std::size_t at = 1; at < line.size(); ++at) in_line[pair_ending_at(line, at)] = true;
    const auto has = [&](std::string_view literal) {
        for (std::size_t at = 1; at < literal.size(); ++at) {
            if (!in_line[pair_ending_at(literal, at)]) return false;
        }
        return contains(line, literal);
    };
    for (const auto& [literal, kind, pattern] : kForms) {
        if (!has(literal) || !pattern.found_in(line)) continue;
        return PostMark{kind, (*pattern.search(line))[1]};
    }
    const bool may_be_numbered = has("ost ") || has("eply ") || has("omment ") || has("nswer ");
    const auto match = may_be_numbered ? numbered.search(line) : std::nullopt;
    return match ? std::optional(PostMark{Kind::header, (*match)[1]}) : std::nullopt;
}

bool may_start_a_post(std::string_view line) {
    static const Pattern agreement(
        R"(^(?:@?[\w.-]+: )?(?:\+1\b|me too|(?:i(?:'m| am)? )?(?:also )?(?:have|having|get|getting|got|see|seeing|hit|met|face|facing)? ?(?:the )?same (?:here|issue|error|problem)))",
        Pattern::Case::any);
    const bool is_rule = line.size() >= 3 && line.size() <= 60 &&
                         line.find_first_not_of(line[0]) == std::string_view::npos &&
                         contains("-=_*", line.substr(0, 1));
    const auto opening = line.substr(0, 60);
    return is_rule || ((contains(opening, "ame ") || contains(opening, "e too") || contains(opening, "+1")) &&
                       agreement.found_in(opening));
}

}  // namespace cuwhy::read
