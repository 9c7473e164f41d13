#include <algorithm>
#include <map>

#include "base/enums.h"
#include "base/errors.h"
#include "base/text.h"
#include "client/cli/commands.h"
#include "client/cli/render.h"
#include "client/cli/target.h"

namespace coppice {
namespace {

// Beyond this the drawing stops indenting, or a deep tree would fill the screen with its margins.
constexpr int kDeepestIndent = 30;

struct Branch {
  int64_t parent = 0;
  std::string label;
  std::vector<int64_t> children;
  // Itself and all below it.
  int64_t size = 1;
  bool on_best_line = false;
};

// By id; 0 is above the roots.
using Branches = std::vector<Branch>;

// Each candidate's largest branch, or the best's, goes on straight below it. The others hang to
// the side.
void Draw(const Branches& branches, bool all) {
  struct Line {
    int64_t id;
    int depth;
    bool starts_branch;
  };
  std::vector<Line> stack;
  for (auto root = branches[0].children.rbegin(); root != branches[0].children.rend(); ++root)
    stack.push_back({*root, 0, false});
  while (!stack.empty()) {
    const auto [id, depth, starts_branch] = stack.back();
    stack.pop_back();
    const Branch& branch = branches[id];
    std::vector<int64_t> children = branch.children;
    std::ranges::stable_sort(children, {}, [&](int64_t child) {
      return std::pair(branches[child].on_best_line, branches[child].size);
    });
    int64_t folded = 0;
    for (auto child = children.rbegin(); child != children.rend(); ++child) {
      const bool straight = child == children.rbegin();
      if (all || branches[*child].on_best_line) {
        stack.push_back({*child, straight ? depth : depth + 1, !straight});
      } else {
        folded += branches[*child].size;
      }
    }
    std::string margin = branch.parent == 0 && id != branches[0].children[0] ? "\n" : "";
    for (int i = 1; i <= std::min(depth, kDeepestIndent); ++i)
      margin += starts_branch && i == std::min(depth, kDeepestIndent) ? "├─" : "│ ";
    Print(absl::StrCat(margin, branch.on_best_line ? "● " : "○ ", branch.label,
                       folded > 0 ? absl::StrCat("  (+", folded, " more below)") : "", "\n"));
  }
}

class TreeDrawer : public Command {
 public:
  void Declare(Flags& flags) override {
    target_.Declare(flags);
    flags.Switch(
        "--all", all_,
        "Draw every candidate. Otherwise a tree of more than 60 shows only the line to the best");
  }

  absl::StatusOr<int> Run() override {
    constexpr size_t kSmallTree = 60;
    ASSIGN_OR_RETURN(const Session session, target_.Open());
    ASSIGN_OR_RETURN(const auto status,
                     session.client.Send(About<v1::GetSummaryRequest>(session.problem)));
    const int64_t best = status.summary().best().id();
    auto request = About<v1::ListCandidatesRequest>(session.problem);
    request.set_page_size(1000);
    Branches branches(1);
    RETURN_IF_ERROR(
        session.client.ForEachPage(request, [&](const v1::ListCandidatesResponse& page) {
          for (const v1::Candidate& candidate : page.candidates()) {
            const int64_t parent = candidate.parent_ids().empty() ? 0 : candidate.parent_ids(0);
            const std::string made = candidate.has_expansion()
                                         ? Word(candidate.expansion().operator_())
                                         : Word(candidate.origin());
            branches.push_back(
                {parent, absl::StrCat("#", candidate.id(), " ", OutcomeText(candidate), ", ", made,
                                      candidate.id() == best ? "  <- best" : "")});
            branches.at(parent).children.push_back(candidate.id());
          }
          return true;
        }));
    for (size_t id = branches.size() - 1; id > 0; --id)
      branches[branches[id].parent].size += branches[id].size;
    for (int64_t id = best; id != 0; id = branches[id].parent) branches[id].on_best_line = true;
    Print(
        "A child stands straight below its parent, or branches off it. ● marks the line to the "
        "best.\n\n");
    Draw(branches, all_ || branches.size() <= kSmallTree + 1);
    return kSuccess;
  }

 private:
  Target target_;
  bool all_ = false;
};

}  // namespace

CommandEntry TreeCommand() {
  return {"tree", "Draw which candidate came from which",
          "coppice tree --db coppice-out/bin-packing", std::make_unique<TreeDrawer>()};
}

}  // namespace coppice
