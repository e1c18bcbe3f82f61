#pragma once

#include "formats/binary/elf.hpp"
#include "formats/binary/paged_bytes.hpp"

namespace cuwhy::formats {

// A symbol that a file wants, hashed once for all the files that will be asked.
struct SymbolQuery {
    explicit SymbolQuery(std::string_view symbol);

    std::string_view name;
    std::uint32_t hash = 0;
    std::string_view version;  // empty for any
    std::string_view library;  // the one that had it at link time; known only with a version
    std::size_t index = 0;     // in the table that wants it
    bool lazy = false;         // bound at its first call, if the file allows; see in_binding_order()
};

struct VersionNeed {
    std::string library;
    std::string version;
    bool weak = false;
};

struct SymbolCounts {
    std::size_t wanted = 0;
    std::size_t offered = 0;
};

// The symbols that the loader sees. Queries point into the table that they came from.
class DynamicSymbols {
public:
    explicit DynamicSymbols(const Elf& elf);
    DynamicSymbols(const DynamicSymbols&) = delete;
    DynamicSymbols& operator=(const DynamicSymbols&) = delete;

    // Those that must be found: weak ones need not.
    std::vector<SymbolQuery> wanted() const;
    // Those of the queries that the file really uses, in the order in which the loader binds them.
    std::vector<SymbolQuery> in_binding_order(const std::vector<SymbolQuery>& queries) const;
    bool offers(const SymbolQuery& query) const { return find(query) != 0; }

    // The bytes of an offered function or object; empty if there is none.
    Region body(std::string_view name) const;
    SymbolCounts counts() const;

    const std::map<int, VersionNeed>& versions_needed() const { return needs_; }
    const std::map<int, std::string>& versions_defined() const { return definitions_; }
    // A library with no versions at all satisfies any need.
    bool satisfies(std::string_view version) const;

private:
    void read_versions();
    std::size_t find(const SymbolQuery& query) const;
    bool matches(std::size_t index, const SymbolQuery& query) const;

    const Elf& elf_;
    PagedBytes table_;
    PagedBytes names_;
    std::size_t wanted_end_ = 0;  // no symbol from here on is undefined
    std::string gnu_hash_;
    std::string version_indexes_;
    std::map<int, VersionNeed> needs_;
    std::map<int, std::string> definitions_;
    std::multimap<std::string_view, std::size_t> by_name_;  // only for a file with no GNU hash table
};

// From the full symbol table, which objects have and stripped files lack.
SymbolCounts static_symbol_counts(const Elf& elf);
Region static_symbol_body(const Elf& elf, std::string_view name);

}  // namespace cuwhy::formats
