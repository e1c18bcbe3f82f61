// Any bytes, through unpacking, reading and judging, to the report in each format.
#include "app/uploads.hpp"
#include "target.hpp"

void cuwhy::fuzz::test_one(std::string_view bytes) {
    auto view = app::view_uploads({{"job.log", std::make_shared<MemoryAccess>(std::string(bytes))}}, {});
    if (!view) return;
    const Report& report = view->answers.report;
    require(report.diagnoses.empty() != (report.verdict == Verdict::diagnosed),
            "the verdict fits the diagnoses");
    require_clean_output(report);
    require(!render::html_file(std::move(*view)).empty(), "there is a page");
}
