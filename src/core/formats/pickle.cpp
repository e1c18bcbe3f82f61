// The opcodes are those of Python's pickletools.
#include "formats/pickle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/limits.hpp"

namespace cuwhy::formats {
namespace {

enum class Opcode : std::uint8_t {
    mark = '(',
    empty_tuple = ')',
    stop = '.',
    pop = '0',
    pop_mark = '1',
    binbytes = 'B',
    short_binbytes = 'C',
    binfloat = 'G',
    binint = 'J',
    binint1 = 'K',
    binint2 = 'M',
    none = 'N',
    reduce = 'R',
    binstring = 'T',
    short_binstring = 'U',
    binunicode = 'X',
    empty_list = ']',
    append = 'a',
    build = 'b',
    global = 'c',
    appends = 'e',
    binget = 'h',
    long_binget = 'j',
    binput = 'q',
    long_binput = 'r',
    setitem = 's',
    tuple = 't',
    setitems = 'u',
    empty_dict = '}',
    proto = 0x80,
    newobj = 0x81,
    tuple1 = 0x85,
    tuple2 = 0x86,
    tuple3 = 0x87,
    newtrue = 0x88,
    newfalse = 0x89,
    long1 = 0x8a,
    short_binunicode = 0x8c,
    empty_set = 0x8f,
    additems = 0x90,
    frozenset = 0x91,
    stack_global = 0x93,
    memoize = 0x94,
    frame = 0x95,
};

class Unpickler {
public:
    explicit Unpickler(PeekSource& input) : input_(input) {}

    Result<Tree> read() {
        constexpr std::size_t kOpcodesBetweenChecks = 1024;
        for (std::size_t count = 1; problem_.empty(); ++count) {
            const auto opcode = static_cast<Opcode>(number(1));
            if (opcode == Opcode::stop) {
                tree_.set_root(top());
                if (problem_.empty()) return std::move(tree_);
            }
            perform(opcode);
            if (count % kOpcodesBetweenChecks == 0) check_size();
        }
        return Error{problem_};
    }

private:
    void fail(std::string problem) {
        if (problem_.empty()) problem_ = std::move(problem);
    }

    void check_size() {
        const auto own = (stack_.size() + memo_.size() + 2 * marks_.size()) * sizeof(std::uint32_t);
        if (tree_.footprint() + own > kMaxTreeSize) fail(kTreeTooLarge);
    }

    // Valid until the next call.
    std::string_view bytes(std::size_t size) {
        if (size <= piece_.size()) {
            piece_.remove_prefix(size);
            return {piece_.data() - size, size};
        }
        joined_ = piece_;
        while (joined_.size() < size) {
            piece_ = input_.take();
            if (piece_.empty()) {
                fail("the pickle is cut short");
                return {};
            }
            const auto part = piece_.substr(0, size - joined_.size());
            joined_ += part;
            piece_.remove_prefix(part.size());
        }
        return joined_;
    }

    // Little-endian.
    std::uint64_t number(std::size_t size) {
        const auto digits = bytes(size);
        std::uint64_t value = 0;
        for (auto digit = digits.rbegin(); digit != digits.rend(); ++digit)
            value = value << 8 | static_cast<unsigned char>(*digit);
        return value;
    }

    void push_signed(std::size_t size) {
        const auto value = number(size);
        if (size > sizeof value) return stack_.push_back(0);
        const auto unused_bits = size == 0 ? 0 : 8 * (sizeof value - size);
        stack_.push_back(tree_.add_integer(static_cast<std::int64_t>(value << unused_bits) >> unused_bits));
    }

    void push_unsigned(std::size_t size) {
        stack_.push_back(tree_.add_integer(static_cast<std::int64_t>(number(size))));
    }

    void push_text(std::size_t size) {
        if (size > kMaxRecordSize)
            return fail(fmt::format("a text in it exceeds the limit of {} MiB", kMaxRecordSize >> 20));
        stack_.push_back(tree_.add_text(bytes(size)));
        if (size > UINT8_MAX) check_size();
    }

