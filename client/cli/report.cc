#include "absl/strings/ascii.h"
#include "base/errors.h"
#include "base/text.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/report_text.h"

namespace coppice {
namespace {

class Reporter : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Text("--out", "FILE", out_,
               "Ends in .html or .md, which sets the format. Default: Markdown on standard output");
  }

  absl::StatusOr<int> Run() override {
    const std::string suffix = absl::AsciiStrToLower(fs::path(out_).extension().string());
    const bool html = IsOneOf(suffix, {".html", ".htm"});
    if (!out_.empty() && !html && !IsOneOf(suffix, {".md", ".markdown"}))
      return absl::InvalidArgumentError("--out: `" + out_ + "` ends in neither .html nor .md");
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    ASSIGN_OR_RETURN(const ReportFacts facts, ReportFacts::Gather(session));
    const report::Document document = ComposeReport(
        facts, session.own_daemon != nullptr ? "--db " + ShellWord(session.database.string())
                                             : "--server " + ShellWord(session.channel.address));
    const std::string text = html ? ToHtml(document) : ToMarkdown(document);
    if (!out_.empty()) {
      RETURN_IF_ERROR(MakeFolders(fs::absolute(out_).parent_path()));
      RETURN_IF_ERROR(ReplaceFile(out_, text));
    }
    Print(out_.empty() ? text : Row("report", out_));
    return kSuccess;
  }

 private:
  Target target_;
  std::string out_;
};

}  // namespace

CommandEntry ReportCommand() {
  return {"report", "Write one file from which a colleague can review a search and its winner",
          "coppice report --db coppice-out/bin-packing --out report.html",
          std::make_unique<Reporter>()};
}

}  // namespace coppice
