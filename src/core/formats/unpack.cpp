#include "formats/unpack.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "formats/archive.hpp"
#include "formats/binary_kind.hpp"
#include "formats/decompress.hpp"
#include "formats/documents.hpp"
#include "formats/file_names.hpp"
#include "formats/limits.hpp"
#include "formats/peek_source.hpp"
#include "formats/text/html.hpp"
#include "formats/text/json_lines.hpp"
#include "formats/text/log_export.hpp"
#include "formats/text/log_record.hpp"
#include "formats/text/mail.hpp"
#include "formats/text/notebook.hpp"
#include "formats/text/wide_text.hpp"
#include "util/deadline.hpp"
#include "util/text.hpp"

namespace cuwhy::formats {
namespace {

constexpr std::size_t kSniffSize = std::size_t{16} << 10;
constexpr std::size_t kListedProblems = 5;
constexpr std::string_view kWordText = "word/document.xml";
constexpr std::string_view kOutOfTime = "the time ran out";
constexpr std::string_view kWhatToGive = "give the job's log, or paste its error as text";

std::string about_member(const std::string& member, std::string_view message) {
    return member.empty() ? std::string(message) : fmt::format("{}: {}", member, message);
}

// Truncating a log that is still open leaves a hole of zeros at its start. Returns whether there was one.
bool skip_leading_zeros(PeekSource& input) {
    if (input.peek(8) != std::string_view("\0\0\0\0\0\0\0\0", 8)) return false;
    static constexpr char kZeros[kSniffSize] = {};
    while (input.peek(kSniffSize) == std::string_view(kZeros, kSniffSize)) input.skip(kSniffSize);
    const auto head = input.peek(kSniffSize);
    input.skip(std::min(head.find_first_not_of('\0'), head.size()));
    return true;
}

// A progress bar also draws with carriage returns alone, but starts with one, and ends in a line feed.
bool ends_lines_with_returns(PeekSource& input) {
    constexpr std::size_t kLongestBar = std::size_t{1} << 20;
    const auto head = input.peek(kSniffSize);
    return !contains(head, "\n") && contains(head, "\r") && !head.starts_with('\r') &&
           !contains(input.peek(kLongestBar), "\n");
}

class Unpacker {
public:
    Unpacker(ByteSource& input, TextSink& sink, std::string_view found_as)
        : root_(input), sink_(sink), found_as_(found_as) {}

    Result<Done> run() {
        read(root_, {}, 0);
        if (root_.failure()) problems_.insert(problems_.begin(), *root_.failure());
        if (!read_any_ && !problems_.empty()) return problems_.front();
        if (!read_any_ && skipped_ > 0)
            return Error{first_skipped_ + "; " + std::string(kWhatToGive), kNoText};
        if (!read_any_ && passed_over_)
            return Error{
                "it holds no logs; to have a document, source file or table read, unpack and name it",
                kNoLog};
        for (const auto& problem : problems_) sink_.warn(problem.message + "; the rest of it was not read");
        if (more_problems_ > 0)
            sink_.warn(fmt::format("{} more members were not read in full", more_problems_));
        if (root_.bytes_read() == 0) sink_.warn("it is empty");
        if (skipped_ == 1) sink_.warn(first_skipped_);
        if (skipped_ > 1)
            sink_.warn(fmt::format("{}; {} more members were skipped", first_skipped_, skipped_ - 1));
        return Done{};
    }

private:
    // Counts what a container yields against the limit on unpacked size.
    class Metered final : public ByteSource {
    public:
        Metered(ByteSource& input, Unpacker& owner) : input_(input), owner_(owner) {}
        Result<std::string_view> next() override {
            if (owner_.stopped_) return std::string_view{};
            auto piece = input_.next();
            if (piece) owner_.count(piece->size());
            return piece;
        }

    private:
        ByteSource& input_;
        Unpacker& owner_;
    };

    void count(std::size_t size) {
        if (Deadline::has_passed()) return stop(kOutOfTime);
        unpacked_ += size;
        if (unpacked_ <= kUnpackAllowance + kMaxUnpackRatio * root_.bytes_read()) return;
        stop(fmt::format("it unpacks to more than the limit of {} GiB plus {} times its size",
                         kUnpackAllowance >> 30, kMaxUnpackRatio));
    }

