#include "watch/relay/rerun.hpp"

#include "host/windows/process.hpp"

namespace cuwhy::watch {

Result<Ending> rerun(const Job& job, Duration limit, const Observer& observer) {
    const auto output = host::Pipe::make();
    if (!output) return output.error();
    const auto start = Clock::now();
    const auto group = host::ProcessGroup::start(
        {job.command, job.variables, {nullptr, output->writer.get(), output->writer.get()}});
    if (!group) return group.error();
    observer.started(group->pid());
    std::optional<int> status;
    while (!status && since(start) < limit && !asked_to_hurry()) {
        status = group->await_end(Duration(5));
        if (const auto text = output->take_waiting(); !text.empty()) observer.output(text);
    }
    const auto took = since(start);
    group->kill();  // stragglers would hold GPU memory that the next rerun needs
    group->await_end(Duration(2000));
    return Ending{.status = status.value_or(1), .interrupted = !status, .timed_out = !status, .took = took};
}

}  // namespace cuwhy::watch
