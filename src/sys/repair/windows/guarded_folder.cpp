#include "repair/guarded_folder.hpp"

#include <atomic>

#include "host/windows/process.hpp"
#include "host/writing.hpp"

namespace cuwhy::repair {
namespace {

using namespace std::chrono_literals;

std::atomic<bool> interrupted = false;

BOOL WINAPI note_interruption(DWORD event) {
    interrupted = true;
    // When the window is closed, we end on returning. Windows allows a few seconds for the clearing.
    if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
    return TRUE;
}

class OwnFolder final : public GuardedFolder {
public:
    OwnFolder(std::string path, bool is_ours, std::string scratch, host::Handle lock)
        : path_(std::move(path)), is_ours_(is_ours), scratch_(std::move(scratch)), lock_(std::move(lock)) {
        SetConsoleCtrlHandler(note_interruption, TRUE);
    }
    OwnFolder(const OwnFolder&) = delete;
    OwnFolder& operator=(const OwnFolder&) = delete;
    ~OwnFolder() override {
        lock_.close();
        if (!is_kept_) clear_folder(path_, is_ours_);
        clear_folder(scratch_, true);
        SetConsoleCtrlHandler(note_interruption, FALSE);
    }

    Result<int> run(std::vector<std::string> command, const host::Variables& variables) const override {
        const HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
        const auto installer =
            host::ProcessGroup::start({command, variables, {nullptr, errors, errors}, true});
        if (!installer) return installer.error();
        while (!interrupted) {
            if (const auto status = installer->await_end(100ms); status && !interrupted) return *status;
        }
        return Error{"it was interrupted"};
    }

    void keep() override { is_kept_ = true; }

private:
    std::string path_;
    bool is_ours_;
    std::string scratch_;
    host::Handle lock_;
    bool is_kept_ = false;
};

}  // namespace

Result<std::unique_ptr<GuardedFolder>> GuardedFolder::open(const std::string& path,
                                                           const std::string& scratch) {
    // An open folder would keep installers from renaming it, so the lock is a name.
    const auto name = host::widen("cuwhy-into-" + std::to_string(std::hash<std::string>{}(path)));
    host::Handle lock(CreateEventW(nullptr, TRUE, FALSE, name.c_str()));
    if (GetLastError() == ERROR_ALREADY_EXISTS) return Error{"another cuwhy is building in " + path};
    // The user may have taken long to answer.
    if (const auto free = can_build_in(host::real(), path); !free) return free.error();
    const bool is_ours = !host::real().exists(path);
    if (const auto made = host::make_private_folders(path); !made) return made.error();
    return std::unique_ptr<GuardedFolder>(
        std::make_unique<OwnFolder>(path, is_ours, scratch, std::move(lock)));
}

}  // namespace cuwhy::repair
