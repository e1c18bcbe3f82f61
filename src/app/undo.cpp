#include "app/undo.hpp"

#include "repair/journal.hpp"

namespace cuwhy::app {

Result<std::vector<std::string>> undo(bool only_forget) {
    using Lines = std::vector<std::string>;
    const Lines nothing{"nothing to undo"};
    if (only_forget) {
        const auto kept = repair::forget_last();
        if (!kept) return kept.error();
        return kept->empty() ? nothing : Lines{"the last fix stays as it is; its record is now " + *kept};
    }
    const auto undone = repair::undo_last();
    if (!undone) return undone.error();
    if (!undone->found) return nothing;
    if (undone->restored.empty())
        return Lines{"the files of the last fix are already as they were before it"};
    Lines lines;
    for (const auto& change : undone->restored) lines.push_back("restored " + change.path);
    return lines;
}

}  // namespace cuwhy::app
