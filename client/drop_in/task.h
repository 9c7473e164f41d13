#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "client/problem_file/problem_file.h"

// What the tasks of other tools share.
namespace coppice::drop_in {

inline constexpr char kScore[] = "combined_score";
// Within the problem's files: the seed and the adapter.
inline constexpr char kOwnFolder[] = ".coppice/";

// A task as its config describes it.
struct Source {
  // Its first stage has the `python` of the adapter, and no default is filled in.
  v1::Problem problem;
  fs::path initial;
  fs::path evaluator;
  // May be empty.
  fs::path config;
  // Earlier results, which are none of the problem's files.
  std::vector<fs::path> outputs;
  // The adapter's files, by name.
  std::map<std::string, std::string> adapter;
  // Keys that it spells out, by the variable that the problem names in their place.
  std::map<std::string, std::string> keys;
};

struct Task {
  ProblemFile file;
  // What may hold a key, within the folders that the evaluator is shown.
  std::vector<fs::path> hidden;
};

// The problem's folder is the evaluator's. The stage is also given the paths and the variables that
// the evaluator's source names, but no secret and no home folder.
absl::StatusOr<Task> Assemble(const Source& source);

// Drops the fields that the model refuses, and that configs set all the same.
void FitToReasoningModel(v1::Model& model);

// Names, in one warning, the settings that were read and have no effect.
void WarnOfNoEffect(const std::set<std::string>& settings);

// The paths of the folder's own YAML files in which the regular expression is found.
std::set<std::string> YamlFilesWith(const fs::path& folder, const char* pattern);

}  // namespace coppice::drop_in
