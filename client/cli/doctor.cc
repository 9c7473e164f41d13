#include <algorithm>
#include <cstdio>

#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/json.h"
#include "base/models/table.h"
#include "base/text.h"
#include "client/cli/checkup.h"
#include "client/cli/commands.h"
#include "client/cli/problem_flags.h"
#include "client/cli/render.h"
#include "client/cli/signals.h"
#include "client/cli/target.h"

namespace coppice {
namespace {

constexpr int64_t kUsualRuns = 3;
constexpr int kAttemptsToTell = 5;

bool HoldsARun(const fs::path& path) {
  std::error_code error;
  return path.extension() == ".db" ||
         (fs::exists(path / "coppice.db", error) && !fs::exists(path / "problem.yaml", error));
}

std::string QualityText(const v1::GetSignalQualityResponse& response) {
  static constexpr char kColumns[] = "%-14s %-17s %8s %5s %8s %7s %9s %12s\n";
  if (response.signals().empty()) return "No candidate has failed a visible stage.\n";
  std::string table = absl::StrFormat(kColumns, "STAGE", "FAILURE", "COUNT", "BITS", "REPAIRS",
                                      "MENDED", "REPEATED", "TOKENS/MEND");
  std::string advice;
  for (const v1::SignalQuality& each : response.signals()) {
    const auto share = [&](int64_t part) {
      return each.attempts() == 0 ? "-" : absl::StrCat(100 * part / each.attempts(), "%");
    };
    absl::StrAppendFormat(
        &table, kColumns, each.stage().empty() ? "(the reply)" : Printable(each.stage()),
        Word(each.kind()), absl::StrCat(each.failures()), absl::StrFormat("%.1f", each.bits()),
        absl::StrCat(each.attempts()), share(each.mends()), share(each.repeats()),
        each.tokens_per_mend() > 0 ? absl::StrFormat("%.0f", each.tokens_per_mend()) : "-");
    if (each.attempts() >= kAttemptsToTell && 2 * each.repeats() > each.attempts() &&
        each.bits() < 1)
      absl::StrAppend(&advice, "\nThe `", Word(each.kind()), "` failures of stage `",
                      Printable(each.stage()),
                      "` read alike and come back. Have the verifier say what is wrong and where, "
                      "and report a `distance`.\n");
  }
  return table + advice;
}

v1::Check SandboxCheck(Sandbox::Kind kind) {
  if (kind == Sandbox::Kind::kNone)
    return MakeCheck("sandbox", v1::CHECK_RESULT_WARNING,
                     "none: candidates have all of your rights");
  if (kind == Sandbox::Kind::kBubblewrap)
    return MakeCheck("sandbox", v1::CHECK_RESULT_OK, "it starts");
  return MakeCheck(
      "sandbox", v1::CHECK_RESULT_WARNING,
      absl::StrCat(
          "Landlock starts. Candidates can still see your processes, ",
          LandlockVersion() < kLandlockWithSignals ? "signal them, " : "",
          "change the modes of your files, and use /dev/shm, so give it a user of its own"));
}

class Doctor : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text(
        "PROBLEM", "", target_.name,
        "A problem's folder or file; a run's output folder; or, with --db or --server, a name");
    model_.Declare(flags);
    flags.Number("--runs", runs_, 1, 100, "How often the seed is verified. Default: 3");
    flags.Text("--examples", "FILE", examples_,
               "A YAML list of files that you have labelled, to hold the rubrics against");
    flags.Switch("--offline", offline_, "Call no model, and so spend nothing");
    sandbox_.Declare(flags);
    target_.DeclarePlace(flags);
    flags.Switch("--json", json_, "Print the findings as JSON");
  }

  absl::StatusOr<int> Run() override {
    if (!target_.IsGiven() && HoldsARun(target_.name))
      target_.UseDatabase(std::exchange(target_.name, ""));
    if (target_.IsGiven()) return ExamineRun();
    if (target_.name.empty())
      return absl::InvalidArgumentError("name a problem's folder, or a run's");
    auto found = ProblemFile::Load(target_.name, {.model = model_.name});
    // A rubric that will not be applied needs no model.
    if (!found.ok() && offline_ && model_.name.empty())
      found = ProblemFile::Load(target_.name, {.model = "offline"});
    ASSIGN_OR_RETURN(const ProblemFile loaded, std::move(found));
    std::vector<Labelled> examples;
    if (!examples_.empty()) {
      if (offline_ || std::ranges::none_of(loaded.problem.stages(), &v1::Stage::has_rubric))
        return absl::InvalidArgumentError(
            "--examples needs a stage with a rubric, and no --offline");
      ASSIGN_OR_RETURN(examples, LoadLabelled(examples_));
    }
    return UnlessInterrupted(
        [&](const std::stop_token& stop) { return ExamineProblem(loaded, examples, stop); });
  }

