#include <fmt/core.h>

#include "render/html/log_pane.hpp"
#include "render/redact.hpp"
#include "util/text.hpp"

namespace cuwhy::render {
namespace {

// The build gives a digest in hexadecimal, and a content security policy wants base64.
std::string base64_of_hex(std::string_view hex) {
    constexpr std::string_view kHex = "0123456789abcdef";
    constexpr std::string_view kBase64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string encoded;
    std::size_t bits = 0;
    int count = 0;
    for (const char digit : hex) {
        bits = bits << 4 | kHex.find(digit);
        count += 4;
        if (count >= 6) encoded += kBase64[(bits >> (count -= 6)) & 63];
    }
    if (count > 0) encoded += kBase64[(bits << (6 - count)) & 63];
    encoded.resize((encoded.size() + 3) / 4 * 4, '=');
    return encoded;
}

std::string html_document(const Html& title, const Html& tagline, const Html& content) {
    return fmt::format(
        R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{}'; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>cuwhy: {}</title>
<style>{}</style></head>
<body><header class="top"><h1 class="brand">cu<span>why</span></h1>
<p class="soft">{}</p></header>
<main>{}</main>
<script>{}</script></body></html>
)",
        base64_of_hex(CUWHY_VIEW_SCRIPT_SHA256), title.str(), view_style(), tagline.str(), content.str(),
        view_script());
}

// Names are learnt from every line that was read, but only the lines that are shown are redacted and kept.
void redact_view(View& view) {
    std::vector<OtherText> texts;
    const auto add_reasons = [&](std::vector<JudgedRemedy>& remedies) {
        for (auto& remedy : remedies) texts.push_back({&remedy.because});
    };
    add_reasons(view.answers.remedies);
    for (auto& thread : view.answers.threads) {
        add_reasons(thread.remedies);
        for (auto& reply : thread.replies) add_reasons(reply.remedies);
    }
    const LogPane pane(view);
    for (std::size_t index = 0; index < view.logs.size(); ++index) {
        auto& log = view.logs[index];
        texts.insert(texts.end(), {OtherText{&log.place.source}, OtherText{&log.place.member}});
        for (auto& [number, line] : log.lines) texts.push_back({&line, pane.shows(index, number)});
    }
    view.answers.report = redacted(std::move(view.answers.report), view.options, texts);
    for (std::size_t index = 0; index < view.logs.size(); ++index)
        std::erase_if(view.logs[index].lines,
                      [&](const auto& line) { return !pane.shows(index, line.first); });
}

}  // namespace

std::string html_file(View view) {
    view.served = false;
    redact_view(view);
    const auto& report = view.answers.report;
    const Html title = report.diagnoses.empty() ? "report" : report.diagnoses.front().cause.view();
    return html_document(title, "The names, addresses and tokens that cuwhy recognised were removed.",
                         html_view(view));
}

std::string html_cell(Answers answers, Options options) {
    const auto nested = replace_all(replace_all(view_style(), ":root {", "& {"), "\nbody {", "\n& {");
    // The last two classes keep MathJax from reading dollar signs as a formula.
    return fmt::format(
        R"(<div class="cuwhy tex2jax_ignore mathjax_ignore"><style>.cuwhy {{{} & {{ max-width: 860px; padding: 8px; )"
        R"(border-radius: 16px; }} .copy {{ display: none; }} }}</style>{}</div>)",
        nested,
        html_view({.answers = std::move(answers), .options = std::move(options), .in_a_cell = true}).str());
}

std::string html_file(const Page& page) {
    return html_document(page.name.empty() ? page.title : page.name, "A page of the manual.",
                         html_page(page, {}));
}

}  // namespace cuwhy::render
