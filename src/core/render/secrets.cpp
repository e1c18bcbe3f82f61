#include "render/secrets.hpp"

#include <algorithm>

#include "render/replace_chosen.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

constexpr std::string_view kToken = "<token>";

// Groups 1 and 2 stand before and after the secret.
const Pattern kSecretForms[] = {
    Pattern(R"((://)[^/\s@]+(@)(?:[^/\s@]+@)*)"),
    Pattern(
        R"(\b()()(?:(?:hf|gh[pousr]|github_pat|wandb_v\d)_|(?:sk|glpat|nvapi|pypi|xox[a-z])-)[\w-]{16,})"),
    Pattern(R"(\b()()(?:A[KS]IA[0-9A-Z]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]+\.[\w-]*|dapi[0-9a-f]{32}))"),
    Pattern(R"(\b(Bearer +|(?i:Authorization)["']?: *["']?\w+ +)()[\w.~+/=-]{8,})"),
    Pattern(R"(((?i:\bcookie)["']?: *["']?)()[\w.-]+=[^"'\n]+)"),
    Pattern(R"(( (?:-u|-U|--user|--proxy-user)[ =]?["']?)()[A-Za-z][\w.@-]*:[^\s"'/\\][^\s"']*)"),
    Pattern(
        R"(((?:\w login|\bsshpass)(?: [^|;&\n]*?)? -p +["']?|\bmysql\w* [^|;&\n]*?-p|\bredis-cli\b[^|;&\n]*? -a +))"
        R"(()[^\s"'$-][^\s"']*)"),
    Pattern(R"(((?:(?i:auth=?|log[io]n|sign_?in|authenticate)|(?:Network|Plain|Password)Credentials?))"
            R"(\((?:[^,()\n]|\([^()\n]*\))+, *[bru]?["']|ConvertTo-SecureString (?:-String )?["'])()[^"']+)"),
    Pattern(R"(((?i:<(?:password|token|secret)>))[^<\s]+(</))"),
    Pattern(R"((\b[Pp]assword is:? +)()\S*\d\S*)"),
    Pattern(R"((://[\w.-]+/t/)\w\w-[0-9a-f-]{32,}(/))"),            // a conda channel's
    Pattern(R"(((?:^ *|\blogin \S+ )password +)[^\s=:]\S*( *$))"),  // .netrc
};

