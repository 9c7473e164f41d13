#include "base/errors.h"
#include "base/files.h"
#include "base/text.h"
#include "client/cli/commands.h"
#include "client/cli/conversion.h"

namespace coppice {
namespace {

constexpr char kProblem[] = R"(# What generators are told.
statement: |
  Write approximate(x), a cheap formula for sin(x) on [0, pi/2]. It may not import anything.

candidate:
  seeds: [seed.py]

objective:
  metric: error
  goal: minimize

stages:
  # The candidate runs in `produce`. `command` scores its output where it cannot reach.
  - name: accuracy
    produce: [python3, run.py, "{candidate}", "{output}"]
    command: [python3, score.py, "{output}"]
    timeout: 10s

# With no `generators`, --model names a model; with no model, numbers and operators are mutated.
budget:
  candidates: 100
)";

constexpr char kSeed[] = R"(# EVOLVE-BLOCK-START
def approximate(x):
    return 1.0 * x - 0.1 * x * x * x
# EVOLVE-BLOCK-END
)";

constexpr char kRun[] = R"("""Runs the candidate, and writes down its answers."""

import json
import math
import runpy
import sys

approximate = runpy.run_path(sys.argv[1])["approximate"]
with open(sys.argv[2], "w") as output:
    json.dump([float(approximate(i / 100 * math.pi / 2)) for i in range(101)], output)
)";

constexpr char kScore[] =
    R"("""Scores the candidate's answers. Numbers in the result are metrics."""

import json
import math
import os
import sys

with open(sys.argv[1]) as output:
    answers = json.load(output)

if len(answers) == 101 and all(map(math.isfinite, answers)):
    error, i = max((abs(y - math.sin(i / 100 * math.pi / 2)), i) for i, y in enumerate(answers))
    result = {"error": error, "feedback": f"The error is largest at x = {i / 100 * math.pi / 2:.3f}."}
else:
    result = {"valid": False, "feedback": "Every answer must be a finite number."}

with open(os.environ["COPPICE_RESULT"], "w") as file:
    json.dump(result, file)
)";

constexpr std::pair<const char*, const char*> kFiles[] = {
    {"problem.yaml", kProblem}, {"seed.py", kSeed}, {"run.py", kRun}, {"score.py", kScore}};

class Initializer : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Text("DIR", "", folder_, "Default: the present folder");
    flags.Text("--from", "TASK", task_,
               "Make it from that folder's OpenEvolve or ShinkaEvolve task");
    flags.Text("--config", "FILE", config_, "That task's config. Default: its config.yaml");
  }

  absl::StatusOr<int> Run() override {
    const fs::path folder = folder_;
    if (!task_.empty()) {
      RETURN_IF_ERROR(ConvertTask(task_, config_, folder));
      Print(
          "Wrote problem.yaml, which runs the task's evaluator through an adapter in .coppice:\n  "
          "coppice run " +
          ShellWord(folder_) + "\n");
      return kSuccess;
    }
    for (const auto& [name, text] : kFiles) {
      std::error_code error;
      if (fs::exists(fs::symlink_status(folder / name, error)))
        return absl::InvalidArgumentError((folder / name).string() +
                                          " exists; nothing was written");
    }
    RETURN_IF_ERROR(MakeFolders(folder));
    for (const auto& [name, text] : kFiles) RETURN_IF_ERROR(WriteFile(folder / name, text));
    Print(
        absl::StrCat("Wrote problem.yaml, seed.py, run.py and score.py. Try it, then make it "
                     "yours:\n  coppice run ",
                     ShellWord(folder_), "\n"));
    return kSuccess;
  }

 private:
  std::string folder_ = ".";
  std::string task_;
  std::string config_;
};

}  // namespace

CommandEntry InitCommand() {
  return {"init", "Write a working problem to edit, or make one from another tool's task",
          "coppice init my-problem", std::make_unique<Initializer>()};
}

}  // namespace coppice