 private:
  absl::StatusOr<int> ExamineRun() const {
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    ASSIGN_OR_RETURN(const auto quality,
                     session.client.Send(About<v1::GetSignalQualityRequest>(session.problem)));
    ASSIGN_OR_RETURN(const auto now,
                     session.client.Send(About<v1::GetSummaryRequest>(session.problem)));
    const int64_t vetoed = now.summary().audits().vetoed();
    Print(json_ ? ToJsonText(quality, 2) + "\n"
                : QualityText(quality) +
                      (vetoed == 0 ? ""
                                   : absl::StrCat("Finalists vetoed in their audit: ", vetoed,
                                                  ". `coppice show ID` says why.\n")));
    return kSuccess;
  }

  absl::StatusOr<int> ExamineProblem(const ProblemFile& loaded,
                                     const std::vector<Labelled>& examples,
                                     const std::stop_token& stop) {
    const Reporter report = [this](const v1::Check& check) { Note(check); };
    // A dead key need not keep the user from learning about the verifier.
    bool machinery_failed = false;
    const auto attempt = [&](const char* name, const absl::Status& status) {
      if (status.ok() || absl::IsInvalidArgument(status)) return status;
      if (!stop.stop_requested())
        Note(MakeCheck(name, v1::CHECK_RESULT_FAILED, ToUtf8(status.message())));
      machinery_failed = true;
      return absl::OkStatus();
    };
    const auto started =
        LocalVerifier::Start(loaded, {sandbox_.kind(), {model_.api_base}, offline_, stop});
    RETURN_IF_ERROR(attempt("sandbox", started.status()));
    if (started.ok()) {
      LocalVerifier& verifier = **started;
      Note(SandboxCheck(sandbox_.kind()));
      CheckPrices(loaded.problem, report);
      RETURN_IF_ERROR(attempt("model", CheckModels(loaded.problem, verifier, report)));
      RETURN_IF_ERROR(attempt(
          "seed",
          CheckStages(loaded, static_cast<int>(runs_.value_or(kUsualRuns)), verifier, report)));
      if (!machinery_failed)
        RETURN_IF_ERROR(
            attempt("agreement", CheckAgreement(loaded.problem, examples, verifier, report)));
      *checkup_.mutable_spent() = verifier.spent();
    }
    const bool fit =
        std::ranges::count(checkup_.checks(), v1::CHECK_RESULT_FAILED, &v1::Check::result) == 0 &&
        !machinery_failed;
    Print(json_
              ? ToJsonText(checkup_, 2) + "\n"
              : Row("spent", SpendText(checkup_.spent())) +
                    (fit ? "\nIt is fit for a search.\n" : "\nIt is not fit for a search yet.\n"));
    return machinery_failed ? kMachineryFailed : fit ? kSuccess : kNothingPassed;
  }

  void Note(const v1::Check& check) {
    *checkup_.add_checks() = check;
    if (json_) return;
    Print(Row(check.name(),
              absl::StrFormat("%-9s%s", Word(check.result()),
                              absl::StrReplaceAll(check.message(), {{"\n", "\n         "}}))));
    std::fflush(stdout);
  }

  Target target_;
  ModelFlags model_;
  SandboxFlag sandbox_;
  std::optional<int64_t> runs_;
  std::string examples_;
  bool offline_ = false;
  bool json_ = false;
  v1::Checkup checkup_;
};

}  // namespace

CommandEntry DoctorCommand() {
  return {"doctor",
          "Say whether a problem is fit for a search, or how well a run's failures steered it",
          absl::StrCat("coppice doctor examples/bin_packing --model ", kExampleModel),
          std::make_unique<Doctor>()};
}

}  // namespace coppice
