#pragma once

#include <string>

#include "client/cli/command.h"
#include "client/problem_file/problem_file.h"
#include "client/worker/sandbox/sandbox.h"
#include "coppice/search_client.h"

namespace coppice {

// What `run` and `submit` share.
struct ProblemFlags {
  std::string location;
  Overrides overrides;
  bool rescore = false;

  void Declare(Flags& flags);
};

// Uploads the files, submits the problem, and logs what has changed since last time.
absl::StatusOr<v1::SubmitProblemResponse> Submit(const SearchClient& client,
                                                 const ProblemFile& loaded, bool rescore,
                                                 bool reverify = false);

// For the commands that call a model with no daemon.
struct ModelFlags {
  void Declare(Flags& flags);

  std::string name;
  std::string api_base;
};

// `--sandbox`.
struct SandboxFlag {
  std::string word;

  void Declare(Flags& flags);
  // By the flag, or else $COPPICE_SANDBOX. An unknown word there gives the strongest.
  Sandbox::Kind kind() const;
};

}  // namespace coppice
