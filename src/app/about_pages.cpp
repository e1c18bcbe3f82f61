#include "app/about_pages.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "advise/advise.hpp"
#include "knowledge/rules.hpp"
#include "knowledge/threads.hpp"
#include "read/log_reader.hpp"
#include "util/text.hpp"

namespace cuwhy::app {
namespace {

using knowledge::StatusCodesRow;
using render::Page;
using render::PageEntry;
using render::PageSection;

constexpr std::size_t kPageThreads = 5;
constexpr std::size_t kPageStatuses = 6;
constexpr std::size_t kPageRivals = 4;
constexpr double kLeastOverlap = 0.1;

void add_section(Page& page, PageSection section) {
    if (!section.paragraphs.empty() || !section.entries.empty()) page.sections.push_back(std::move(section));
}

std::vector<std::string> paragraphs_of(std::string_view text) {
    std::vector<std::string> paragraphs;
    bool open = false;
    for (const auto raw : split(text, '\n')) {
        const auto line = trim(raw);
        if (!line.empty() && open) paragraphs.back().append(" ").append(line);
        if (!line.empty() && !open) paragraphs.emplace_back(line);
        open = !line.empty();
    }
    return paragraphs;
}

// Empty where the library prints the name itself.
std::string_view own_message(const StatusCodesRow& status) {
    return status.message.text() == status.name.raw ? std::string_view{} : status.message.text();
}

double share_of(knowledge::Weights weights, CauseId cause) {
    double total = 0;
    double own = 0;
    for (const auto& weight : weights) {
        total += weight.value;
        if (weight.cause == cause) own = weight.value;
    }
    return total > 0 ? own / total : 0;
}

PageEntry rival_entry(const knowledge::Cause& cause) {
    PageEntry entry = entry_of(cause);
    if (!cause.tell_apart.empty()) entry.note = fmt::format("Likely if {}.", cause.tell_apart);
    return entry;
}

// The statuses that this cause accounts for most.
std::vector<PageEntry> statuses_of(const knowledge::Cause& cause) {
    std::vector<std::pair<double, const knowledge::Signature*>> shares;
    for (const auto& signature : knowledge::signatures()) {
        const double share = share_of(signature.causes, cause.name);
        if (share > 0 && !signature.statuses.empty()) shares.emplace_back(share, &signature);
    }
    std::stable_sort(shares.begin(), shares.end(),
                     [](const auto& a, const auto& b) { return a.first > b.first; });
    shares.resize(std::min(shares.size(), kPageStatuses));
    std::vector<PageEntry> entries;
    for (const auto& [share, signature] : shares) {
        const std::string name(signature->statuses.front());
        entries.push_back({.term = name, .text = std::string(signature->says), .see = name});
    }
    return entries;
}

// cuDNN 9 spells a finer status by adding words to a general one.
const knowledge::Signature* nearest_signature(std::string_view name) {
    while (!name.empty()) {
        if (const auto* signature = knowledge::signature_of_status(name)) return signature;
        if (!name.starts_with("CUDNN_STATUS_")) break;
        name = name.substr(0, name.rfind('_'));
    }
    return nullptr;
}

std::vector<PageEntry> causes_of(const knowledge::Signature& signature) {
    std::vector<knowledge::Weight> weights(signature.causes.begin(), signature.causes.end());
    std::stable_sort(weights.begin(), weights.end(),
                     [](const auto& a, const auto& b) { return a.value > b.value; });
    std::vector<PageEntry> entries;
    entries.reserve(weights.size());
    for (const auto& weight : weights) {
        entries.push_back(rival_entry(knowledge::cause_of(weight.cause)));
    }
    return entries;
}

// The causes that share this one's messages most.
std::vector<PageEntry> rivals_of(const knowledge::Cause& cause) {
    std::vector<std::pair<double, knowledge::Weights>> own_shares;
    for (const auto& signature : knowledge::signatures()) {
        if (const double share = share_of(signature.causes, cause.name); share > 0)
            own_shares.emplace_back(share, signature.causes);
    }
    std::vector<std::pair<double, const knowledge::Cause*>> overlaps;
    for (const auto& other : knowledge::causes()) {
        double overlap = 0;
        for (const auto& [share, weights] : own_shares) overlap += share * share_of(weights, other.name);
        if (&other != &cause && overlap >= kLeastOverlap) overlaps.emplace_back(overlap, &other);
    }
    std::ranges::stable_sort(overlaps, std::greater(), &decltype(overlaps)::value_type::first);
    std::vector<PageEntry> entries;
    for (const auto& [overlap, other] : overlaps) {
        if (entries.size() < kPageRivals) entries.push_back(rival_entry(*other));
    }
    return entries;
}

// The rule that knows the line.
const knowledge::Signature* signature_of_line(const std::string& line) {
    MemorySource input(line);
    const auto symptoms = read::read_log(input, {}).value_or({}).symptoms;
    return symptoms.empty() ? nullptr : knowledge::find_signature(symptoms.front().signature);
}

template <typename Test>
PageSection threads_where(const Test& test) {
    PageSection threads{.heading = "read more"};
    for (const auto& thread : knowledge::threads()) {
        if (!test(thread) || threads.entries.size() == kPageThreads) continue;
        threads.entries.push_back({.text = std::string(thread.title),
                                   .note = std::string(thread.summary),
                                   .url = std::string(thread.url)});
    }
    return threads;
}

// Those that discuss the message, or else those about its most common cause.
PageSection threads_about(const std::string& message, const knowledge::Signature& signature) {
    auto threads = threads_where([&](const knowledge::Thread& thread) {
        return share_of(signature.causes, thread.cause) > 0 &&
               std::ranges::any_of(thread.errors,
                                   [&](auto piece) { return contains_caseless(message, piece); });
    });
    if (!threads.entries.empty() || signature.causes.empty()) return threads;
    const auto commonest = std::ranges::max_element(signature.causes, {}, &knowledge::Weight::value)->cause;
    threads = threads_where([&](const knowledge::Thread& thread) { return thread.cause == commonest; });
    threads.heading = "read more on its most common cause";
    return threads;
}

void add_causes(Page& page, const knowledge::Signature* signature, const std::string& message) {
    if (signature == nullptr) return;
    add_section(page, {"causes, the most common first", {}, causes_of(*signature)});
    add_section(page, threads_about(message, *signature));
}

std::string_view aftermath_of(const StatusCodesRow& status) {
    const auto sticky = status.sticky.text();
    if (sticky == "yes") {
        return "It is sticky: every later CUDA call in the process fails too, until the process is "
               "restarted. "
               "Only the first error tells anything.";
    }
    if (sticky == "communicator") return "The communicator is usually of no further use after it.";
    return sticky == "until reset" ? "It usually lasts until the GPU is reset." : "";
}

std::string hedged(knowledge::Cell cell) {
    return fmt::format("{}{}", cell.text(), cell.verified() ? "" : " (unverified)");
}

}  // namespace

std::string_view library_name(const StatusCodesRow& status) {
    constexpr std::pair<std::string_view, std::string_view> kNames[] = {
        {"cudart<10.1", "CUDA runtime before 10.1"},
        {"cudart>=10.1", "CUDA runtime since 10.1"},
        {"driver", "CUDA driver"},
        {"cudnn<=8", "cuDNN before 9"},
        {"cudnn9", "cuDNN since 9"},
        {"cublas", "cuBLAS"},
        {"cufft", "cuFFT"},
        {"curand", "cuRAND"},
        {"cusolver", "cuSOLVER"},
        {"nccl", "NCCL"},
        {"nccl-2.10", "NCCL 2.10"},
        {"nvml", "NVML"},
        {"dcgm", "DCGM"},
    };
    for (const auto& [key, name] : kNames) {
        if (status.library.raw == key) return name;
    }
    return status.library.raw;
}

PageEntry entry_of(const knowledge::Cause& cause) {
    return {
        .term = std::string(cause.name), .text = std::string(cause.title), .see = std::string(cause.name)};
}

PageEntry entry_of(const StatusCodesRow& status) {
    const auto message = own_message(status);
    return {.term = std::string(status.name.raw),
            .text = fmt::format("{}{}{} in {}", message, message.empty() ? "" : "; ", status.number.text(),
                                library_name(status)),
            .see = std::string(status.name.raw)};
}

PageEntry entry_of(const knowledge::XidRow& xid) {
    const auto name = fmt::format("Xid {}", xid.xid.raw);
    return {.term = name, .text = std::string(xid.name.text()), .see = name};
}

PageEntry entry_of(const knowledge::SxidRow& sxid) {
    const auto name = fmt::format("SXid {}", sxid.sxid.raw);
    return {.term = name, .text = std::string(sxid.name.text()), .see = name};
}

Page cause_page(const knowledge::Cause& cause) {
    Page page{"cause", std::string(cause.name), std::string(cause.title)};
    PageSection story{.paragraphs = paragraphs_of(cause.page)};
    story.paragraphs.push_back(fmt::format("The fault is in the {}.", name_of(cause.blame)));
    if (!cause.tell_apart.empty()) story.paragraphs.back() += " " + rival_entry(cause).note;
    add_section(page, std::move(story));

    const Setup any(Facts{});
    PageSection fixes{.heading = "fixes"};
    for (const auto& fix : advise::fixes_for(cause, any)) {
        fixes.entries.push_back(
            {std::string(name_of(fix.safety)), fix.title, fix.command, fix.code, fix.note});
    }
    add_section(page, std::move(fixes));
    if (const auto confirm = advise::confirm_for(cause, any)) {
        add_section(page, {"confirm", {}, {{.text = confirm->expect, .command = confirm->command}}});
    }
    add_section(page, {"can show as", {}, statuses_of(cause)});
    add_section(page, {"can be mistaken for", {}, rivals_of(cause)});
    add_section(page,
                threads_where([&](const knowledge::Thread& thread) { return thread.cause == cause.name; }));
    return page;
}

Page status_page(const StatusCodesRow& status) {
    const auto* signature = nearest_signature(status.name.raw);
    Page page{"status", std::string(status.name.raw), std::string(own_message(status))};
    if (page.title.empty() && signature != nullptr) page.title = signature->says;
    if (page.title.empty()) page.title = fmt::format("a status of {}", library_name(status));
    if (const auto aftermath = aftermath_of(status); !aftermath.empty()) {
        add_section(page, {.paragraphs = {std::string(aftermath)}});
    }

    PageSection numbers{.heading = "number"};
    PageSection twins{.heading = "the same message"};
    for (const auto& row : knowledge::status_codes_table()) {
        if (row.name.raw == status.name.raw) {
            numbers.entries.push_back({std::string(library_name(row)), std::string(row.number.text())});
        } else if (!own_message(row).empty() && own_message(row) == own_message(status)) {
            twins.entries.push_back(entry_of(row));
        }
    }
    add_section(page, std::move(numbers));
    add_section(page, std::move(twins));

    if (status.number.raw == "0") {
        add_section(page, {.paragraphs = {"This is not an error: the call succeeded."}});
        return page;
    }
    add_causes(page, signature, page.name + " " + std::string(own_message(status)));
    const bool known = signature != nullptr && !signature->causes.empty();
    add_section(
        page,
        {.paragraphs = {known ? "The lines around a status often tell which cause it is: `cuwhy job.log`."
                              : "cuwhy knows no cause for this status alone. The lines around it may "
                                "tell one: `cuwhy job.log`."}});
    return page;
}

Page xid_page(const knowledge::XidRow& xid) {
    const PageEntry entry = entry_of(xid);
    Page page{"xid", entry.term, entry.text};
    PageSection facts;
    const auto add = [&](const char* term, knowledge::Cell cell) {
        if (!cell.text().empty())
            facts.entries.push_back({term, replace_all(replace_all(hedged(cell), ", ", ","), ",", ", ")});
    };
    add("usual origin", xid.usual_origin);
    add("possible origins", xid.possible_origins);
    add("what to do", xid.action);
    add("NVIDIA's name", xid.mnemonic);
    add("NVIDIA's action code", xid.nvidia_action_code);
    if (xid.status.raw != "current" && xid.status.raw != "unused") add("applies to", xid.status);
    add_section(page, std::move(facts));
    if (xid.status.raw != "unused") {
        const auto line = fmt::format("NVRM: Xid (PCI:0000:01:00): {}, pid=1", xid.xid.raw);
        add_causes(page, signature_of_line(line), entry.term + ", " + entry.text);
    }
    add_section(page,
                {.paragraphs = {"The driver writes Xids to the kernel's log, and the first of a burst tells "
                                "most. To diagnose this machine's: `sudo dmesg | cuwhy`."}});
    return page;
}

Page sxid_page(const knowledge::SxidRow& sxid) {
    const PageEntry entry = entry_of(sxid);
    Page page{"xid", entry.term, entry.text};
    add_section(page, {.entries = {{"NVIDIA's class", std::string(sxid.kind.text())},
                                   {"what to do", std::string(sxid.action.text())}}});
    add_section(page,
                {.paragraphs = {"An NVSwitch's driver writes SXids to the kernel's log. To diagnose this "
                                "machine's: `sudo dmesg | cuwhy`."}});
    return page;
}

Page index_page() {
    Page page{"list", "", "The causes that cuwhy knows"};
    for (const auto blame : {Blame::machine, Blame::environment, Blame::program}) {
        PageSection section{.heading = fmt::format("in the {}", name_of(blame))};
        for (const auto& cause : knowledge::causes()) {
            if (cause.blame == blame) section.entries.push_back(entry_of(cause));
        }
        add_section(page, std::move(section));
    }
    add_section(page,
                {.paragraphs = {"`cuwhy about WORD` takes one of these, a status by its name, message or "
                                "number (`cuwhy about cudnn 4`), or an Xid (`cuwhy about xid 79`)."}});
    return page;
}

}  // namespace cuwhy::app
