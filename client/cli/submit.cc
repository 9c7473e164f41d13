#include "base/errors.h"
#include "client/cli/commands.h"
#include "client/cli/problem_flags.h"
#include "client/cli/render.h"
#include "client/cli/target.h"

namespace coppice {
namespace {

class Submitter : public Command {
 public:
  void Declare(Flags& flags) override {
    problem_.Declare(flags);
    server_.Declare(flags);
    flags.Switch("--json", json_, "Print the summary as JSON");
  }

  absl::StatusOr<int> Run() override {
    ASSIGN_OR_RETURN(const ProblemFile loaded,
                     ProblemFile::Load(problem_.location, problem_.overrides));
    ASSIGN_OR_RETURN(const Channel channel, server_.Dial());
    ASSIGN_OR_RETURN(const auto response, Submit(SearchClient(channel), loaded, problem_.rescore));
    PrintSummary(response.summary(), json_);
    return kSuccess;
  }

 private:
  ProblemFlags problem_;
  ServerFlags server_;
  bool json_ = false;
};

}  // namespace

CommandEntry SubmitCommand() {
  return {"submit", "Give a problem to a daemon, or update it there",
          "coppice submit examples/bin_packing --server 127.0.0.1:7411",
          std::make_unique<Submitter>()};
}

}  // namespace coppice
