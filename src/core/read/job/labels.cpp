#include "read/job/labels.hpp"

#include <algorithm>

#include "util/pattern.hpp"
#include "util/text.hpp"

namespace cuwhy::read {
namespace {

constexpr std::size_t kMostLabelDigits = 8;

// The number that the text starts with, if one of `endings` or the text's end follows it.
std::optional<int> leading_number(std::string_view text, std::string_view endings) {
    std::size_t size = 0;
    int number = 0;
    for (; size < text.size() && size < kMostLabelDigits && is_digit(text[size]); ++size)
        number = number * 10 + (text[size] - '0');
    const bool ends = size == text.size() || contains(endings, text.substr(size, 1));
    return size > 0 && ends ? std::optional(number) : std::nullopt;
}

// After the last `marker`, which belongs to the innermost wrapper.
std::optional<int> number_after(std::string_view text, std::string_view marker, std::string_view endings) {
    const auto at = text.rfind(marker);
    return at == std::string_view::npos ? std::nullopt
                                        : leading_number(text.substr(at + marker.size()), endings);
}

void read_process_tag(std::string_view prefix, Labels& labels) {
    labels.pid = number_after(prefix, "pid=", ",) ").value_or(0);
    if (const auto at = prefix.find(" ip="); at != std::string_view::npos)
        labels.host = prefix.substr(at + 4, prefix.find_first_of(",)", at) - at - 4);
    if (!labels.rank) labels.rank = number_after(prefix, " rank=", " ,");
    if (!labels.rank) labels.rank = number_after(prefix, "(Worker_TP", " _");
}

// The container runtime puts the time before all else, and in its files the stream too.
std::string_view after_time_stamp(std::string_view prefix) {
    if (prefix.size() < 20 || prefix[4] != '-' || prefix[10] != 'T') return prefix;
    prefix = trim(prefix.substr(std::min(prefix.find(' '), prefix.size())));
    return prefix.starts_with("std") ? trim(prefix.substr(std::min(sizeof "stdout F", prefix.size())))
                                     : prefix;
}

void read_label_prefix(std::string_view prefix, Labels& labels) {
    labels.rank = number_after(prefix, "[rank", "]");
    if (!labels.rank) labels.rank = number_after(prefix, "[rank ", "]");
    labels.local_rank = number_after(prefix, "[default", "]");
    if (!labels.local_rank) labels.local_rank = number_after(prefix, "[trainer", "]");
    labels.task = leading_number(prefix, ":");
    if (prefix.starts_with('[')) {
        const bool has_job_number = leading_number(prefix.substr(1), ",").has_value();
        labels.task = leading_number(prefix.substr(has_job_number ? prefix.find(',') + 1 : 1), "]");
    }
    if (contains(prefix, "pid=")) read_process_tag(prefix, labels);
}

// `[Rank 3] Watchdog`, and programs' own `rank 3: step 10`.
std::optional<int> rank_in_message(const Unwrapped& line) {
    auto text = line.body.substr(line.body.starts_with('[') ? 1 : 0);
    if (text.size() > 4 && to_lower(text[0]) == 'r' && lower(text.substr(0, 4)) == "rank") {
        text.remove_prefix(4);
        // More padding than this is the table of torchrun's summary, which speaks of the rank.
        text.remove_prefix(std::min({text.find_first_not_of(" _=:"), text.size(), std::size_t{3}}));
        if (const auto rank = leading_number(text, " :,]|/")) return rank;
    }
    const auto at = line.message.find("Rank ");
    // NCCL's "localRank 2" is a peer.
    if (at == std::string_view::npos || (at > 0 && is_letter(line.message[at - 1]))) return std::nullopt;
    return leading_number(line.message.substr(at + 5), "]");
}

std::string host_in_path(std::string_view path) {
    static const Pattern after_kind(
        R"((?:^|/)(?:dmesg|kern|kernel|syslog|messages|journal)(?:\.log)?[-_.]([a-zA-Z][\w-]*\d[\w-]*)(?:\.[^/]*)?$)");
    static const Pattern before_kind(
        R"((?:^|/)([a-zA-Z][\w-]*\d[\w-]*)[-_.](?:dmesg|kern|kernel|syslog|messages|journal)(?:\.[^/]*)?$)");
    static const Pattern usual_name(R"(^.*(?:^|[/_.-])((?:node|host|nid|dgx)-?\d+)(?:[/_.-]|$))");
    for (const Pattern* pattern : {&after_kind, &before_kind, &usual_name}) {
        if (const auto match = pattern->search(path)) return std::string((*match)[1]);
    }
    return {};
}

}  // namespace

Labels labels_of_line(std::string_view text, const Unwrapped& line) {
    Labels labels;
    if (line.message.empty()) return labels;
    const auto prefix = after_time_stamp(trim(text.substr(0, line.message.data() - text.data())));
    if (!prefix.empty()) read_label_prefix(prefix, labels);
    // An error can be fused to another rank's progress bar.
    if (const auto fused = line.message.find("[rank"); !labels.rank && fused != std::string_view::npos)
        labels.rank = leading_number(line.message.substr(fused + 5), "]");
    labels.named_rank = rank_in_message(line);
    if (line.host.empty()) return labels;
    labels.host = line.host;
    const auto rest = text.substr(line.host.data() - text.data() + line.host.size());
    if (rest.starts_with(':')) {  // NCCL's host:pid:thread [GPU]
        labels.pid = leading_number(rest.substr(1), ":").value_or(0);
        labels.gpu = leading_number(rest.substr(rest.find('[') + 1), "]");
    }
    return labels;
}

PathLabels labels_of_path(std::string_view path) {
    static const Pattern attempt(R"((?:^|/)attempt[-_](\d{1,6})/(?:(\d{1,6})/[^/]+$)?)");
    static const Pattern numbered(
        R"(^.*(?:^|[/_.-])(?:rank|task)[-_.=]?(\d{1,7})(?:[_.-][^/]*)?(?:/[^/]*)?$)", Pattern::Case::any);
    static const Pattern other_kind_of_rank(R"((?:lora|low|node|svd)[-_.]?rank)", Pattern::Case::any);
    const auto portable = replace_all(path, "\\", "/");
    PathLabels found;
    found.labels.host = host_in_path(portable);
    if (const auto match = attempt.search(portable)) {
        found.attempt = leading_number((*match)[1], "").value_or(0);
        found.labels.local_rank = leading_number((*match)[2], "");
    }
    const auto match = numbered.search(portable);
    if (!match || found.labels.local_rank || other_kind_of_rank.found_in(portable)) return found;
    const bool is_local = contains_caseless(base_name(portable), "local_rank");
    (is_local ? found.labels.local_rank : found.labels.task) = leading_number((*match)[1], "");
    return found;
}

}  // namespace cuwhy::read
