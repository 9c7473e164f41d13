#include <unistd.h>

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/enums.h"
#include "base/errors.h"
#include "base/patch/apply.h"
#include "base/problem/command.h"
#include "base/text.h"
#include "client/cli/commands.h"
#include "client/cli/local_run.h"
#include "client/cli/render.h"
#include "client/cli/render_selection.h"
#include "client/cli/target.h"
#include "client/cli/try_problem.h"
#include "spdlog/spdlog.h"

namespace coppice {
namespace {

constexpr int64_t kMostAgentsAtOnce = 5;

// A try has flags where a problem file has keys.
absl::Status InFlags(const absl::Status& status) {
  return {status.code(),
          absl::StrReplaceAll(status.message(), {{"under `ignore`", "under --ignore"},
                                                 {"`paths`", "--paths"},
                                                 {"repository.editable", "--editable"},
                                                 {"repository.include", "--include"}})};
}

std::string AttemptText(const v1::Candidate& attempt, bool tested) {
  const double fixed = attempt.metrics().contains("fixed") ? attempt.metrics().at("fixed") : 0;
  std::string text = absl::StrCat("#", attempt.id(), " by ", attempt.expansion().generator(), ": ");
  if (attempt.duplicate_of() != 0)
    return absl::StrCat(text, "the same change as #", attempt.duplicate_of());
  const v1::Failure& failure =
      attempt.waivers().empty() ? attempt.failure() : attempt.waivers(0).failure();
  if (failure.message().empty()) {
    text +=
        attempt.has_score() ? (tested ? "breaks no test" : "not tested") : Word(attempt.status());
  } else {
    absl::StrAppend(
        &text, failure.stage().empty() ? "" : "fails the tests: ", OneLine(failure.message(), 300));
  }
  if (!attempt.cut_off().empty()) text += "; its agent did not finish";
  return fixed > 0 ? absl::StrCat(text, "; mends ", fixed, " that failed before") : text;
}

class Trier : public Command {
 public:
  void Declare(Flags& flags) override {
    problem_.Declare(flags);
    flags.Switch("--apply", apply_, "Also apply the winning diff to the work tree");
    flags.Switch("--fresh", fresh_, "Start anew, though the same was tried before");
    flags.Text("--out", "DIR", out_,
               "For the database. Default: a folder under ~/.local/state/coppice/tries");
    flags.Number("--workers", run_.workers, 1, 100, "Attempts at once. Default: all, up to 5");
    flags.Text("--api-base", "URL", run_.api_base,
               "The endpoint of every model. Default: $OPENAI_BASE_URL, or its provider's");
    run_.DeclareDashboard(flags);
    run_.sandbox.Declare(flags);
  }

  absl::StatusOr<int> Run() override {
    const fs::path tries = out_.empty() ? DefaultStateFolder() / "tries" : fs::path(out_);
    const auto asked = problem_.Make({RealPath(tries)});
    if (!asked.ok()) return InFlags(asked.status());
    const ProblemFile& made = *asked;
    const std::string identity = IdentityOf(made);
    run_.out = out_.empty() ? FolderFor(tries, identity) : tries;
    run_.database = run_.out / "coppice.db";
    run_.best = run_.out / "best.diff";
    run_.quiet = true;
    if (std::error_code error; fs::exists(run_.database, error)) {
      if (fresh_ || ReadFile(run_.out / kIdentity, kKiB).value_or("") != identity)
        return absl::InvalidArgumentError(run_.out.string() +
                                          " holds another try; name a new folder with --out");
      spdlog::info("this was tried before, so it goes on from there; --fresh starts anew");
    }
    RETURN_IF_ERROR(MakeFolders(run_.out));
    RETURN_IF_ERROR(ReplaceFile(run_.out / kIdentity, identity));
    if (!run_.workers)
      run_.workers = std::min(made.problem.budget().candidates(), kMostAgentsAtOnce);
    run_.afterwards = [&](const SearchClient& client, const v1::Summary& summary) {
      return Report(client, summary, made);
    };
    return run_.Run(made);
  }

