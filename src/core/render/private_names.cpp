#include "render/private_names.hpp"

#include <fmt/core.h>

#include "model/id.hpp"
#include "render/replace_chosen.hpp"
#include "util/host_list.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

// Group 1 leads up to the name, which is group 2.
const Pattern kHomeFolder(
    R"((/(?:home\d+/\d+|homes/[a-z]|home\d*|homes|[Uu]sers?|scratch)/(?:users?/)?)([^/\s"'`:;,()<>\[\]]*[^/\s"'`:;,()<>\[\].]))");
const Pattern kWindowsHome(R"((\b[A-Za-z]:[\\/]+Users[\\/]+)([^\\/"'`:<>|\n]+[\\/]|[^\\/"'`:<>|\s]+))",
                           Pattern::Case::any);
// On a share, which is also how Windows reaches WSL.
const Pattern kSharedHome(
    R"((?:(?:^|[\s"'=(;]|::)\\{2,}[\w.$-]+(?:\\+[\w.$-]+)?\\+(?:homes?|users)|\b[A-Z]:\\+homes?)\$?\\+([\w.-]*\w))",
    Pattern::Case::any);
// As winbind and sssd make them. Groups: both folders, the domain if it is only capitals, and the user.
const Pattern kDomainHome(
    R"([\\/]home[\\/]+((?:(?:local|likewise-open)/[A-Z][A-Z\d.-]+|([A-Z][A-Z\d-]+)|)"
    R"([\w.-]+\.(?i:com|org|net|edu|gov|local|lan|corp|internal|(?:ac|co|edu)\.[a-z]{2}))[\\/]+([A-Za-z][\w.-]*\w)))");
const Pattern kUsualFolder(
    R"(^(?:\w*conda\d?|\w+forge\d?|\w*mamba|v?envs?|bin|lib|desktop|documents|downloads|projects|workspace)$)",
    Pattern::Case::any);