    // Where the last `count` values start.
    std::size_t last(std::size_t count) {
        if (count > stack_.size()) fail("the pickle is damaged");
        return stack_.size() - std::min(count, stack_.size());
    }

    std::size_t since_mark() {
        if (marks_.empty()) return last(SIZE_MAX);
        const auto start = last(stack_.size() - marks_.back());
        marks_.pop_back();
        return start;
    }

    std::uint32_t top() { return last(1) < stack_.size() ? stack_.back() : 0; }

    void move_into(std::uint32_t container, std::size_t start) {
        tree_.append(container, stack_.data() + start, stack_.data() + stack_.size());
        stack_.resize(start);
    }

    void add_to_container(std::size_t start) {
        if (start == 0) return fail("the pickle is damaged");
        move_into(stack_[start - 1], start);
    }

    void make_list(std::size_t start) {
        const auto list = tree_.add_container(Tree::Kind::list);
        move_into(list, start);
        stack_.push_back(list);
    }

    void replace_by_nothing(std::size_t count) {
        stack_.resize(last(count));
        stack_.push_back(0);
    }

    // Picklers count up, PyTorch's with a few gaps.
    void remember(std::size_t slot) {
        constexpr std::size_t kLongestGap = 1024;
        if (slot > memo_.size() + kLongestGap) return fail("the pickle is damaged");
        if (slot >= memo_.size()) memo_.resize(slot + 1);
        memo_[slot] = top();
    }

    void recall(std::size_t slot) {
        if (slot >= memo_.size()) return fail("the pickle is damaged");
        stack_.push_back(memo_[slot]);
    }

    void skip_line() {
        while (problem_.empty() && bytes(1) != "\n") continue;
    }

    void perform(Opcode opcode) {
        using enum Opcode;
        switch (opcode) {
            case proto:
                return static_cast<void>(bytes(1));
            case frame:
                return static_cast<void>(bytes(8));
            case mark:
                return marks_.push_back(stack_.size());
            case pop:
            case build:
                return stack_.resize(last(1));
            case pop_mark:
                return stack_.resize(since_mark());

            case binfloat:
                bytes(8);
                [[fallthrough]];
            case none:
                return stack_.push_back(0);
            case newtrue:
            case newfalse:
                return stack_.push_back(tree_.add_integer(opcode == newtrue ? 1 : 0));
            case binint1:
                return push_unsigned(1);
            case binint2:
                return push_unsigned(2);
            case binint:
                return push_signed(4);
            case long1:
                return push_signed(number(1));
            case short_binunicode:
            case short_binstring:
            case short_binbytes:
                return push_text(number(1));
            case binunicode:
            case binstring:
            case binbytes:
                return push_text(number(4));

            case empty_dict:
                return stack_.push_back(tree_.add_container(Tree::Kind::map));
            case empty_list:
            case empty_tuple:
            case empty_set:
                return make_list(last(0));
            case tuple1:
            case tuple2:
            case tuple3:
                return make_list(last(static_cast<int>(opcode) - static_cast<int>(tuple1) + 1));
            case tuple:
            case frozenset:
                return make_list(since_mark());
            case append:
                return add_to_container(last(1));
            case setitem:
                return add_to_container(last(2));
            case appends:
            case setitems:
            case additems:
                return add_to_container(since_mark());

            case memoize:
                return remember(memo_.size());
            case binput:
                return remember(number(1));
            case long_binput:
                return remember(number(4));
            case binget:
                return recall(number(1));
            case long_binget:
                return recall(number(4));

            case global:
                skip_line();
                skip_line();
                return stack_.push_back(0);
            case stack_global:
            case reduce:
            case newobj:
                return replace_by_nothing(2);
            default:
                return fail("the pickle is damaged, or holds more than plain data");
        }
    }

    PeekSource& input_;
    std::string_view piece_;
    std::string joined_;
    Tree tree_;
    std::vector<std::uint32_t> stack_;
    std::vector<std::uint32_t> memo_;
    std::vector<std::size_t> marks_;
    std::string problem_;
};

}  // namespace

Result<Tree> read_pickle(PeekSource& input) {
    return Unpickler(input).read();
}

}  // namespace cuwhy::formats
