#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "base/errors.h"
#include "base/json.h"
#include "client/cli/commands.h"
#include "client/cli/target.h"
#include "client/sheets/candidates.h"

namespace coppice {
namespace {

// With `prompt` as the list of messages that chat APIs take, and `reply`.
absl::StatusOr<Json> WithTranscript(const Session& session, int64_t id) {
  auto request = About<v1::GetCandidateRequest>(session.problem);
  request.set_id(id);
  request.set_include_transcript(true);
  ASSIGN_OR_RETURN(const v1::GetCandidateResponse whole, session.client.Send(request));
  Json line = ToJson(whole.candidate());
  line["prompt"] = Json::array();
  for (const v1::PromptMessage& message : whole.transcript().prompt()) {
    std::string text;
    for (const v1::PromptSegment& segment : message.segments()) text += segment.text();
    line["prompt"].push_back({{"role", message.role()}, {"content", text}});
  }
  line["reply"] = whole.transcript().reply();
  return line;
}

absl::Status PrintSheet(const Session& session) {
  auto request = About<v1::ListCandidatesRequest>(session.problem);
  request.set_page_size(1000);
  CandidateSheet sheet;
  bool fit = true;
  int64_t last_id = 0;
  RETURN_IF_ERROR(session.client.ForEachPage(request, [&](const v1::ListCandidatesResponse& page) {
    for (const v1::Candidate& candidate : page.candidates()) {
      fit &= sheet.Survey(candidate);
      last_id = candidate.id();
    }
    return true;
  }));
  if (!fit)
    spdlog::warn("only {} metrics have a column; JSON Lines has them all",
                 CandidateSheet::kMostMetrics);
  Print(WriteCsv({sheet.Header()}));
  request.set_include_content(true);
  return session.client.ForEachPage(request, [&](const v1::ListCandidatesResponse& page) {
    for (const v1::Candidate& candidate : page.candidates()) {
      if (candidate.id() > last_id) return false;
      Print(CsvRow(sheet.RowOf(candidate)));
    }
    return true;
  });
}

class Exporter : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Switch("--prompts", prompts_, "Add each candidate's `prompt` and `reply`");
    flags.Switch("--csv", csv_, "Print CSV for a spreadsheet, with a column for each metric");
    flags.Switch("--json", json_, "The same as without");
  }

  absl::StatusOr<int> Run() override {
    if (csv_ && (json_ || prompts_))
      return absl::InvalidArgumentError("--csv goes with neither --json nor --prompts");
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    if (csv_) {
      RETURN_IF_ERROR(PrintSheet(session));
      return kSuccess;
    }
    auto request = About<v1::ListCandidatesRequest>(session.problem);
    request.set_include_content(!prompts_);
    request.set_page_size(1000);
    absl::Status status;
    RETURN_IF_ERROR(
        session.client.ForEachPage(request, [&](const v1::ListCandidatesResponse& page) {
          return (status = PrintPage(session, page)).ok();
        }));
    RETURN_IF_ERROR(status);
    return kSuccess;
  }

 private:
  absl::Status PrintPage(const Session& session, const v1::ListCandidatesResponse& page) const {
    for (const v1::Candidate& candidate : page.candidates()) {
      ASSIGN_OR_RETURN(const Json line, prompts_ ? WithTranscript(session, candidate.id())
                                                 : absl::StatusOr<Json>(ToJson(candidate)));
      Print(Dump(line) + "\n");
    }
    return absl::OkStatus();
  }

  Target target_;
  bool prompts_ = false;
  bool csv_ = false;
  bool json_ = false;
};

}  // namespace

CommandEntry ExportCommand() {
  return {"export", "Print every candidate as JSON Lines or CSV, oldest first",
          "coppice export --prompts --db coppice-out/bin-packing > candidates.jsonl",
          std::make_unique<Exporter>()};
}

}  // namespace coppice