    void stop(std::string_view why) {
        problem({}, Error{std::string(why)});
        stopped_ = true;
    }

    void problem(const std::string& member, Error error) {
        // Damage is noticed again by each layer around it.
        if (stopped_ || (!problems_.empty() && problems_.back().message.ends_with(error.message))) return;
        error.message = about_member(member, error.message);
        if (problems_.size() < kListedProblems) return problems_.push_back(std::move(error));
        ++more_problems_;
    }

    void skip(const std::string& member, std::string_view kind) {
        if (skipped_++ == 0) first_skipped_ = about_member(member, fmt::format("skipped, as it is {}", kind));
    }

    void read_unpacked(ByteSource& content, const std::string& member, int depth) {
        Metered metered(content, *this);
        PeekSource input(metered);
        read(input, member, depth + 1);
        if (input.failure()) problem(member, *input.failure());
    }

    void read(PeekSource& input, const std::string& member, int depth) {
        const bool had_zeros = skip_leading_zeros(input);
        const auto head = input.peek(kSniffSize);
        if (head.empty()) {
            if (had_zeros) skip(member, "nothing but zero bytes");
            return;
        }
        if (depth >= kMaxNesting && (is_archive(head) || is_compressed(head))) {
            return problem(member, {fmt::format("it is packed more than {} layers deep", kMaxNesting)});
        }
        if (const auto content = decompress(head, input)) return read_unpacked(*content, member, depth);
        if (is_archive(head)) return read_archive(input, member, depth);
        if (const auto kind = dump_kind_of(head)) return pass_on_dump(input, *kind, member);
        if (const auto kind = known_binary_kind(head); !kind.empty()) {
            if (name_tells(member) != Named::table) return skip(member, kind);
            passed_over_ = true;
            return;
        }
        if (const auto encoding = wide_encoding_of(head)) {
            WideTextSource converted(input, *encoding);
            PeekSource text(converted);
            return read_text(text, member);
        }
        if (head.starts_with("\xef\xbb\xbf")) input.skip(3);
        read_text(input, member);
    }

    void read_archive(PeekSource& input, const std::string& name, int depth) {
        bool first = true;
        bool is_office_file = false;
        const auto walked = walk_archive(input, [&](const Member& member, ByteSource& content) {
            if (std::exchange(first, false) && member.name.ends_with("/data.pkl")) {
                skip(name, "a PyTorch checkpoint");
                return false;
            }
            if (++members_ > kMaxMembers) stop(fmt::format("it has more than {} members", kMaxMembers));
            is_office_file |= member.name == "[Content_Types].xml" ||
                              (member.name.starts_with("word/") && member.name.ends_with(".xml"));
            // macOS adds a "._" file of attributes beside each file.
            const bool is_wanted =
                is_office_file ? member.name == kWordText : !base_name(member.name).starts_with("._");
            passed_over_ |= !is_wanted;
            if (!stopped_ && is_wanted) {
                read_unpacked(content, name.empty() ? member.name : name + "/" + member.name, depth);
            }
            // Finding the end of a member of unknown size means unpacking it, which has to be counted.
            Metered rest(content, *this);
            while (!member.size && !rest.next().value_or({}).empty()) continue;
            return !stopped_;
        });
        if (!walked) problem(name, walked.error());
    }

    // By the user, and not found in a folder or an archive.
    bool was_named(const std::string& member) const { return found_as_.empty() && member.empty(); }

    Named name_tells(const std::string& member) const {
        return named_as(member.empty() ? found_as_ : std::string_view(member));
    }

    void pass_on_dump(PeekSource& input, DumpKind kind, const std::string& member) {
        const auto tree = read_dump(input);
        if (!tree) return problem(member, {tree.error().message, kNoText});
        read_any_ = true;
        for (const Value data : tree->root()) sink_.dump({.member = member}, kind, data);
    }

