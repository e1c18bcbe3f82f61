#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/care.hpp"
#include "model/evidence.hpp"
#include "model/grades.hpp"

namespace cuwhy {

struct Install {
    std::string package;
    std::string version;
    std::string cuda;
};

struct Fix {
    std::string title;
    std::string command;  // for the user's shell
    std::string code;     // to paste into the program
    std::string note;     // what it costs, or what to watch for
    Safety safety = Safety::manual;
    std::vector<Install> install;
    std::vector<std::string> pip_arguments;  // that install those: requirements and index options, unquoted
    bool changes_driver = false;
};

struct Confirm {
    std::string command;
    std::string expect;
};

struct NextCheck {
    std::string command;
    std::string why;
    std::string fact;  // the missing fact that it would supply, if it is one
};

struct Question {
    std::string id;
    std::string text;
    std::string command;  // that shows the answer; may be empty
};

struct Link {
    std::string url;
    std::string title;
    std::string summary;
};

struct Setup;

// What speaks for a cause.
struct Account {
    CauseId cause;
    std::string summary;
    std::vector<std::string> reasoning;  // the chain from evidence to cause, a sentence a step
    std::vector<Quote> evidence;
    std::optional<Quote> failure;     // set when it is not about the report's first failure
    std::optional<Frame> user_frame;  // the deepest one outside installed packages
    bool asynchronous = false;        // the fault may lie in an earlier call than the frame shows
    std::vector<std::string> hosts;   // of a fleet, those that have this fault
    Care care;

    // For later stages; never shown.
    std::shared_ptr<const Setup> setup;
    SignatureId signature;        // of the symptom that it explains
    double share = 0;             // of the total weight among its rivals
    bool by_prior_alone = false;  // its first step only says what the message usually means
};

// An account, and what conclude() makes of it.
struct Diagnosis : Account {
    Confidence confidence = Confidence::possible;
    Blame blame = Blame::environment;
    Action action = Action::fix_environment;
    std::vector<Fix> fixes;
    std::optional<Confirm> confirm;
    std::vector<Link> threads;
};

struct RuledOut {
    CauseId cause;
    std::string because;
};

// Ranks that ended in the same way.
struct RankGroup {
    std::vector<int> ranks;  // ascending
    std::string state;
    bool first_failure = false;
};

// What to do with a failed job. It goes before the first diagnosis's action, and can stand without one.
struct Decision {
    Action action = Action::retry;
    std::vector<std::string> nodes;  // to exclude
    std::string why;                 // empty if it needs no saying
    std::string command;             // that excludes them
};

// Nodes of a fleet that are in the same state.
struct NodeGroup {
    std::vector<std::string> hosts;
    std::string status;  // one word
    std::string detail;
};

struct Outlier {
    std::string host;
    std::string fact;
    std::string value;
    std::string usual;
};

// One rerun of `run --verify`.
struct Trial {
    CauseId cause;  // empty for the unchanged control
    std::string change;
    std::string outcome;
};

// What was seen.
struct Record {
    std::optional<Quote> failure;
    std::optional<Frame> user_frame;  // of a failure that has no diagnosis
    bool gives_no_reason = false;     // the failure is only a signal or an exit status
    std::vector<RuledOut> ruled_out;
    Facts facts;
    std::vector<std::string> notes;           // context, such as an error that the job recovered from
    std::vector<std::string> warnings;        // what could not be read
    std::vector<std::string> allotted_hosts;  // to the job; notes and warnings may name them
    std::vector<RankGroup> ranks;
    std::vector<Outlier> outliers;
    std::vector<Trial> trials;
    std::vector<NodeGroup> nodes;
    std::vector<StackGroup> stacks;  // the odd ones first
    std::vector<int> odd_ranks;      // of a hang
    std::vector<MemoryUse> memory;   // the fullest GPU first
    bool may_concern_gpu = false;    // no signature knows the failure, but it lies in or beside GPU code
    bool withholds_text = false;     // the input lists pods' variables, so only its quotes may be shown
};

// A record, and what conclude() makes of it.
struct Report : Record {
    Verdict verdict = Verdict::none;
    std::vector<Diagnosis> diagnoses;
    std::optional<Question> question;
    std::optional<NextCheck> next_check;
    std::optional<Decision> decision;
};

}  // namespace cuwhy
