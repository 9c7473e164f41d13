#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace CLI {
class App;
}

namespace coppice {

enum ExitCode {
  kSuccess = 0,
  kNothingPassed = 1,
  kWrongInput = 2,
  kMachineryFailed = 3,
  kAwaitsPerson = 4
};

// Declares a command's arguments. It keeps CLI11, which is slow to compile, in one file. A name
// without dashes is positional.
class Flags {
 public:
  explicit Flags(CLI::App& app) : app_(app) {}

  void Required(const std::string& name, std::string& value, const std::string& help);
  // `kind` names the value in the help, as `FILE`.
  void Text(const std::string& name, const std::string& kind, std::string& value,
            const std::string& help);
  // For a flag whose empty value must not pass for its absence.
  void Filled(const std::string& name, const std::string& kind, std::string& value,
              const std::string& help);
  void List(const std::string& name, const std::string& kind, std::vector<std::string>& values,
            const std::string& help);
  // For values that may hold commas: the flag is given once for each.
  void Repeated(const std::string& name, const std::string& kind, std::vector<std::string>& values,
                const std::string& help);
  void Choice(const std::string& name, std::string& value, const std::vector<std::string>& choices,
              const std::string& help);
  void Choices(const std::string& name, std::vector<std::string>& values,
               const std::vector<std::string>& choices, const std::string& help);
  void Number(const std::string& name, std::optional<int64_t>& value, int64_t least, int64_t most,
              const std::string& help);
  // `--max-cost`.
  void MaxCost(std::optional<double>& usd);
  // Above zero.
  void Span(const std::string& name, absl::Duration& value, const std::string& help);
  // HOST:PORT.
  void Port(const std::string& name, std::string& value, const std::string& help);
  // HOST:PORT or unix:PATH.
  void Address(const std::string& name, std::string& value, const std::string& help);
  void Addresses(const std::string& name, std::vector<std::string>& values,
                 const std::string& help);
  void Switch(const std::string& name, bool& value, const std::string& help);
  // Gives a flag that is declared the value of that variable, unless the command line gives one.
  void FromEnvironment(const std::string& name, const std::string& variable);
  // The help lists the flags that `declare` adds under that heading.
  void Group(const std::string& heading, const std::function<void()>& declare);

 private:
  CLI::App& app_;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual void Declare(Flags& flags) = 0;
  // An error is printed, and gives `kWrongInput` or `kMachineryFailed` by its code.
  virtual absl::StatusOr<int> Run() = 0;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::string example;
  std::unique_ptr<Command> command;
};

// Parses the command line, and runs the command that it names.
int Dispatch(int argc, char** argv, const std::vector<CommandEntry>& commands);

// The commands, flags or choices that may take the place of the last word. None where a file may.
std::vector<std::string> Completions(const std::vector<std::string>& words,
                                     const std::vector<CommandEntry>& commands);

// To standard output, and to standard error.
void Print(absl::string_view text);
void Remark(absl::string_view text);

}  // namespace coppice