    void read_text(PeekSource& input, const std::string& member) {
        const auto head = input.peek(kSniffSize);
        if (looks_binary(head)) return skip(member, "not text");
        if (const auto kind = dump_kind_of(head)) return pass_on_dump(input, *kind, member);
        const auto named = name_tells(member);
        if (named == Named::other ||
            (named == Named::table && !is_log_export(head) && !has_log_records(head) && !is_api_json(head))) {
            passed_over_ = true;
            return;
        }
        if (is_git_lfs_pointer(head)) return skip(member, "only a pointer of Git LFS (run `git lfs pull`)");
        if (is_mail(head)) return read_mailbox(input, member);
        read_any_ = true;
        if (is_notebook(head)) return read_cells(input, member);
        sink_.begin({.member = member});
        if (is_html(head) || member.ends_with(kWordText)) {
            read_page(input, member);
        } else if (is_log_export(head)) {
            sink_.write(read_log_export(read_whole(input, member)));
        } else if (head.starts_with("{\"") && is_api_json(head)) {  // on one line, but no record of a log
            for (auto piece = input.take(); !piece.empty(); piece = input.take()) sink_.write(piece);
        } else if (ends_lines_with_returns(input)) {
            for (auto piece = input.take(); !piece.empty(); piece = input.take())
                sink_.write(replace_all(piece, "\r", "\n"));
        }
        read_lines(input, member);
        sink_.end();
    }

    void read_cells(PeekSource& input, const std::string& member) {
        const auto with_output = read_notebook(input, member, sink_);
        if (!with_output) return problem(member, with_output.error());
        if (*with_output == 0 && was_named(member))
            sink_.warn("the notebook holds no output as text; save it again while the error shows");
    }

    void read_mailbox(PeekSource& input, const std::string& member) {
        const auto mail = read_mail(read_whole(input, member));
        if (mail.skipped_a_part) skip(member, "in part in base64 (save that part as a file)");
        if (mail.skipped_a_part && !mail.has_a_body) return;
        read_any_ = true;
        sink_.begin({.member = member});
        sink_.write(mail.text);
        read_lines(input, member);
        sink_.end();
    }

    void read_page(PeekSource& input, const std::string& member) {
        // Word's paragraphs are its lines, though its XML has them all on one.
        const bool is_word = member.ends_with(kWordText);
        bool shows_text = false;
        HtmlText page([&](std::string_view text) {
            shows_text = shows_text || !trim(text).empty();
            sink_.write(is_word ? replace_all(replace_all(text, "\r\n", ""), "\r", "\n") : std::string(text));
        });
        while (input.bytes_read() <= kMaxPageSize && !input.peek(1).empty()) page.write(input.take());
        page.finish();
        if (!shows_text && was_named(member))
            sink_.warn("the page has no text without its scripts; copy what the browser shows instead");
        warn_if_more(input, member);
    }

    std::string read_whole(PeekSource& input, const std::string& member) {
        std::string whole;
        while (whole.size() <= kMaxPageSize && !input.peek(1).empty()) whole += input.take();
        warn_if_more(input, member);
        return whole;
    }

    void warn_if_more(PeekSource& input, const std::string& member) {
        if (input.peek(1).empty()) return;
        sink_.warn(about_member(member,
                                fmt::format("it exceeds the limit of {} MiB; the rest was read as plain text",
                                            kMaxPageSize >> 20)));
    }

    void read_lines(PeekSource& input, const std::string& member) {
        JsonLines lines([&](std::string_view text) { sink_.write(text); });
        for (auto piece = input.take(); !piece.empty(); piece = input.take()) lines.write(piece);
        lines.finish();
        if (!lines.saw_long_record()) return;
        sink_.warn(
            about_member(member, fmt::format("a line of JSON exceeds the limit of {} MiB, and was read "
                                             "as plain text",
                                             kMaxRecordSize >> 20)));
    }

    PeekSource root_;
    TextSink& sink_;
    std::string_view found_as_;
    std::uint64_t unpacked_ = 0;
    std::size_t members_ = 0;
    bool stopped_ = false;
    bool read_any_ = false;
    bool passed_over_ = false;
    std::vector<Error> problems_;
    std::size_t more_problems_ = 0;
    std::string first_skipped_;
    std::size_t skipped_ = 0;
};

}  // namespace

Result<Done> unpack(ByteSource& input, TextSink& sink, std::string_view found_as) {
    if (Deadline::has_passed()) return Error{std::string(kOutOfTime)};
    return Unpacker(input, sink, found_as).run();
}

}  // namespace cuwhy::formats
