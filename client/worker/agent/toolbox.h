#pragma once

#include <functional>

#include "client/worker/models/chat.h"
#include "client/worker/sandbox/sandbox.h"
#include "client/worker/workspace/working_copy.h"
#include "nlohmann/json.hpp"
#include "nlohmann/json_fwd.hpp"

namespace coppice {

// What a model can do in a working copy: list, search, read, edit and run.
class Toolbox {
 public:
  // An error goes back to the model, unless it is FAILED_PRECONDITION or CANCELLED.
  using Action = std::function<absl::StatusOr<std::string>(const nlohmann::json& arguments)>;

  // With `guarded`, it refuses an edit that a patch could not keep.
  Toolbox(WorkingCopy& copy, const Sandbox& sandbox, bool guarded, std::stop_token stop);
  Toolbox(const Toolbox&) = delete;

  void Add(Tool tool, Action action);
  const std::vector<Tool>& tools() const { return tools_; }
  // What to tell the model, cut to a size that a prompt can bear.
  absl::StatusOr<std::string> Use(const ToolCall& call) const;

 private:
  absl::StatusOr<std::string> List(const nlohmann::json& arguments) const;
  absl::StatusOr<std::string> Search(const nlohmann::json& arguments) const;
  absl::StatusOr<std::string> Read(const nlohmann::json& arguments) const;
  absl::StatusOr<std::string> Edit(const nlohmann::json& arguments) const;
  absl::StatusOr<std::string> Run(const nlohmann::json& arguments) const;
  // Relative to the copy's top, also if the model gave it as the sandbox shows it.
  std::string PathIn(const nlohmann::json& arguments) const;

  WorkingCopy& copy_;
  const Sandbox& sandbox_;
  const bool guarded_;
  const std::stop_token stop_;
  std::vector<Tool> tools_;
  std::map<std::string, Action> actions_;
};

}  // namespace coppice