// Folders whose names, group 1, can be several words: a person's home, or an employer's synchronised files.
const Pattern kNamedFolders[] = {
    Pattern(
        R"([\\/][Uu]sers[\\/]+([A-Z\x80-\xff][\w\x80-\xff.-]*)"
        R"((?:(?:\\? (?:(?:v[ao]n|d[aeiu]|de[lnr]|dos|l[ae]|bin|al)\\? )*|')[A-Z\x80-\xff][\w\x80-\xff.-]*){1,3}))"
        R"((?:[\\/"'`>;\n]|:/|$))"),
    // Only Windows makes homes of two words in small letters.
    Pattern(R"((?:\b[A-Za-z]:|/[A-Za-z])/+[Uu]sers/+([\w\x80-\xff.-]+\\? [\w\x80-\xff][\w\x80-\xff.-]*)/)"),
    Pattern(
        R"([\\/]OneDrive(?:\\? -\\? |%20-%20)((?:[^\s\\/"`:;<>|]+\\? ){0,7}[^\s\\/"'`:;<>|]+)[\\/](?:[^ ]|$))"),
    Pattern(R"([\\/]OneDrive - ([^\s\\/"'`:;,<>|]+(?: (?:of |& )?[A-Z][\w&-]*)*))"),
    Pattern(R"(/CloudStorage/(?:OneDrive|Dropbox)-([^\s/"'`:;,<>]+))"),
    Pattern(R"([\\/]Dropbox\\? \\?\(((?:[^()\\/\n]|\\ )+)\\?\))"),
};
// A shell's prompt, or the other end of ssh and its like.
const Pattern kUserAtHost[] = {
    Pattern(
        R"(\b([A-Za-z_][\w.-]*)@([A-Za-z0-9][\w.-]*)(?::[~/]|: Permission|'s password| [^\s\]]+(?:\][$#]| [%$] )| MINGW))"),
    Pattern(R"(\b(?:ssh|scp|sftp|rsync) (?:[^|;&\n]* )?([A-Za-z_][\w.-]*)@([A-Za-z][\w.-]*\w))"),
};
// Each group is a name.
const Pattern kUserMentions[] = {
    Pattern(R"(\b(?:\w*_)?(?:USER(?:NAME|DOMAIN)?|LOGNAME|ACCOUNT|ENTITY|ACTOR|OWNER)=["']?([\w.-]+))"),
    Pattern(
        R"((?:(?:\b|_)(?:user_?name|entity|account|owner)["']? *(?:[:=]|\.{3,}) *|(?:^|[^\w.])user(?:id)?=|"user": *|)"
        R"(--user=|--(?:username|account|entity)[ =])["']?([A-Za-z][\w.-]*\w)(?:$|[^\w.(\[-]|\(\d+\)))",
        Pattern::Case::any),
    Pattern(
        R"((?:\b|_)(?i:author|committer|maintainer|full_?name|organi[sz]ation|company)(?i:_name)?["']? *[:=] *["']?)"
        R"(([A-Z][^\s"'<,]+(?: [A-Z][^\s"'<,]+){0,3}))"),
    Pattern(R"(([A-Z][^\s"'<,:]+(?: [A-Z][^\s"'<,:]+){1,2}) <[\w.+-]+@)"),
    Pattern(
        R"((?i:logged in as|authenticated as|signed in as):? (?:user )?["']?([\w.-]*\w)(?: \(([\w.-]+)\))?)"),
    Pattern(
        R"(\b[Uu]ser ["'`<]([A-Za-z][\w.-]*)["'`>]|\bUser/Group: ([\w.-]+)/([\w.-]+)|\barn:aws:iam::(?:\d+):user/([\w.-]+))"),
    Pattern(R"(\b([\w.-]+) is not in the sudoers|\b(?:gcr\.io|-docker\.pkg\.dev)/([\w-]+)/)"),
    Pattern(R"(^ *\d+(?:_\S+)? +\S+ +\S+ +([A-Za-z][\w.-]*) +(?:R|PD|CG) +\d+[:-]\d)"),    // squeue
    Pattern(R"(; *(?:uid|user id)=([A-Za-z][\w.-]*\w)(?:[;"'@]|$))", Pattern::Case::any),  // ODBC
    Pattern(R"(\b[ug]id=\d+\(([\w.-]+)\))"),
    Pattern(R"((?:^|\s)[-dl][-rwxsStT]{9}[.+@]? +\d+ ([\w.-]+) +([\w.-]+) )"),  // ls -l
    Pattern(R"(\b(?:torchinductor_|pytest-of-|hsperfdata_)([\w.-]+))"),
    Pattern(
        R"((?:\b(?:wandb\.ai|comet\.(?:com|ml)|app\.neptune\.ai)/|\bgit@[\w.-]+:|\bhub_model_id[=: "']+)([\w.-]+)/)"),
};
// What holds someone's own Python or caches may be their home, or only a project's, and what a call logs in
// with may be a service. So the name, group 2, goes only where it follows group 1.
const Pattern kLikelyUsers[] = {
    Pattern(
        R"((\w[\w.:-]*[/\\]+)([A-Za-z][\w.-]*)[/\\]+)"
        R"((?i:(?:ana|mini)conda\d?|(?:mini|mamba)forge\d?|micromamba|\.(?:conda|cache|local|pyenv|triton|ssh))[/\\])"),
    Pattern(R"(((?:login|authenticate)\( *["'])([\w.-]+)["'], *["'])"),
};
const Pattern kHostMentions[] = {
    Pattern(R"(([A-Za-z0-9][\w.-]*):\d+:\d+ \[\d+\] )"),  // NCCL
    Pattern(
        R"((?:\b(?:batch)?host|(?-i:_HOST|_NODE_NAME|NODE_NAME)|(?:\b|_)(?:host_?name|nodename|computername|master_addr|)"
        R"(rdzv.endpoint|nodelist))["']? *[:=] *["'\[]?)"
        R"(([A-Za-z][\w.-]*\w))",
        Pattern::Case::any),
    // A connection string, known by the setting after the server or before it.
    Pattern(
        R"(\b(?:server|data source)=(?:tcp:)?([A-Za-z][\w.-]*\w)[^\s;]*; *)"
        R"((?:uid|user(?: id)?|pwd|password|port|database|initial catalog|integrated security|trusted_connection)=)",
        Pattern::Case::any),
    Pattern(R"(\b(?:driver|provider|database|initial catalog|uid|user id|pwd|password)=[^;\n]*; *)"
            R"((?:server|data source)=(?:tcp:)?([A-Za-z][\w.-]*\w))",
            Pattern::Case::any),
    Pattern(R"(\bsrun: error: ([\w.-]+): task)"),
    Pattern(R"(\*\*\* (?:JOB|STEP) \S+ ON ([\w.-]+) )"),
    Pattern(R"(\d\d:\d\d:\d\d(?:[.+-][\d:.+-]+)? ([\w.-]+) (?:kernel|[\w.-]+\[\d+\]):)"),  // syslog
    Pattern(R"(\[([A-Za-z][\w.-]*):\d+\] (?:\*\*\*|Signal|\[ ?\d+\]))"),                   // Open MPI
    Pattern(R"(\b(?:Linux|Darwin) ([A-Za-z][\w.-]*) \d+\.\d+\.\d+\S* (?:#|Darwin))"),      // uname
    Pattern(R"(\bPid +\d+ on +([\w.-]+) device)"),                                         // nccl-tests
    Pattern(R"(\bevents\.out\.tfevents\.\d+\.([A-Za-z][\w-]*))"),
    Pattern(R"((?:^|[\s"'])\\\\([A-Za-z][\w.-]*)\\\w)"),  // a share of Windows
    Pattern(R"(\b((?:DESKTOP|LAPTOP)-[A-Z0-9]{7,8})\b)"),
    Pattern(R"(\b(?:(?:on|to|from) host|resolve host(?:name)?:?) ["'<]?([A-Za-z][\w.-]*[\d.-][\w.-]*\w))"),
};
// Slurm's notation, but not an index such as gpu[0]. Groups: the stem and the first number.
const Pattern kHostList(R"(([\w.-]+)\[(\d+)(?:[,-]\d+)+\])");

// Names that tell nothing about their owner, and that mean something else elsewhere in a report.
bool is_common_name(std::string_view name) {
    constexpr std::string_view kCommon =
        " root user users admin ubuntu debian jovyan runner nobody git docker staff video render wheel sudo"
        " localhost wsl wsl.localhost host node master main default unknown none null true false self str "
        "name github "
        "github.com"
        " python pip conda env numpy triton pytorch huggingface cuda cudnn nvidia gpu cpu driver train model"
        " data work test run code src site local share shared public common project app"
        " error fatal critical warn warning info debug an is of to the ";
    const bool numeric = name.find_first_not_of("0123456789.") == std::string_view::npos;
    const auto folded = lower(name);
    return name.size() < 2 || numeric || contains(kCommon, " " + folded + " ") ||
           !ProgramId::find(folded).empty();
}

// Capitals may also be a user's own name, and what follows it a file or an ordinary folder.
bool is_a_domains_user(const Match& match) {
    const bool is_a_file =
        contains(match[3], ".") && !match.rest.starts_with('/') && !match.rest.starts_with('\\');
    return !kUsualFolder.found_in(match[3]) && (match[2].empty() || !(is_a_file || is_common_name(match[3])));
}

std::string without_private_folders(std::string_view original) {
    std::string text =
        replace_chosen(original, kDomainHome, "<user>", [](const Match& match, std::string_view) {
            return is_a_domains_user(match) ? match[1] : std::string_view{};
        });
    for (const auto& pattern : kNamedFolders) {
        text = replace_chosen(text, pattern, "<user>", [](const Match& match, std::string_view) {
            return match[1] == "Personal" ? std::string_view{} : match[1];
        });
    }
    text = replace_chosen(text, kSharedHome, "<user>",
                          [](const Match& match, std::string_view) { return match[1]; });
    return kHomeFolder.replace_all(text, R"(\1<user>)");
}

}  // namespace

void PrivateNames::add_user(std::string_view name) {
    if (!is_common_name(name)) placeholders_.emplace(lower(name), "<user>");
}

void PrivateNames::add_host(std::string_view name) {
    const std::string full = lower(name);
    const std::string first_label = full.substr(0, full.find('.'));
    if (is_common_name(full) || placeholders_.contains(full)) return;
    const auto known = placeholders_.find(first_label);
    const auto placeholder = known != placeholders_.end() ? known->second : fmt::format("<host{}>", ++hosts_);
    placeholders_.emplace(full, placeholder);
    if (!is_common_name(first_label)) placeholders_.emplace(first_label, placeholder);
    if (const auto stem = host_stem(first_label); !is_common_name(stem)) host_stems_.emplace(stem);
}

void PrivateNames::add_possible_host(std::string_view name) {
    if (!is_common_name(host_stem(name))) add_host(name);
}

void PrivateNames::learn_from(std::string_view text) {
    for (const auto& match : kHomeFolder.search_all(text)) {
        if (!contains(match[1], "scratch")) add_user(match[2]);
    }
    for (const auto& match : kWindowsHome.search_all(text)) add_user(words(match[2], "\\/").front());
    for (const auto& match : kDomainHome.search_all(text)) {
        if (match[2].empty() && is_a_domains_user(match)) add_user(match[3]);
    }
    for (const auto& pattern : kNamedFolders) {
        for (const auto& match : pattern.search_all(text)) {
            // One word, such as Microsoft, may mean something else in a fix.
            if (contains(match[1], " ")) add_user(replace_all(match[1], "\\ ", " "));
        }
    }
    for (const auto& pattern : kLikelyUsers) {
        for (const auto& match : pattern.search_all(text)) {
            if (!is_common_name(match[2]))
                placeholders_.emplace(lower(match[1]) + lower(match[2]), std::string(match[1]) + "<user>");
        }
    }
    for (const auto& pattern : kUserAtHost) {
        for (const auto& match : pattern.search_all(text)) {
            add_user(match[1]);
            add_host(match[2]);
        }
    }
    for (const auto& pattern : kUserMentions) {
        for (const auto& match : pattern.search_all(text)) {
            for (std::size_t group = 1; group < match.groups.size(); ++group) add_user(match[group]);
        }
    }
    for (const auto& pattern : kHostMentions) {
        for (const auto& match : pattern.search_all(text)) add_host(match[1]);
    }
}

// Of those that end where a word does.
const PrivateNames::Placeholders::value_type* PrivateNames::longest_name_at(std::string_view folded) const {
    const Placeholders::value_type* longest = nullptr;
    for (std::size_t size = 1; size <= folded.size(); ++size) {
        if (size < folded.size() && is_alnum(folded[size])) continue;
        const auto start = folded.substr(0, size);
        const auto next = placeholders_.lower_bound(start);
        if (next == placeholders_.end() || !next->first.starts_with(start)) break;
        if (next->first.size() == size) longest = &*next;
    }
    return longest;
}

std::string PrivateNames::hide_host_lists(std::string_view text) const {
    if (hosts_ == 0) return std::string(text);
    return replace_chosen(text, kHostList, "<host>", [&](const Match& match, std::string_view) {
        // The name may follow other words, as in 4711_gpu[01-02].log.
        const auto word = match[1];
        for (auto at = word.size() - std::min(word.size(), kLongestHostName); at < word.size(); ++at) {
            if (at > 0 && is_alnum(word[at - 1])) continue;
            // A common stem, such as gpu, is a name only with a known host's number.
            const auto stem = lower(word.substr(at));
            if (host_stems_.contains(stem) || placeholders_.contains(stem + std::string(match[2])))
                return word.substr(at);
        }
        return std::string_view{};
    });
}

std::string PrivateNames::hide(std::string_view original) const {
    const std::string text = without_private_folders(original);
    const std::string folded = lower(text);
    std::string result;
    for (std::size_t at = 0; at < text.size();) {
        const bool starts_word = at == 0 || !is_alnum(text[at - 1]);
        if (const auto* name = starts_word ? longest_name_at(std::string_view(folded).substr(at)) : nullptr) {
            result += name->second;
            at += name->first.size();
        } else {
            result += text[at++];
        }
    }
    return hide_host_lists(result);
}

}  // namespace cuwhy::render
