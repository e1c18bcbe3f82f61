#include "formats/unpack.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "formats/archive.hpp"
#include "util/text.hpp"

namespace cuwhy::formats {
namespace {

using namespace std::string_literals;

// Writes all that unpack() tells as one string: {member#cell*@run|text}, then warnings and the error.
struct Transcript final : TextSink {
    void begin(const Document& document) override {
        text += "{" + document.member;
        if (document.cell > 0) text += "#" + std::to_string(document.cell);
        if (document.is_source) text += "*";
        if (document.execution_count > 0) text += "@" + std::to_string(document.execution_count);
        text += "|";
    }
    void write(std::string_view piece) override { text += piece; }
    void end() override { text += "}"; }
    void warn(std::string message) override { text += " warning: " + message; }
    std::string text;
};

std::string unpacked(std::string_view bytes, std::size_t piece_size = 1 << 16) {
    MemorySource source(bytes, piece_size);
    Transcript transcript;
    const auto done = unpack(source, transcript);
    return done ? transcript.text : transcript.text + " error: " + done.error().message;
}

using Files = std::vector<std::pair<std::string, std::string>>;
using Setting = int (*)(archive*);

std::string packed(Setting format, Setting filter, const Files& files) {
    std::string bytes;
    archive* writer = archive_write_new();
    format(writer);
    filter(writer);
    archive_write_set_bytes_in_last_block(writer, 1);
    const auto collect = [](archive*, void* into, const void* block, std::size_t size) {
        static_cast<std::string*>(into)->append(static_cast<const char*>(block), size);
        return static_cast<la_ssize_t>(size);
    };
    archive_write_open(writer, &bytes, nullptr, collect, nullptr);
    for (const auto& [name, content] : files) {
        archive_entry* entry = archive_entry_new();
        archive_entry_set_pathname(entry, name.c_str());
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, static_cast<la_int64_t>(content.size()));
        archive_write_header(writer, entry);
        archive_write_data(writer, content.data(), content.size());
        archive_entry_free(entry);
    }
    archive_write_free(writer);
    return bytes;
}

std::string compressed(Setting filter, const std::string& content) {
    return packed(archive_write_set_format_raw, filter, {{"data", content}});
}
std::string zipped(const Files& files) {
    return packed(archive_write_set_format_zip, archive_write_add_filter_none, files);
}
std::string tarred(const Files& files, Setting filter = archive_write_add_filter_none) {
    return packed(archive_write_set_format_ustar, filter, files);
}

std::string numbered_lines(int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += "step " + std::to_string(i * 7919) + "\n";
    return text;
}

struct UnpackCase {
    std::string input;
    std::string expected;
};

void expect_at_any_piece_size(const std::vector<UnpackCase>& cases) {
    for (const auto& [input, expected] : cases) {
        for (const std::size_t size : {1, 2, 3, 7, 1 << 16})
            EXPECT_EQ(unpacked(input, size), expected) << size;
    }
}

TEST(Unpack, Encodings) {
    expect_at_any_piece_size({
        {"", " warning: it is empty"},
        {"a\r\nb", "{|a\r\nb}"},
        {"\xef\xbb\xbfok", "{|ok}"},
        {"caf\xe9 \xb4\xed\xce\xf3", "{|caf\xe9 \xb4\xed\xce\xf3}"},
        {"step 10\0\0\0step 11"s, "{|step 10\0\0\0step 11}"s},
        {std::string(40000, '\0') + "rotated", "{|rotated}"},
        {"\xff\xfeo\0k\0\x3d\xd8\x00\xde"s, "{|ok\xf0\x9f\x98\x80}"},
        {"\xfe\xff\0o\0k\xd8\x3d\0!"s, "{|ok\xef\xbf\xbd!}"},
        {"\xff\xfe\0\0o\0\0\0k\0\0\0"s, "{|ok}"},
        {"\0\0\xfe\xff\0\0\0o\0\0\0k"s, "{|ok}"},
        {"n\0o\0 \0B\0O\0M\0"s, "{|no BOM}"},
        {"\0n\0o\0 \0B\0O\0M"s, "{|no BOM}"},
        {"\0%\0%\0%\0%\n\0"s, "{|────\n}"},
    });
}

TEST(Unpack, JsonLines) {
    const std::string others =
        "{'loss': 1}\n{\"loss\": 1}\nargs {\"text\": \"x\"}\n{\"log\": \"x\"} tail\n{\n";
    expect_at_any_piece_size({
        {R"({"log":"a\u001b[0m \"b\"\n","stream":"stderr","time":"2024-03-04T10:00:01Z"})"
         "\nplain\n",
         "{|a\x1b[0m \"b\"\nplain\n}"},
        {R"({"rank":3,"message":"x","exc_info":"Traceback\n  File"})",
         "{|[rank3]: x\r[rank3]: Traceback\r[rank3]:   File}"},
        {R"({"msg":"train","step":7,"loss":NaN,"gpu":"NVIDIA A100","id":"ab"})"
         "\r\n",
         "{|train step=7 loss=NaN\rNVIDIA A100\n}"},
        {R"({"jsonPayload":{"message":"\ud83d\ude00"},"severity":"WARNING"})",
         "{|WARNING: \xf0\x9f\x98\x80}"},
        {R"({"log":"{\"msg\":\"inner\"}\n"})", "{|inner}"},
        {R"(web-1  | {"level":"error","msg":"boom"})", "{|web-1  | boom}"},
        {R"({"log":"cut sho)", "{|cut sho}"},
        {others, "{|" + others + "}"},
    });
}

