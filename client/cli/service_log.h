#pragma once

#include <string>

#include "client/cli/command.h"

namespace coppice {

inline constexpr char kServiceLogPattern[] = "%Y-%m-%d %H:%M:%S %l: %v";

// `--log-format`, for the commands that run for days.
class ServiceLog {
 public:
  void Declare(Flags& flags);
  void Start() const;

 private:
  std::string format_ = "text";
};

// Whether each line on standard error must be a log record.
bool LogsJson();

}  // namespace coppice
