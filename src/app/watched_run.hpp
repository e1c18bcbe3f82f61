#pragma once

#include "app/job_evidence.hpp"
#include "read/log_reader.hpp"
#include "watch/temporary_folder.hpp"
#include "watch/witness/last_words.hpp"
#include "watch/witness/witness.hpp"

namespace cuwhy::app {

inline constexpr const char* kOutputSource = "output";

// What is switched on in a job, so that it tells more.
struct Instruments {
    std::vector<std::string> side_logs;
    bool stacks = false;
};

// One run of a job, from the baselines before it starts to the evidence after its end.
class WatchedRun {
public:
    WatchedRun(const watch::Job& job, MachineOptions machine, const Instruments& instruments);

    // What to start: the job with its instruments switched on.
    const watch::Job& job() const { return job_; }
    void started(int pid) { witness_.start(pid); }
    void read(std::string_view output);

    struct Account {
        watch::Testimony testimony;
        Facts machine;              // as it is now, without the job
        host::Variables variables;  // of the process that used the GPU
    };
    // Adds to `hang` what is known while the job still runs.
    watch::Testimony account_so_far(Evidence output, const watch::Testimony& hang, watch::Duration silence);
    Account account_of_end(const watch::Ending& ending, const watch::Testimony& hang = {});
    // A job that ended well has only its output to go by.
    Evidence output() { return reader_.finish(); }

private:
    void add_side_logs(const watch::Ending& ending, bool wordless, watch::Testimony& testimony) const;
    void add_dumps(const watch::Ending& ending, const watch::Observations& seen, Evidence& evidence) const;

    watch::TemporaryFolder logs_;
    watch::TemporaryFolder stacks_;
    watch::Job job_;
    MachineOptions machine_;
    watch::Witness witness_;
    read::LogReader reader_{kOutputSource};
    watch::LastWords last_words_;
};

}  // namespace cuwhy::app