TEST(Unpack, Notebooks) {
    expect_at_any_piece_size({
        {R"js({"cells":[{"cell_type":"markdown","source":["# A\n","b"]},
             {"outputs":[{"text":"par","output_type":"stream"},{"output_type":"stream","text":["t"]},
                         {"traceback":["one","E: two"],"ename":"E","evalue":"ignored"}],
              "source":"f()","execution_count":12}],"nbformat":4})js",
         "{#1*|# A\nb}{#2*@12|f()}{#2@12|part\none\nE: two\n}"},
        {R"({"nbformat":4,"cells":[{"execution_count":null,"outputs":[
             {"data":{"image/png":"iVBORXid","text/html":"<pre>rich</pre>","text/plain":["box"]}},
             {"data":{"text/html":"<b>a &lt; b</b>","text/plain":"<IPython.core.display.HTML object>"}},
             {"ename":"E","evalue":"v","traceback":[]}]}]})",
         "{#1|box\na < b\nE: v}"},
        {R"({"worksheets":[{"cells":[{"input":"x","prompt_number":2,},]}]})",
         "{#1*@2|x} warning: the notebook holds no output as text; save it again while the error shows"},
        {R"({"cells":[{"outputs":[{"text":["kept\n","and cu)",
         "{#1|kept\nand cu} warning: the notebook is cut short at cell 1; the rest of it was not read"},
        {"{\"cells\":[{\"source\":\"x\"},\n<<<<<<< HEAD\n",
         "{#1*|x} warning: the notebook is not valid JSON at cell 2; the rest of it was not read"},
        {R"({"cells": 3, "metadata": {}})", R"({|{"cells": 3, "metadata": {}}})"},
    });
}

TEST(Unpack, WebPages) {
    expect_at_any_piece_size({
        {"<!DOCTYPE html><style>p>a{}</style><script>\nif(a<b)'</p>'</SCRIPT><p>a<b>b</b></p><p>c<br>d",
         "{|\nab\rc\rd}"},
        {"<html>&lt;&#39;&#x41;&nbsp;&bogus; a & b < c <module> &amp",
         "{|<'A &bogus; a & b < c <module> &amp}"},
        {"<table><tr><td>GPU</td><td>A100</td></tr><tr><td>x</table>", "{|GPU  A100\rx\r}"},
        {"<!-- saved -->\n<html>a<a\ntitle='>'>b</a><!-- > -->\nc</html><b>", "{|\nab\n\nc\r<b>}"},
        {"<!-- template -->\n<p>x", "{|<!-- template -->\n<p>x}"},
        {"<class 'RuntimeError'> <b>", "{|<class 'RuntimeError'> <b>}"},
    });
}

TEST(Unpack, ContainersNest) {
    const std::string gz = compressed(archive_write_add_filter_gzip, "a\n");
    expect_at_any_piece_size({
        {gz + gz + "\0\0"s, "{|a\na\n}"},
        {compressed(archive_write_add_filter_zstd, gz), "{|a\n}"},
        {compressed(archive_write_add_filter_xz, "\xff\xfeo\0k\0"s), "{|ok}"},
        {compressed(archive_write_add_filter_bzip2, "b"), "{|b}"},
        {zipped({{"x.log", "x"},
                 {"__MACOSX/._x.log", "?"},
                 {"in.tgz", tarred({{"./y.gz", gz}}, archive_write_add_filter_gzip)}}),
         "{x.log|x}{in.tgz/y.gz|a\n}"},
    });
}