 private:
  // The latest folder of such a try, unless that one came to nothing.
  fs::path FolderFor(const fs::path& tries, const std::string& identity) const {
    std::error_code error;
    const auto folder = [&](int number) { return tries / absl::StrCat(identity, "-", number); };
    int next = 1;
    while (fs::exists(folder(next), error)) ++next;
    return folder(next == 1 || fresh_ || fs::exists(folder(next - 1) / kInVain, error) ? next
                                                                                       : next - 1);
  }

  absl::Status Report(const SearchClient& client, const v1::Summary& summary,
                      const ProblemFile& made) const {
    std::vector<v1::Candidate> attempts;
    RETURN_IF_ERROR(client.ForEachPage(About<v1::ListCandidatesRequest>(summary.name()),
                                       [&](const v1::ListCandidatesResponse& page) {
                                         attempts.insert(attempts.end(), page.candidates().begin(),
                                                         page.candidates().end());
                                         return true;
                                       }));
    for (const v1::Generator& generator : made.problem.generators())
      Remark(Row(generator.name(), OneLine(CommandText(generator.command()), 200)));
    Remark(Row("attempts", absl::StrJoin(attempts, "\n",
                                         [&](std::string* text, const v1::Candidate& each) {
                                           *text += AttemptText(each, problem_.has_tests());
                                         })) +
           Row("classes", ClassesText(summary)));
    if (summary.best().has_selection_id()) {
      auto request = About<v1::GetSelectionRequest>(summary.name());
      request.set_id(summary.best().selection_id());
      ASSIGN_OR_RETURN(const auto found, client.Send(request));
      Remark(SelectionText(found.selection()));
    }
    Remark(Row("spent", SpendText(summary.spent())) +
           Row("more", "coppice show 1 --prompt --logs --db " + ShellWord(run_.out.string())));
    if (summary.state() != v1::PROBLEM_STATE_FINISHED) return absl::OkStatus();
    return summary.has_best() ? Deliver(made) : GiveUp(attempts);
  }

  absl::Status GiveUp(const std::vector<v1::Candidate>& attempts) const {
    if (out_.empty()) RETURN_IF_ERROR(WriteFile(run_.out / kInVain, ""));
    const auto failed_as = [](v1::FailureKind kind) {
      return [kind](const v1::Candidate& each) { return each.failure().kind() == kind; };
    };
    if (std::ranges::all_of(attempts, failed_as(v1::FAILURE_KIND_AGENT_FAILED)))
      return absl::AbortedError("every agent failed before it changed anything");
    Remark(Row("result",
               std::ranges::any_of(attempts, failed_as(v1::FAILURE_KIND_PROTECTED_PATH))
                   ? "no attempt gave a patch. --unprotected PATH lets a test or a script change"
                   : "no attempt gave a patch"));
    return absl::OkStatus();
  }

  absl::Status Deliver(const ProblemFile& made) const {
    ASSIGN_OR_RETURN(const std::string diff, ReadFile(run_.best, kMaxCandidateBytes));
    Print(isatty(STDOUT_FILENO) == 1 ? Printable(diff) : diff);
    std::fflush(stdout);
    if (!apply_) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Patch patch, ParsePatch(diff));
    if (const absl::Status applied = ApplyWithin(made.repository, patch); !applied.ok())
      return absl::AbortedError(absl::StrCat("the diff could not be applied: ", applied.message(),
                                             ". It is kept in ", run_.best.string()));
    Remark(Row("applied", absl::StrCat("to ", patch.size(), patch.size() == 1 ? " file" : " files",
                                       " of the work tree")));
    return absl::OkStatus();
  }

  static constexpr char kIdentity[] = "identity";
  static constexpr char kInVain[] = "no-patch";

  TryProblem problem_;
  LocalRun run_;
  std::string out_;
  bool apply_ = false;
  bool fresh_ = false;
};

}  // namespace

CommandEntry TryCommand() {
  return {
      "try",
      "Have coding agents try one change several times in this repository, and print the best diff",
      R"(coppice try "make the parser accept tabs" --agent 'my-agent' --test 'pytest -rA' -n 5)",
      std::make_unique<Trier>()};
}

}  // namespace coppice
