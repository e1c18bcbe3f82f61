#include "formats/binary/elf_symbols.hpp"

#include "formats/binary/byte_view.hpp"

namespace cuwhy::formats {
namespace {

enum SymbolTag : std::int64_t {
    kCallRelocationsSize = 2,
    kSysvHash = 4,
    kSymbolNames = 5,
    kSymbolTable = 6,
    kRelocations = 7,
    kRelocationsSize = 8,
    kSymbolNamesSize = 10,
    kCallRelocations = 23,
    kGnuHash = 0x6ffffef5,
    kVersionIndexes = 0x6ffffff0,
    kVersionDefinitions = 0x6ffffffc,
    kVersionNeeds = 0x6ffffffe,
};
constexpr std::size_t kSymbolSize = 24;
constexpr int kHiddenVersion = 0x8000;

class SymbolEntry {
public:
    SymbolEntry(const PagedBytes& table, std::size_t index)
        : bytes_(table.text(index * kSymbolSize, kSymbolSize)) {}

    std::string_view name(const PagedBytes& names) const { return names.c_string(bytes_.u32(0)); }
    bool defined() const { return bytes_.u16(6) != 0; }
    bool wanted() const { return !defined() && binding() == 1; }
    bool offered() const { return defined() && binding() != 0; }
    Region body(const Elf& elf) const { return elf.mapped(bytes_.u64(8)).part(0, bytes_.u64(16)); }

private:
    int binding() const { return bytes_.u8(4) >> 4; }  // 0 local, 1 global, 2 weak
    ByteView bytes_;
};

// A GNU hash table: four words, a Bloom filter, the buckets, then one hash for each symbol from `first` on.
struct GnuHashLayout {
    explicit GnuHashLayout(ByteView table)
        : bucket_count(table.u32(0)),
          first(table.u32(4)),
          filter_words(table.u32(8)),
          filter_shift(table.u32(12) % 32) {}

    std::uint64_t bucket_at(std::uint64_t index) const { return 16 + filter_words * 8 + index * 4; }
    std::uint64_t hash_at(std::uint64_t symbol) const {
        return bucket_at(bucket_count) + (symbol - first) * 4;
    }