TEST(Unpack, SkipsBinaries) {
    std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the same noise in each run
    std::string noise(5000, 0);
    std::generate(noise.begin(), noise.end(), [&] { return static_cast<char>(random()); });
    const auto refused = [](const std::string& kind) {
        return " error: skipped, as it is " + kind + "; give the job's log, or paste its error as text";
    };
    expect_at_any_piece_size({
        {"\177ELF\2\1", refused("an ELF binary (`cuwhy check` judges those)")},
        {noise, refused("not text")},
        {std::string(100, '\0'), refused("nothing but zero bytes")},
        {zipped({{"m/data.pkl", "\x80\x02"}, {"m/version", "3"}}), refused("a PyTorch checkpoint")},
        {tarred({{"a.png", "\x89PNG"}, {"b", noise}, {"c", "c"}}),
         "{c|c} warning: a.png: skipped, as it is a PNG image; 1 more members were skipped"},
    });
}

TEST(Unpack, CutContainersYieldWhatTheyHold) {
    const std::string text = numbered_lines(100000);  // several blocks of each codec
    for (const std::string& whole :
         {compressed(archive_write_add_filter_gzip, text), compressed(archive_write_add_filter_zstd, text),
          compressed(archive_write_add_filter_xz, text), zipped({{"a", text}}), tarred({{"a", text}}),
          tarred({{"a", text}}, archive_write_add_filter_gzip)}) {
        const std::string told = unpacked(whole.substr(0, whole.size() * 9 / 10));
        EXPECT_TRUE(contains(told, std::string_view(text).substr(0, text.size() * 2 / 3)));
        EXPECT_TRUE(contains(told.substr(told.find('}')), "cut short")) << told.substr(told.find('}'));
    }
    const std::string small = compressed(archive_write_add_filter_gzip, "the last line");
    EXPECT_EQ(unpacked(small.substr(0, small.size() - 4)),
              "{|the last line} warning: the gzip data is cut short; the rest of it was not read");
    EXPECT_EQ(unpacked(small.substr(0, 5)), " error: the gzip data is cut short");
}

TEST(Unpack, RefusesDeepNesting) {
    std::string bytes = "deep";
    for (int i = 0; i < 8; ++i) bytes = compressed(archive_write_add_filter_gzip, bytes);
    EXPECT_EQ(unpacked(bytes), "{|deep}");
    EXPECT_EQ(unpacked(compressed(archive_write_add_filter_gzip, bytes)),
              " error: it is packed more than 8 layers deep");
}

TEST(Unpack, PlainTextIsNotCopied) {
    struct Checker final : TextSink {
        void begin(const Document&) override {}
        void write(std::string_view piece) override {
            inside += piece.data() == &text[inside] ? piece.size() : 0;
        }
        void end() override {}
        void warn(std::string) override {}
        std::string text = "{'loss': 0.5}\n" + numbered_lines(50000);
        std::size_t inside = 0;
    } checker;
    MemorySource source(checker.text, 1 << 16);
    ASSERT_TRUE(unpack(source, checker));
    EXPECT_EQ(checker.inside, checker.text.size());
}

// The first bytes are joined for sniffing, so only what follows them is really seen in small pieces.
TEST(Unpack, PieceBoundariesNeverMatter) {
    const std::string padding(20000, ' ');
    const std::vector<std::string> starts = {"plain\n", "<html>", R"({"nbformat":4,"cells":[{"source":)",
                                             "\xff\xfe"};
    const std::vector<std::string> tokens = {
        "{",        "}",         "\"",       "\\",  "\n",     " ", "<",           ">",     "&lt", ";",
        "<script>", "</script>", "<!--",     "-->", "<p a='", "'", "{\"log\":\"", "\"}\n", "\\n", "\\ud83d",
        "\\ude00",  "x",         "\x3d\xd8", ",",   "[",      "]"};
    std::mt19937 random(1);  // NOLINT(*-random-generator-seed)
    for (int round = 0; round < 200; ++round) {
        std::string input = starts[round % starts.size()] + padding;
        for (int i = 0; i < 40; ++i) input += tokens[random() % tokens.size()];
        ASSERT_EQ(unpacked(input, 1 + random() % 9), unpacked(input)) << trim(input.substr(20000));
    }
}

TEST(Archive, VisitsMembersUntilToldToStop) {
    const Files files = {{"a", "one"}, {"b", "two"}, {"c", "three"}};
    for (const std::string& bytes : {zipped(files), tarred(files, archive_write_add_filter_zstd)}) {
        MemorySource source(bytes);
        std::string seen;
        EXPECT_TRUE(walk_archive(source, [&](const Member& member, ByteSource& content) {
            seen += member.name;
            if (member.name == "b") seen += *content.next();
            return member.name != "b";
        }));
        EXPECT_EQ(seen, "abtwo");
    }
    MemorySource text("plain");
    EXPECT_EQ(walk_archive(text, nullptr).error().message, "it is not a zip or tar archive");
}

}  // namespace
}  // namespace cuwhy::formats