// In settings, dumps of arguments and commands. Groups: the name, then the value in either quotes or in none.
const Pattern kNamedValue(
    R"(([\w.-]*(?:token|secret|pass(?:w(?:or)?d|phrase)?|pwd?|credentials?|auth|session(?:_?id)?|sig|signature|keys?)|login))"
    R"((?:\\?["']?\]?[ \t]*(?:=>|->|: str =|[=:]|\.{3,})[ \t]*|["'], +|[ \t]+))"
    R"((?:b?\\?"((?:[^"\\\n]|\\[^"\n])*)|b?'([^'\n]*)|([^\s"'&,;<]+)))",
    Pattern::Case::any);
const Pattern kNameOfASecret(
    R"((?:token|secret|passw(?:or)?d|passphrase|[_.-]pass|[_.-]pw|pwd|credentials?|^sig|)"
    R"((?:api|access|secret|private|account|licen[cs]e|master|encryption)[_-]?key)$)",
    Pattern::Case::any);
const Pattern kNameOfATextsToken(
    R"((?:^|[_.-])(?:bos|eos|eot|eod|pad|unk|sep|cls|mask|image|video|next|last|first|per|start|stop|end|special)_token$)",
    Pattern::Case::any);
const Pattern kParsersComplaint(
    R"((?i:\b(?:invalid|unexpected|unknown|illegal|bad|unrecogni[sz]ed) token): [A-Za-z][a-z]{0,11}[.:]?$)");
const Pattern kStandsForAValue(
    R"(^(?:\$[({]|\$(?:env:)?[A-Z_][A-Z\d_]*$|%\w+%$|%\(|\{(?:\{|[^}]*\}?$)|<|\*+$|[~.]{0,2}/[\w.-]+/|(?i:none|null|true|false)\W*$))");
const Pattern kExpression(R"(^[A-Za-z_][a-z_]*(?:(?:\.[A-Za-z_]+)*[(\[](?:$|[^\d])|(?:\.[a-z_]+\d?)+$))");

const Pattern kBase64Word(R"([\w+/-]{20,}=*)");
const Pattern kPlainWord(R"([A-Za-z0-9]{20,})");
const Pattern kSymbol(R"(_Z[A-Z\d])");
const Pattern kHexWord(R"(\b[0-9a-f]{32,}\b)");
const Pattern kTalkOfSecrets(R"((?:\b|_)(?:key|token|secret|password|credentials?|login|wandb)\b)",
                             Pattern::Case::any);

bool is_capital(char c) {
    return c != to_lower(c);
}

// Words, even in camel case, seldom change between small letters, capitals and digits. Chance does so at
// four places in nine.
bool looks_random(std::string_view word) {
    const auto kind = [](char c) {
        return is_digit(c) ? 'd' : is_capital(c) ? 'C' : is_letter(c) ? 's' : ' ';
    };
    const auto count = [&](char wanted) {
        return static_cast<std::size_t>(std::ranges::count(word, wanted, kind));
    };
    std::size_t changes = 0;
    for (std::size_t at = 1; at < word.size(); ++at) {
        const char before = kind(word[at - 1]);
        const char now = kind(word[at]);
        if (before != now && before != ' ' && now != ' ' && !(before == 'C' && now == 's')) ++changes;
    }
    return changes * 4 > word.size() && std::min(count('C'), count('s')) * 6 >= word.size();
}

// `key` and its like name much else, so their value must not read as a word, a number or a path.
bool looks_like_a_key(std::string_view value) {
    constexpr std::size_t kShortestKey = 10;
    const auto pieces = words(value, "._-/: ");
    const auto is_mixed = [](std::string_view piece) {
        return (std::ranges::count_if(piece, is_digit) > 1 && std::ranges::any_of(piece, is_letter)) ||
               looks_random(piece);
    };
    return std::ranges::any_of(pieces,
                               [&](auto piece) { return piece.size() >= kShortestKey && is_mixed(piece); });
}

std::string_view secret_of(const Match& match, std::string_view text) {
    constexpr std::size_t kShortestSecret = 6;
    const auto name = match[1];
    const bool is_quoted = match[4].empty();
    auto value = !is_quoted ? match[4] : match[2].empty() ? match[3] : match[2];
    while (!is_quoted && (value.ends_with(')') || value.ends_with('}'))) value.remove_suffix(1);
    if (value.size() < kShortestSecret || (kStandsForAValue.found_in(value) && !looks_random(value)) ||
        name == "PWD" || name == "OLDPWD")
        return {};
    const auto between = match[0].substr(0, value.data() - match[0].data()).substr(name.size());
    const bool is_a_variable = between == "=" && is_capital(name.back());
    if (!is_quoted && !is_a_variable && kExpression.found_in(value)) return {};
    if (kParsersComplaint.found_in(text.substr(0, value.data() + value.size() - text.data()))) return {};
    const bool is_given = name.starts_with("--") ? !value.starts_with("--")
                                                 : between.find_first_of("=:>.") != std::string_view::npos;
    const bool is_by_name = is_given && kNameOfASecret.found_in(name) && !kNameOfATextsToken.found_in(name);
    return is_by_name || looks_like_a_key(value) ? value : std::string_view{};
}

// A value that is no secret may itself name one, as in `login --token VALUE`.
std::string without_named_secrets(std::string_view text) {
    std::string result;
    while (const auto match = kNamedValue.search(text)) {
        const auto secret = secret_of(*match, text);
        const auto name = (*match)[1];
        const auto kept = static_cast<std::size_t>(
            (secret.empty() ? name.data() + name.size() : secret.data()) - text.data());
        result.append(text.substr(0, kept)).append(secret.empty() ? "" : kToken);
        text.remove_prefix(kept + secret.size());
    }
    return result.append(text);
}

std::string_view random_word(const Match& match, std::string_view before) {
    if (!looks_random(match[0])) return {};
    const auto word = std::string(before.substr(before.find_last_of(" \n") + 1)).append(match[0]);
    return kSymbol.found_in(word) ? std::string_view{} : match[0];
}

// Elsewhere it is a commit or a digest.
std::string_view hex_key(const Match& match, std::string_view before) {
    return kTalkOfSecrets.found_in(before.substr(before.rfind('\n') + 1)) && !before.ends_with("sha256:")
               ? match[0]
               : std::string_view{};
}

}  // namespace

std::string without_secrets(std::string_view text) {
    std::string result(text);
    for (const auto& form : kSecretForms) result = form.replace_all(result, R"(\1<token>\2)");
    result = without_named_secrets(result);
    result = replace_chosen(result, kBase64Word, kToken, random_word);
    result = replace_chosen(result, kPlainWord, kToken, random_word);
    return replace_chosen(result, kHexWord, kToken, hex_key);
}

}  // namespace cuwhy::render
