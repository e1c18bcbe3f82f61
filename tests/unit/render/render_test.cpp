#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include "render/markdown_text.hpp"
#include "render/outline.hpp"
#include "render/printable.hpp"
#include "render/redact.hpp"
#include "render/report.hpp"
#include "util/host_list.hpp"
#include "util/text.hpp"
#include "util/utf8.hpp"

namespace cuwhy::render {
namespace {

// `./dev snapshots` rewrites these files.
void expect_snapshot(const std::string& name, const std::string& actual) {
    const std::string path = "tests/snapshots/render/" + name;
    if (std::getenv("CUWHY_UPDATE_SNAPSHOTS") != nullptr) std::ofstream(path) << actual;
    std::ostringstream stored;
    stored << std::ifstream(path).rdbuf();
    EXPECT_EQ(actual, stored.str()) << path;
}

Place line_of_job(std::uint64_t line) {
    return {.source = "job.log", .line = line, .host = "gpu-n2", .rank = 3};
}

// Every field that a report can show.
Report full_report() {
    Report report{{}, Verdict::diagnosed};
    report.failure =
        Quote{line_of_job(212),
              "RuntimeError: CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"};
    report.diagnoses = {
        {{.cause = "index-out-of-range",
          .summary = "an index is out of range in an embedding",
          .reasoning = {"A kernel's assertion failed on line 198.",
                        "CUDA errors are sticky, so the cuBLAS status is its echo."},
          .evidence =
              {{line_of_job(198),
                "Indexing.cu:1308: indexSelectLargeIndex: block: [12,0,0], thread: [31,0,0] Assertion "
                "`srcIndex < srcSelectDimSize` failed.",
                "the first failure"},
               {line_of_job(40),
                R"(  File "/home/alice/venv/lib/python3.11/site-packages/torch/nn/functional.py", line 2551, in embedding)"},
               {{.source = "logs.zip", .member = "a.ipynb", .cell = 4, .line = 2}, "2.5.1+cu124"}},
          .user_frame = Frame{"/home/alice/train.py", 88, "step", "out = model(ids)"},
          .asynchronous = true},
         Confidence::likely,
         Blame::program,
         Action::fix_program,
         {{.title = "check the indices", .code = "assert ids.max() < table.num_embeddings"},
          {"install another build",
           "pip install torch==2.7.1",
           "",
           "It replaces torch.",
           Safety::review,
           {{"torch", "2.7.1", "12.8"}}},
          {.title = "a third way"}},
         Confirm{"export CUDA_LAUNCH_BLOCKING=1", "rerun: the traceback then ends at the faulty call"},
         {{"https://github.com/pytorch/pytorch/issues/1", "A [thread]", "Its summary."}}},
        {{.cause = "out-of-memory", .summary = "the GPU is full"}},
        {{.cause = "driver-too-old",
          .summary = "the driver is too old",
          .failure = Quote{{.source = "other.log", .line = 7, .post = 2, .attempt = 1, .gpu = 0},
                           "CUDA driver version is insufficient"}},
         Confidence::certain,
         Blame::environment,
         Action::fix_environment,
         {{.title = "upgrade the driver"}}},
    };
    report.ruled_out = {{"gpu-too-new", "the build has code for sm_80"}};
    report.next_check = NextCheck{"nvidia-smi", "it shows whether the GPU is full", "gpu.memory.free"};
    report.facts.add({.name = "cudnn.version", .value = "9.1.0.70", .place = line_of_job(3)});
    report.facts.add({.name = "torch.cuda",
                      .value = "12.4",
                      .origin = Origin::inferred,
                      .subject = "torch",
                      .from = {"torch.version"},
                      .reasoning = "The default wheel.",
                      .assumed = true});
    report.notes = {"the job recovered from an error on line 12"};
    report.warnings = {"old.log.gz: the gzip data is cut short"};
    report.ranks = {{{3}, "failed an assertion", true}, {{0, 1, 2, 4, 6, 7}, "timed out"}};
    report.outliers = {{"gpu-n7", "driver.version", "535.54.03", "550.54.15"}};
    report.trials = {{{}, "", "failed the same way"},
                     {"jit-cache", "CUDA_CACHE_DISABLE=1", "failed the same way"}};
    return report;
}

TEST(Render, Snapshots) {
    const Report report = full_report();
    expect_snapshot("full.txt", text(report, {.style = {.width = 80}}));
    expect_snapshot("full.json", json(report));
    expect_snapshot("full.md", markdown(report));
    expect_snapshot("faults.txt", text(report, {.style = {.width = 80}, .mode = Mode::independent}));
}

TEST(Render, AllShowsWhatWasLeftOut) {
    EXPECT_FALSE(contains(text(full_report()), "a third way"));
    EXPECT_TRUE(contains(text(full_report()), "--all"));
    EXPECT_TRUE(contains(text(full_report(), {.all = true}), "a third way"));
    EXPECT_FALSE(contains(text(full_report(), {.all = true}), "--all"));
}

TEST(Render, ASmallerCheckIsPasteableAndNotRepeated) {
    Report report = full_report();
    report.next_check = NextCheck{"cuwhy check", "it adds facts\nThis does too:\nnvidia-smi -q"};
    EXPECT_TRUE(contains(text(report),
                         "next check: it adds facts\n  cuwhy check\n  This does too\n  nvidia-smi -q\n"));
    report.diagnoses.front().confirm->command = "nvidia-smi -q";
    EXPECT_FALSE(contains(text(report), "This does too"));
}

TEST(Render, ReportsWithoutDiagnoses) {
    EXPECT_EQ(text({}, {.mode = Mode::independent}), "ok: no fault found\n");
    EXPECT_TRUE(text({}).starts_with("result: no GPU failure found\n"));
    EXPECT_TRUE(
        text({{.warnings = {"x"}}}).starts_with("result: no GPU failure found in what could be read\n"));
    EXPECT_TRUE(text({{}, Verdict::unknown}).starts_with("error: this is a GPU failure"));
}

TEST(Render, ColourChangesNothingElse) {
    const std::string coloured = text(full_report(), {.style = {.colour = true}});
    EXPECT_TRUE(contains(coloured, "\x1b[1;31merror"));
    std::string bare;
    for (const auto& line : printable_lines(coloured))
        bare += std::string(line, 0, line.find_last_not_of(' ') + 1) + "\n";
    EXPECT_EQ(bare, text(full_report()));
}

TEST(Render, OnlyWhatMustBePastedOverflowsTheWidth) {
    for (const int width : {45, 60, 80, 120}) {
        for (const auto& line : printable_lines(text(full_report(), {.style = {.width = width}}))) {
            EXPECT_LE(columns(line), width) << line;
        }
    }
}

TEST(Render, NoControlCodeSurvivesInAnyField) {
    const std::vector<std::string> tokens = {
        "\x1b[2J",      "\x1b]0;t\a", "\x1b",     "\x9b", "\xc2\x9b", "\r", "\b", "\x7f", "\xe2\x80\xae",
        "\xe2\x81\xa6",  // NOLINT(misc-misleading-bidirectional)
        "\xed\xa0\x80", "\xc0\x9b",   "\xe2\x96", {'\0'}, "\n",       "a",  " ",  "\"",   "`",
        "/home/"};
    std::mt19937 random(1);  // NOLINT(*-random-generator-seed): the same cases in each run
    for (int round = 0; round < 100; ++round) {
        std::string x;
        for (int i = 0; i < 8; ++i) x += tokens[random() % tokens.size()];
        const Quote quote{{.source = x, .member = x, .host = x}, x, x};
        Report report{{quote,
                       Frame{x, 1, x, x},
                       false,
                       {{"jit-cache", x}},
                       {},
                       {x},
                       {x},
                       {x},
                       {{{1}, x}},
                       {{x, x, x, x}},
                       {{"jit-cache", x, x}}},
                      Verdict::diagnosed,
                      {},
                      Question{"works-on-cpu", x, x},
                      NextCheck{x + "?", x, x}};
        report.facts.add({.name = FactName::read(x), .value = x, .subject = x});
        report.diagnoses.push_back({{"jit-cache", x, {x}, {quote}, {}, Frame{x, 1, x, x}, true},
                                    {},
                                    Blame::program,
                                    {},
                                    {{x, x, x, x}},
                                    Confirm{x, x},
                                    {{x, x, x}}});
        const std::string all = text(report) + json(report) + markdown(report);
        for (std::string_view rest = all; !rest.empty();) {
            const bool real_replacement = rest.starts_with("\xef\xbf\xbd");
            const char32_t code = take_utf8(rest);
            ASSERT_TRUE(code == '\n' || !is_unprintable(code));
            ASSERT_TRUE(code != kReplacementCharacter || real_replacement);
        }
    }
}

TEST(Printable, CutsByColumns) {
    EXPECT_EQ(printable("\x1b[1;31mred\x1b[0m\t\x1b]8;;http://x\x1b\\link"), "red link");
    EXPECT_EQ(cut_end("显存不足错误", 8), "显存...");
    EXPECT_EQ(cut_start("/a/long/path.py", 10), "...path.py");
    EXPECT_EQ(cut_middle("0123456789abcdef", 12), "01234...cdef");
    EXPECT_EQ(rank_ranges({0, 1, 2, 4, 6, 7}), "0-2, 4, 6-7");
}

TEST(Markdown, ForeignTextCannotBreakOut) {
    EXPECT_EQ(markdown_fence("a\n````\n<img>", "text"), "`````text\na\n````\n<img>\n`````\n\n");
    EXPECT_EQ(markdown_code("a`b"), "`` a`b ``");
    EXPECT_EQ(markdown_prose("![x](y) <b> `<c>` @me a_b"), "!\\[x\\](y) \\<b\\> `<c>` @&#8288;me a_b");
    EXPECT_EQ(markdown_prose("`<img>"), "\\`\\<img\\>");
    EXPECT_EQ(markdown_link("t", "javascript:x"), "t `javascript:x`");
}

std::string redacted_note(const std::string& note) {
    return redacted({{.notes = {note}}}).notes.front();
}

TEST(Redact, RemovesWhatIsPrivate) {
    const std::pair<std::string, std::string> cases[] = {
        {"/home/alice/x.py /data/alice/y /tmp/torchinductor_alice malice",
         "/home/<user>/x.py /data/<user>/y /tmp/torchinductor_<user> malice"},
        {R"(C:\Users\Jo Bloggs\a.py /mnt/c/Users/bob/b)", R"(C:\Users\<user>\a.py /mnt/c/Users/<user>/b)"},
        {"/global/homes/a/ann/x /home/ubuntu/y on ubuntu",
         "/global/homes/a/<user>/x /home/<user>/y on ubuntu"},
        {"/home/al\x1b[0mice/x", "/home/<user>/x"},
        {"(base) ann@dgx-07:~/src$ ssh dgx-07", "(base) <user>@<host1>:~/src$ ssh <host1>"},
        {"n12:81:81 [0] NCCL WARN n12 to 10.1.2.3<4100>",
         "<host1>:81:81 [0] NCCL WARN <host1> to <address><4100>"},
        {"connect to (192.168.0.4, 29500), ip=10.0.0.7", "connect to (<address>, 29500), ip=<address>"},
        {"fe80::1ff:fe23:4567 0c:42:a1:00:11:22 ip-10-0-0-7", "<address> <address> <host>"},
        {"ann@example.org at login.hpc.example.edu", "<email> at <host>"},
        {"https://ann:pw@git.example.com/x", "https://<token>@<host>/x"},
        {"hf_" + std::string(34, 'a') + " WANDB_API_KEY=0123456789abcdef", "<token> WANDB_API_KEY=<token>"},
        {R"(--hf-token abcdefgh12 {"password": "hunter22"} Bearer abcdefgh12)",
         R"(--hf-token <token> {"password": "<token>"} Bearer <token>)"},
        {"?sv=2&sig=%2Bq8ZkT3 password=$uper5ecret HELPER_TOKEN=s3cretpass DB_PASSWORD=correct.horse",
         "?sv=2&sig=<token> password=<token> HELPER_TOKEN=<token> DB_PASSWORD=<token>"},
        {R"(password="pa\ss12345" passwd=Summer(2024)x)", R"(password="<token>" passwd=<token>)"},
        {"/data/ml/miniconda3/x /data/ml/y.py nvidia-ml-py",
         "/data/<user>/miniconda3/x /data/<user>/y.py nvidia-ml-py"},
        {R"(secret_key = /MgNBtYX/U67WvVeIJLK/hW3RNN TOKEN: str = "abcdefgh")",
         R"(secret_key = <token> TOKEN: str = "<token>")"},
        {"zebra01:81:81 [0] on zebra[01-04,07]", "<host1>:81:81 [0] on <host>[01-04,07]"},
        {"USER=ann USER=ann-lee: ann-lee, ann-leeds, anna",
         "USER=<user> USER=<user>: <user>, <user>-leeds, anna"},
        {"Invalid token: s3cr3tvalue, token: abcdefgh", "Invalid token: <token>, token: <token>"},
        {"/mnt/c/Users/Jo Bloggs/a C:/Users/Ann van der Berg/b /c/Users/al roe/c by Jo Bloggs",
         "/mnt/c/Users/<user>/a C:/Users/<user>/b /c/Users/<user>/c by <user>"},
        {R"(cd /c/Users/Jo\ Bloggs/a 'C:\Users\Sean O'Neill' PS C:\Users\Ann Roe> dir)",
         R"(cd /c/Users/<user>/a 'C:\Users\<user>' PS C:\Users\<user>> dir)"},
        {"cp /mnt/c/Users/bob to out/x; cp /home/bob Data/x",
         "cp /mnt/c/Users/<user> to out/x; cp /home/<user> Data/x"},
        {"/home/ACME/jroe/t.py /home/acme.com/ann/t.py /home/local/LAB/bob/t.py by ann",
         "/home/<user>/t.py /home/<user>/t.py /home/<user>/t.py by <user>"},
        {"/home/JR/t.py /home/JR/miniconda3/x /home/jo.roe/nets/x /home/JR/einops/x pip install einops",
         "/home/<user>/t.py /home/<user>/miniconda3/x /home/<user>/nets/x /home/<user>/x pip install einops"},
        {R"(\\wsl.localhost\Ubuntu\home\jroe\t.py '\\\\wsl$\\Debian\\home\\ann' wsl --shutdown)",
         R"(\\wsl.localhost\Ubuntu\home\<user>\t.py '\\\\wsl$\\Debian\\home\\<user>' wsl --shutdown)"},
        {R"(login("admin", "Heron2020!") ftp_login('jroe', 'pw') authenticate(name(), "pw"))",
         R"(login("admin", "<token>") ftp_login('<user>', '<token>') authenticate(name(), "<token>"))"},
        {"Server=sql9;Uid=jroe;Pwd=Badger55; Driver={SQL Server};Server=tcp:sql8,1433",
         "Server=<host1>;Uid=<user>;Pwd=<token>; Driver={SQL Server};Server=tcp:<host2>,1433"},
        {R"(D:\OneDrive - Acme Pharma, Inc\x D:\Dropbox (Roe Lab)\y /CloudStorage/OneDrive-Acme/z)",
         R"(D:\OneDrive - <user>\x D:\Dropbox (<user>)\y /CloudStorage/OneDrive-<user>/z)"},
        {R"(D:\OneDrive - Contoso is full, says Contoso)", R"(D:\OneDrive - <user> is full, says Contoso)"},
        {R"(D:\home\memory\a.py wants memory)", R"(D:\home\<user>\a.py wants memory)"},
        {"/home/jo.local/anaconda3/x /home/Bob CUDA Error",
         "/home/<user>/anaconda3/x /home/<user> CUDA Error"},
        {R"(C:\Users\jo bloggs\a.py)", R"(C:\Users\<user>\a.py)"},
        {"GPU-5f3a1c2e-1111-2222-3333-444455556666", "GPU-<uuid>"},
    };
    for (const auto& [note, expected] : cases) EXPECT_EQ(redacted_note(note), expected);
}

TEST(Redact, KeepsWhatADiagnosisNeeds) {
    for (const std::string note : {"nvidia-curand-cu12==10.3.5.147, cuDNN 9.1.0.70, libcublas.so.12.4.5.8",
                                   "nvidia-cublas-cu12   12.4.5.8",
                                   "driver 535.104.05 at PCI:0000:3b:00.0, 2024:10:11 127.0.0.1:29500",
                                   "c10::cuda::check in threading.local",
                                   "pip install --index-url https://download.pytorch.org/whl/cu128 torch",
                                   "max_tokens=4096 TOKENIZERS_PARALLELISM=false",
                                   "pip install --user xformers",
                                   "copy_to_host: out of memory",
                                   "12:00:01.123 ERROR worker[12]: CUDA error",
                                   "error on node Conv_12",
                                   "/data/vllm/miniconda3/bin",
                                   "pip install -U https://download.pytorch.org/x.whl",
                                   "[login ~]$ sbatch -p a100",
                                   "OLDPWD=/data1",
                                   R"(C:\\site\\app\\home\\views.py)",
                                   R"(login(os.getenv("NAME", "guest")))",
                                   R"(load_plugin("trt", "libnvinfer.so"))",
                                   "server=uvicorn; workers=4",
                                   "Data Source=runs.db;Version=3",
                                   R"(D:\OneDrive\nets D:\OneDrive - Personal\nets)",
                                   "OneDrive - a folder that syncs",
                                   "Invalid token: expected",
                                   "~/.local/lib and /usr/local/cuda"}) {
        EXPECT_EQ(redacted_note(note), note);
    }
}

}  // namespace
}  // namespace cuwhy::render
