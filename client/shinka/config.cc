#include "client/shinka/config.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/text.h"
#include "base/times.h"
#include "client/drop_in/section.h"
#include "client/shinka/fields.h"
#include "client/shinka/models.h"
#include "nlohmann/json.hpp"
#include "re2/re2.h"

namespace coppice::shinka {
namespace {

using drop_in::Section;

constexpr char kAdapter[] =
#include "shinka_adapter.py.inc"
    ;
constexpr char kStandIn[] =
#include "shinka_stand_in.py.inc"
    ;
constexpr char kAdapterName[] = "shinka_adapter.py";

// ShinkaEvolve has none, so that one endless loop holds a slot for ever.
constexpr absl::Duration kUsualTimeout = absl::Hours(1);

// The section of that name, under either of its spellings, with the overrides in it.
YAML::Node Gather(Section& top, const std::string& name, const Request& request) {
  const YAML::Node longer = top.Take(name + "_config");
  YAML::Node section = longer.IsNull() ? top.Take(name) : longer;
  for (const std::string& setting : request.settings) {
    std::string group;
    std::string field;
    std::string value;
    if (!RE2::FullMatch(setting, R"((?s)(evo|db|job)\.([^=]+)=(.*))", &group, &field, &value))
      throw YAML::Exception(YAML::Mark::null_mark(),
                            "--set takes evo.FIELD=VALUE, db.FIELD=VALUE or job.FIELD=VALUE");
    if (group != name) continue;
    const bool listed =
        field != "task_sys_msg" && (value.starts_with('[') || value.starts_with('{'));
    section[field] = listed ? YAML::Clone(YAML::Load(value))
                     : IsOneOf(absl::AsciiStrToLower(value), {"none", "null"})
                         ? YAML::Node(YAML::NodeType::Null)
                         : YAML::Node(value);
  }
  return section;
}

void ReadOperators(Section& evo, v1::Problem& problem) {
  std::vector<std::string> kinds = evo.Texts("patch_types");
  const std::vector<double> shares = evo.Numbers("patch_type_probs");
  if (kinds.empty() && !shares.empty()) kinds = {"diff", "full", "cross"};
  for (size_t i = 0; i < kinds.size(); ++i) {
    v1::OperatorWeights& weights = *problem.mutable_search()->mutable_operators();
    const double share = shares.size() == kinds.size() ? shares[i] : 1;
    if (kinds[i] == "diff") weights.set_edit(share);
    if (kinds[i] == "full") weights.set_rewrite(share);
    if (kinds[i] == "cross") weights.set_cross(share);
  }
}

void ReadEvolution(Section evo, const Request& request, drop_in::Source& source) {
  v1::Problem& problem = source.problem;
  problem.set_statement(
      evo.Text("task_sys_msg")
          .value_or(
              "Improve the program, so that it stays correct and its evaluator scores it higher."));
  if (evo.IsOn("use_text_feedback", false))
    (*problem.mutable_stages(0)->mutable_python()->mutable_arguments())["text_feedback"] = "yes";
  // The seed is generation 0.
  problem.mutable_budget()->set_candidates(
      std::max<int64_t>(evo.Count("num_generations").value_or(50) - 1, 0));
  // The flags and the task's folder say these, as with `shinka_run`.
  for (const char* field : {"results_dir", "init_program_path", "language"}) evo.Take(field);
  ReadOperators(evo, problem);
  ReadModels(evo, request, source);
}

void ReadDatabase(Section db, v1::Problem& problem) {
  const auto archive = db.Count("num_archive_inspirations");
  const auto top = db.Count("num_top_k_inspirations");
  if (archive || top)
    problem.mutable_prompt()->set_inspirations(
        static_cast<int>(std::min<int64_t>(archive.value_or(1) + top.value_or(1), 8)));
}

void ReadJob(Section job, v1::Stage& stage) {
  const YAML::Node time = job.Take("time");
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  job.Expect(time.IsNull() || RE2::FullMatch(time.Scalar(), R"((\d{1,4}):(\d\d?):(\d\d?))", &hours,
                                             &minutes, &seconds),
             time, "time", "as 00:10:00");
  *stage.mutable_timeout() =
      ToProto(time.IsNull() ? kUsualTimeout
                            : absl::Hours(hours) + absl::Minutes(minutes) + absl::Seconds(seconds));
  const YAML::Node extra = job.Take("extra_cmd_args");
  job.Expect(extra.IsNull() || extra.IsMap(), extra, "extra_cmd_args", "`key: value` pairs");
  std::vector<std::string> flags;
  for (const auto& entry : extra) {
    // As Python writes them.
    const std::string& value = entry.second.Scalar();
    flags.insert(flags.end(),
                 {"--" + ToUtf8(entry.first.Scalar()), value == "true"    ? "True"
                                                       : value == "false" ? "False"
                                                                          : ToUtf8(value)});
  }
  v1::PythonFunction& python = *stage.mutable_python();
  if (!flags.empty()) (*python.mutable_arguments())["flags"] = Dump(flags);
  python.set_interpreter(job.Text("python_executable").value_or(""));
  if (const auto threads = job.Count("numeric_threads_per_job")) {
    for (const char* library : {"OMP", "OPENBLAS", "MKL", "NUMEXPR"})
      stage.add_env(absl::StrCat(library, "_NUM_THREADS=", *threads));
  }
  job.Take("eval_program_path");
}

}  // namespace

absl::StatusOr<Config> Config::Load(const Request& request) {
  Config config = {{.initial = FindInitial(request.task),
                    .evaluator = request.task / "evaluate.py",
                    .config = request.config.empty() ? fs::path() : request.task / request.config,
                    .outputs = {request.task / "results"},
                    .adapter = {{kAdapterName, kAdapter}, {"shinka_stand_in.py", kStandIn}}}};
  drop_in::Source& source = config.source;
  if (source.initial.empty())
    return absl::InvalidArgumentError(request.task.string() +
                                      " has no initial.py, and no other initial.*");
  source.problem.set_name("shinka");
  source.problem.add_stages()->mutable_python()->set_function(
      absl::StrCat(drop_in::kOwnFolder, kAdapterName, ":evaluate"));
  std::set<std::string> unread;
  RETURN_IF_ERROR(drop_in::ReadConfig(source.config, [&](const YAML::Node& node) {
    Section top(node, "", unread);
    config.evaluators =
        std::clamp<int64_t>(top.Count("max_evaluation_jobs").value_or(config.evaluators), 1, 1024);
    config.proposers =
        std::clamp<int64_t>(top.Count("max_proposal_jobs").value_or(config.proposers), 1, 1024);
    config.verbose = top.IsOn("verbose");
    ReadEvolution({Gather(top, "evo", request), "evo.", unread}, request, source);
    ReadDatabase({Gather(top, "db", request), "db.", unread}, source.problem);
    ReadJob({Gather(top, "job", request), "job.", unread}, *source.problem.mutable_stages(0));
  }));
  RETURN_IF_ERROR(CheckUnread(unread));
  return config;
}

fs::path FindInitial(const fs::path& task) {
  std::set<fs::path> found;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(task, error)) {
    if (RE2::FullMatch(entry.path().filename().string(), R"(initial\.\w+)")) found.insert(entry);
  }
  return found.empty()                         ? fs::path()
         : found.contains(task / "initial.py") ? task / "initial.py"
                                               : *found.begin();
}

}  // namespace coppice::shinka