    std::uint64_t bucket_count, first, filter_words, filter_shift;
};

Region table_at(const Elf& elf, SymbolTag tag) {
    const auto address = elf.dynamic(tag);
    return address ? elf.mapped(*address) : Region();
}

// The dynamic section does not say how many symbols there are.
std::uint64_t symbol_count(const Elf& elf) {
    if (const auto* section = elf.section(".dynsym")) return section->bytes.size() / kSymbolSize;
    if (elf.dynamic(kSysvHash)) return ByteView(table_at(elf, kSysvHash).read(0, 8)).u32(4);
    const auto bytes = table_at(elf, kGnuHash).read(0, 1 << 22);
    const ByteView table(bytes);
    const GnuHashLayout layout(table);
    std::uint64_t last = 0;
    for (std::uint64_t i = 0; i < layout.bucket_count && table.holds(layout.bucket_at(i), 4); ++i) {
        last = std::max<std::uint64_t>(last, table.u32(layout.bucket_at(i)));
    }
    if (last < layout.first) return layout.first;
    while (table.holds(layout.hash_at(last), 4) && (table.u32(layout.hash_at(last)) & 1) == 0) ++last;
    return last + 1;
}

SymbolCounts count_symbols(const PagedBytes& table) {
    SymbolCounts counts;
    for (std::size_t index = 1; index < table.size() / kSymbolSize; ++index) {
        const SymbolEntry entry(table, index);
        counts.wanted += entry.wanted() ? 1 : 0;
        counts.offered += entry.offered() ? 1 : 0;
    }
    return counts;
}

// Visits a list whose entries each hold the distance to the next, at `link`.
template <typename Visit>
void walk_chain(ByteView table, std::uint64_t at, std::uint64_t link, Visit visit) {
    constexpr int kLongestChain = 1024;
    for (int step = 0; step < kLongestChain && table.holds(at, link + 4); ++step) {
        visit(at);
        if (table.u32(at + link) == 0) return;
        at += table.u32(at + link);
    }
}

}  // namespace

SymbolQuery::SymbolQuery(std::string_view symbol) : name(symbol), hash(5381) {
    for (const unsigned char c : name) hash = hash * 33 + c;
}

DynamicSymbols::DynamicSymbols(const Elf& elf) : elf_(elf) {
    table_ = PagedBytes(table_at(elf, kSymbolTable).part(0, symbol_count(elf) * kSymbolSize));
    const std::size_t count = table_.size() / kSymbolSize;
    names_ = PagedBytes(table_at(elf, kSymbolNames).part(0, elf.dynamic(kSymbolNamesSize).value_or(0)));
    wanted_end_ = count;
    version_indexes_ = table_at(elf, kVersionIndexes).read(0, count * 2);
    read_versions();
    const auto hashes = table_at(elf, kGnuHash);
    const GnuHashLayout layout{ByteView(hashes.read(0, 16))};
    if (layout.bucket_count != 0 && layout.filter_words != 0) {
        gnu_hash_ = hashes.read(0, layout.hash_at(std::max<std::uint64_t>(count, layout.first)));
        // A library hashes only what it defines, and lists the rest first.
        if (elf.kind == ElfKind::library && layout.first > 1)
            wanted_end_ = std::min<std::uint64_t>(count, layout.first);
        return;
    }
    for (std::size_t index = 1; index < count; ++index)
        by_name_.emplace(SymbolEntry(table_, index).name(names_), index);
}

void DynamicSymbols::read_versions() {
    const auto name_at = [this](std::uint32_t offset) {
        return std::string(names_.c_string(offset).substr(0, 255));
    };
    constexpr std::size_t kLargestTable = 1 << 14;
    const auto need_bytes = table_at(elf_, kVersionNeeds).read(0, kLargestTable);
    const ByteView needs(need_bytes);
    walk_chain(needs, 0, 12, [&](std::uint64_t file) {
        walk_chain(needs, file + needs.u32(file + 8), 12, [&](std::uint64_t need) {
            needs_[needs.u16(need + 6) & ~kHiddenVersion] = {
                name_at(needs.u32(file + 4)), name_at(needs.u32(need + 8)), (needs.u16(need + 4) & 2) != 0};
        });
    });
    const auto definition_bytes = table_at(elf_, kVersionDefinitions).read(0, kLargestTable);
    const ByteView definitions(definition_bytes);
    walk_chain(definitions, 0, 16, [&](std::uint64_t at) {
        definitions_[definitions.u16(at + 4) & ~kHiddenVersion] =
            name_at(definitions.u32(at + definitions.u32(at + 12)));
    });
}

std::vector<SymbolQuery> DynamicSymbols::wanted() const {
    std::vector<SymbolQuery> queries;
    for (std::size_t index = 1; index < wanted_end_; ++index) {
        const SymbolEntry entry(table_, index);
        if (!entry.wanted()) continue;
        auto& query = queries.emplace_back(entry.name(names_));
        query.index = index;
        const auto need = needs_.find(ByteView(version_indexes_).u16(index * 2) & ~kHiddenVersion);
        if (need == needs_.end()) continue;
        query.version = need->second.version;
        query.library = need->second.library;
    }
    return queries;
}

std::vector<SymbolQuery> DynamicSymbols::in_binding_order(const std::vector<SymbolQuery>& queries) const {
    constexpr std::size_t kRelocationSize = 24;
    std::map<std::size_t, const SymbolQuery*> waiting;
    for (const auto& query : queries) waiting[query.index] = &query;
    std::vector<SymbolQuery> ordered;
    for (const auto& [tag, size] :
         {std::pair(kRelocations, kRelocationsSize), {kCallRelocations, kCallRelocationsSize}}) {
        if (waiting.empty()) break;
        const auto relocations = table_at(elf_, tag).read(0, elf_.dynamic(size).value_or(0));
        for (std::size_t at = 0; at < relocations.size(); at += kRelocationSize) {
            const auto found = waiting.extract(ByteView(relocations).u32(at + 12));
            if (found)
                ordered.emplace_back(*found.mapped()).lazy = tag == kCallRelocations && !elf_.binds_now;
        }
    }
    return ordered;
}

bool DynamicSymbols::matches(std::size_t index, const SymbolQuery& query) const {
    const SymbolEntry entry(table_, index);
    if (!entry.offered() || entry.name(names_) != query.name) return false;
    const int marked = ByteView(version_indexes_).u16(index * 2);
    const int version = marked & ~kHiddenVersion;
    const bool hidden = marked != version;
    if (query.version.empty()) return !hidden || version < 3;
    // Below 2, the symbol has no version of its own and serves any.
    if (version < 2) return !hidden;
    const auto defined = definitions_.find(version);
    if (defined != definitions_.end()) return defined->second == query.version;
    const auto copied = needs_.find(version);
    return copied != needs_.end() && copied->second.version == query.version;
}

std::size_t DynamicSymbols::find(const SymbolQuery& query) const {
    if (gnu_hash_.empty()) {
        const auto [first, last] = by_name_.equal_range(query.name);
        const auto found =
            std::find_if(first, last, [&](const auto& named) { return matches(named.second, query); });
        return found == last ? 0 : found->second;
    }
    const ByteView table(gnu_hash_);
    const GnuHashLayout layout(table);
    const auto filter = table.u64(16 + (query.hash / 64 & (layout.filter_words - 1)) * 8);
    if (((filter >> query.hash % 64) & (filter >> (query.hash >> layout.filter_shift) % 64) & 1) == 0)
        return 0;
    std::uint64_t index =
        table.u32(layout.bucket_at(query.hash % std::max<std::uint64_t>(layout.bucket_count, 1)));
    for (; index != 0 && index >= layout.first && table.holds(layout.hash_at(index), 4); ++index) {
        const auto hash = table.u32(layout.hash_at(index));
        if ((hash | 1) == (query.hash | 1) && matches(index, query)) return index;
        if ((hash & 1) != 0) break;
    }
    return 0;
}

Region DynamicSymbols::body(std::string_view name) const {
    const auto index = find(SymbolQuery(name));
    return index == 0 ? Region() : SymbolEntry(table_, index).body(elf_);
}

SymbolCounts DynamicSymbols::counts() const {
    return count_symbols(table_);
}

bool DynamicSymbols::satisfies(std::string_view version) const {
    return definitions_.empty() ||
           std::any_of(definitions_.begin(), definitions_.end(),
                       [&](const auto& defined) { return defined.second == version; });
}

SymbolCounts static_symbol_counts(const Elf& elf) {
    const auto* table = elf.section(".symtab");
    return table == nullptr ? SymbolCounts{} : count_symbols(PagedBytes(table->bytes));
}

Region static_symbol_body(const Elf& elf, std::string_view name) {
    const auto* section = elf.section(".symtab");
    if (section == nullptr || section->link >= elf.sections().size()) return {};
    const PagedBytes table(section->bytes);
    const PagedBytes names(elf.sections()[section->link].bytes);
    for (std::size_t index = 1; index < table.size() / kSymbolSize; ++index) {
        const SymbolEntry entry(table, index);
        if (entry.defined() && entry.name(names) == name) return entry.body(elf);
    }
    return {};
}

}  // namespace cuwhy::formats
