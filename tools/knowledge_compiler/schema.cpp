#include "schema.hpp"

namespace cuwhy::compiler {

const std::vector<Collection>& collections() {
    using enum Kind;
    constexpr bool kRequired = true;
    static const Record fix{"FixTemplate",
                            {{.key = "causes", .kind = ids, .detail = "CauseId"},
                             {"when", condition},
                             {.key = "needs", .kind = choices, .detail = "Need"},
                             {"title", text, kRequired},
                             {"command", text},
                             {"settings", text},
                             {"code", text},
                             {"note", text},
                             {.key = "safety", .kind = choice, .required = true, .detail = "Safety"},
                             {"group", text},
                             {.key = "computed", .kind = choice, .detail = "Prescriber"},
                             {"sufficient", flag},
                             {"goes_first", flag},
                             {"source", checked}}};
    static const Record signature{"Signature",
                                  {{"id", id, kRequired},
                                   {"printed_by", id},
                                   {"trigger", trigger},
                                   {.key = "role", .kind = choice, .detail = "Role"},
                                   {.key = "stage", .kind = choice, .detail = "Stage"},
                                   {"causes", weights},
                                   {"entails", flag},
                                   {"generic", flag},
                                   {"in_prose", flag},
                                   {"loose", flag},
                                   {"falls_back", flag},
                                   {"usual_without_gpu", flag},
                                   {"despite_gpu", flag},
                                   {"on_import", flag},
                                   {.key = "among_ranks", .kind = choice, .detail = "AmongRanks"},
                                   {.key = "component", .kind = choice, .detail = "Component"},
                                   {.key = "operator_action", .kind = choice, .detail = "OperatorAction"},
                                   {"says", text},
                                   {"verbatim", texts},
                                   {"statuses", texts},
                                   {"source", text, kRequired},
                                   {.key = "fix", .kind = records, .member = "fixes", .nested = &fix},
                                   {"examples", checked, kRequired},
                                   {"near_misses", checked}}};
    static const Record extractor{"Extractor",
                                  {{"trigger", trigger},
                                   {"facts", entries, kRequired},
                                   {"in_prose", flag},
                                   {"source", checked},
                                   {"examples", checked, kRequired},
                                   {"near_misses", checked}}};
    static const Record cue{"CueRule",
                            {{"name", id, kRequired},
                             {"trigger", trigger},
                             {.key = "where", .kind = choice, .detail = "Medium"},
                             {"says", text},
                             {"examples", checked, kRequired},
                             {"near_misses", checked}}};
    static const Record stage{"StageOdds",
                              {{.key = "name", .kind = choice, .required = true, .detail = "Stage"},
                               {"causes", weights, kRequired}}};
    static const Record clue{"Clue",
                             {{"id", text, kRequired},
                              {"when", condition, kRequired},
                              {"weights", weights, kRequired},
                              {"group", text},
                              {"entails", flag},
                              {"because", text}}};
    static const Record activity{"Activity", {{"name", text, kRequired}, {"functions", texts, kRequired}}};
    static const Record bug{
        "Bug",
        {{"when", condition, kRequired},
         {"defect", text, kRequired},
         {"url", text, kRequired},
         {.key = "fix", .kind = records, .required = true, .member = "fixes", .nested = &fix}}};
    static const Record program{
        "Program",
        {{"name", file_name},
         {"label", text, kRequired},
         {.key = "kind", .kind = choice, .required = true, .detail = "ProgramKind"},
         {"framework", text},
         {"modules", texts},
         {"paths", texts},
         {.key = "wraps", .kind = ids, .detail = "ProgramId"},
         {.key = "extends", .kind = ids, .detail = "ProgramId"},
         {"package", text},
         {"issues", text},
         {.key = "activity", .kind = records, .member = "activities", .nested = &activity},
         {.key = "bug", .kind = records, .member = "bugs", .nested = &bug},
         {.key = "fix", .kind = records, .member = "fixes", .nested = &fix},
         {"extractor", checked},
         {"clue", checked}}};
    static const Record question{"Question",
                                 {{"id", text, kRequired},
                                  {"text", text, kRequired},
                                  {"when", condition},
                                  {.key = "needs", .kind = choices, .detail = "Need"},
                                  {"command", text},
                                  {"yes", weights, kRequired},
                                  {"otherwise", number, kRequired},
                                  {"if_yes", text, kRequired},
                                  {"if_no", text, kRequired}}};
    static const Record confirm{"ConfirmTemplate",
                                {{"when", condition},
                                 {.key = "needs", .kind = choices, .detail = "Need"},
                                 {"command", text, kRequired},
                                 {"expect", text, kRequired},
                                 {"supplies", text},
                                 {"shows", text}}};
    static const Record experiment{
        "ExperimentTemplate",
        {{"when", condition}, {"set", entries, kRequired}, {"reveals", flag}, {"rules_out", flag}}};
    static const Record cause{
        "Cause",
        {{"name", file_name},
         {"title", text, kRequired},
         {.key = "blame", .kind = choice, .required = true, .detail = "Blame"},
         {.key = "action", .kind = choice, .required = true, .detail = "Action"},
         {"tell_apart", text},
         {"page", text},
         {"aliases", texts},
         {.key = "fix", .kind = records, .member = "fixes", .nested = &fix},
         {.key = "confirm", .kind = records, .member = "confirms", .nested = &confirm},
         {.key = "experiment", .kind = records, .member = "experiments", .nested = &experiment}}};
    static const Record thread{"Thread",
                               {{"cause", file_name},
                                {"url", text, kRequired},
                                {"title", text, kRequired},
                                {"summary", text, kRequired},
                                {"official", flag},
                                {"frameworks", texts},
                                {"facts", entries},
                                {"errors", texts},
                                {"remedies", texts}}};
    static const Record remedy{"Remedy",
                               {{"id", text, kRequired},
                                {"title", text, kRequired},
                                {"pattern", text, kRequired},
                                {.key = "cures", .kind = ids, .detail = "CauseId"},
                                {.key = "hides", .kind = ids, .detail = "CauseId"},
                                {"hides_any", flag},
                                {"for_linux", flag},
                                {"frameworks", texts},
                                {"risk", text},
                                {"examples", checked, kRequired},
                                {"near_misses", checked}}};

    static const std::vector<Collection> all{
        {"signatures", {"signatures"}, "signature", &signature, "rules"},
        {"extractors", {"signatures", "extractors", "programs"}, "extractor", &extractor, "rules"},
        {"cue_rules", {"cues"}, "cue", &cue, "rules"},
        {"stages", {"clues"}, "stage", &stage, "clues"},
        {"clues", {"clues", "programs"}, "clue", &clue, "clues"},
        {"causes", {"causes"}, "", &cause, "causes"},
        {"programs", {"programs"}, "", &program, "causes"},
        {"questions", {"questions"}, "question", &question, "clues"},
        {"threads", {"threads"}, "thread", &thread, "threads"},
        {"remedies", {"remedies"}, "remedy", &remedy, "threads"},
    };
    return all;
}

}  // namespace cuwhy::compiler
