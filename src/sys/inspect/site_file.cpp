#include "inspect/site_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/text/wide_text.hpp"
#include "host/user_folders.hpp"
#include "inspect/python/packages.hpp"
#include "inspect/stand_ins.hpp"
#include "inspect/toml_text.hpp"
#include "util/path.hpp"
#include "util/pattern.hpp"
#include "util/text.hpp"
#include "util/url.hpp"

namespace cuwhy::inspect {
namespace {

// Empty if there is none.
std::string find_site_file(const host::Host& host) {
    if (auto named = host.variable("CUWHY_SITE").value_or(""); !named.empty())
        return named == "off" ? "" : named;
    for (const auto& folder : host::settings_folders(host)) {
        if (auto path = join_path(folder, "site.toml"); host.exists(path)) return path;
    }
    return {};
}

// One key and its value.
struct Setting {
    const std::string& file;
    std::string key;
    const toml::node& value;

    Place place() const { return {.source = file, .line = value.source().begin.line}; }
    std::string where() const { return fmt::format("{}:{}: {}", file, place().line, key); }
    Error wrong(std::string_view what) const { return {where() + ": " + std::string(what)}; }
    Fact as_fact(const FactName& name, std::string text) const {
        return {name, std::move(text), Origin::given, {}, place()};
    }
};

// One value serves for a list, and a whole number for a text.
Result<std::vector<std::string>> texts_of(const Setting& setting, std::string_view example) {
    toml::array alone;
    alone.push_back(setting.value);
    std::vector<std::string> texts;
    for (const auto& item : setting.value.is_array() ? *setting.value.as_array() : alone) {
        texts.push_back(item.is_integer() ? std::to_string(item.as_integer()->get())
                                          : item.value_or(std::string()));
        if (texts.back().empty())
            return setting.wrong(fmt::format("give a list in quotes, such as {}", example));
    }
    return texts;
}

Result<Done> read_gpus(const Setting& setting, Site& site) {
    const auto gpus = texts_of(setting, R"(["A100", "sm_90"])");
    if (!gpus) return gpus.error();
    if (const auto known = with_stand_ins({}, *gpus, {}, {.gpus = setting.where()}); !known)
        return known.error();
    site.gpus = *gpus;
    return Done{};
}

Result<Done> read_drivers(const Setting& setting, Site& site) {
    const auto drivers = texts_of(setting, R"(["535.104.05", "570"])");
    if (!drivers) return drivers.error();
    for (const auto& driver : *drivers) {
        if (const auto valid = with_stand_ins({}, {}, driver, {.driver = setting.where()}); !valid)
            return valid.error();
    }
    site.drivers = *drivers;
    std::ranges::sort(site.drivers, {}, [](const std::string& driver) { return Version::parse(driver); });
    return Done{};
}

Result<Done> read_fixed_driver(const Setting& setting, Site& site) {
    if (!setting.value.is_boolean()) return setting.wrong("give true or false, without quotes");
    if (setting.value.value_or(false)) site.rules.add(setting.as_fact("site.driver", "fixed"));
    return Done{};
}

// The address needs no quoting in any shell, and no error repeats it: it may hold a password.
Result<Done> read_index(const Setting& setting, Site& site) {
    static const Pattern address(
        R"(^(https?://|file://)(?:([^:/\s]*)(?::([^/\s]*))?@)?([\w.-]*)((?::\d+|/[A-Za-z]:)?(?:/[\w.%+/-]*)?)$)");
    const auto text = setting.value.value_or(std::string());
    const auto match = address.search(text);
    if (!match || (*match)[4].empty() != text.starts_with("file:")) {
        return setting.wrong(
            "give an https://, http:// or file:/// address in quotes, with no query, and with special "
            "characters percent-encoded");
    }
    auto shown = fmt::format("{}{}{}", (*match)[1], (*match)[4], (*match)[5]);
    const bool is_torchs = setting.key == "torch-index";
    if (is_torchs && !shown.ends_with('/')) shown += '/';
    site.rules.add(setting.as_fact(is_torchs ? FactName("site.torch_index") : "site.index", shown));
    if (!contains(text, "@")) return Done{};
    const auto netrc_word = [](std::string_view encoded) {
        auto word = url_decode(replace_all(encoded, "+", "%2B"));
        // Python reads quotes there only from 3.11.
        if (!word.empty() && word.find_first_of(" \t\r\n\"'\\#") == std::string::npos) return word;
        return '"' + replace_all(replace_all(word, "\\", "\\\\"), "\"", "\\\"") + '"';
    };
    site.logins += fmt::format("machine {} login {} password {}\n", (*match)[4], netrc_word((*match)[2]),
                               netrc_word((*match)[3]));
    return Done{};
}

Result<Done> read_accepted(const Setting& setting, Site& site) {
    if (!setting.value.is_array_of_tables())
        return setting.wrong("start each entry with the line [[accept]]");
    for (const auto& entry : *setting.value.as_array()) {
        const Setting whole{setting.file, setting.key, entry};
        Fact accepted = whole.as_fact("site.accepted", {});
        for (const auto& [key, value] : *entry.as_table()) {
            const Setting field{setting.file, "accept." + std::string(key.str()), value};
            if (key != "cause" && key != "package" && key != "reason")
                return field.wrong("no such key; there are cause, package and reason");
            const auto text = value.value_or(std::string());
            if (text.empty()) return field.wrong("give a text in quotes");
            if (key == "cause" && CauseId::find(text).empty())
                return field.wrong("there is no cause '" + text + "'; `cuwhy about` lists them");
            if (key == "cause") accepted.value = text;
            if (key == "package") accepted.subject = package_name(text);
            if (key == "reason") accepted.text = text;
        }
        if (accepted.value.empty()) return whole.wrong("the entry names no cause");
        site.rules.add(std::move(accepted));
    }
    return Done{};
}

Result<Done> read_setting(const Setting& setting, Site& site) {
    if (setting.key == "gpus") return read_gpus(setting, site);
    if (setting.key == "drivers") return read_drivers(setting, site);
    if (setting.key == "fixed-driver") return read_fixed_driver(setting, site);
    if (setting.key == "index" || setting.key == "torch-index") return read_index(setting, site);
    if (setting.key == "accept") return read_accepted(setting, site);
    return setting.wrong("no such key; there are gpus, drivers, fixed-driver, index, torch-index and accept");
}

}  // namespace

Result<Site> read_site(const host::Host& host) {
    Site site{find_site_file(host)};
    if (site.path.empty()) return site;
    constexpr std::size_t kLargestSiteFile = std::size_t{1} << 20;
    const auto bytes = host.read(site.path, kLargestSiteFile);
    if (!bytes) return Error{"the site's settings: " + bytes.error().message};
    try {
        const auto settings = parse_toml(formats::as_utf8(*bytes));
        for (const auto& [key, value] : settings) {
            if (const auto read = read_setting({site.path, std::string(key.str()), value}, site); !read)
                return read.error();
        }
    } catch (const toml::parse_error& error) {
        return Error{
            fmt::format("{}:{}: not TOML: {}", site.path, error.source().begin.line, error.description())};
    }
    return site;
}

}  // namespace cuwhy::inspect
