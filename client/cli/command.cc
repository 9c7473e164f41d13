#include "client/cli/command.h"

#include <re2/re2.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <CLI/CLI.hpp>

#include <cstdio>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/text.h"
#include "client/cli/service_log.h"

namespace coppice {
namespace {

constexpr int64_t kLargeNumber = 1'000'000'000;

int Complain(const absl::Status& status) {
  LogsJson() ? spdlog::error(MessageOf(status))
             : Remark("coppice: " + Printable(status.message()) + "\n");
  const v1::ErrorReason reason = ReasonOf(status);
  if (reason == v1::ERROR_REASON_NOTHING_PASSED) return kNothingPassed;
  const bool wrong_input = absl::IsInvalidArgument(status) || absl::IsNotFound(status) ||
                           reason == v1::ERROR_REASON_SCORING_CHANGED ||
                           reason == v1::ERROR_REASON_WRONG_STATE ||
                           reason == v1::ERROR_REASON_PROBLEM_FINISHED;
  return wrong_input ? kWrongInput : kMachineryFailed;
}

std::string Unknown(const CLI::App& app, const std::string& word) {
  std::vector<std::string> known;
  for (const CLI::App* command : app.get_subcommands([](const CLI::App*) { return true; }))
    known.push_back(command->get_name());
  if (absl::StartsWith(word, "-")) {
    known.clear();
    for (const CLI::Option* option : app.get_options()) {
      if (!option->get_positional()) known.push_back(option->get_name());
    }
  }
  return known.empty()
             ? "unexpected argument `" + word + "`"
             : absl::StrCat("unknown `", word, "`; the nearest is `", Nearest(word, known), "`");
}

void SetUpLog() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("coppice"));
  spdlog::set_pattern("%l: %v");
  if (!Environment("COPPICE_DEBUG").empty()) spdlog::set_level(spdlog::level::debug);
}

}  // namespace

void Flags::Required(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->required()->type_name("");
}

void Flags::Text(const std::string& name, const std::string& kind, std::string& value,
                 const std::string& help) {
  app_.add_option(name, value, help)->type_name(kind)->check([](const std::string& text) {
    return IsUtf8(text) ? "" : "is not UTF-8";
  });
}

void Flags::List(const std::string& name, const std::string& kind, std::vector<std::string>& values,
                 const std::string& help) {
  app_.add_option(name, values, help)->type_name(kind)->delimiter(',')->allow_extra_args(false);
}

void Flags::Repeated(const std::string& name, const std::string& kind,
                     std::vector<std::string>& values, const std::string& help) {
  app_.add_option(name, values, help)
      ->type_name(kind)
      ->allow_extra_args(false)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
      ->check([](const std::string& text) { return IsUtf8(text) ? "" : "is not UTF-8"; });
}

void Flags::Choice(const std::string& name, std::string& value,
                   const std::vector<std::string>& choices, const std::string& help) {
  app_.add_option(name, value, help)
      ->type_name("")
      ->transform(CLI::IsMember(choices, CLI::ignore_case));
}

void Flags::Number(const std::string& name, std::optional<int64_t>& value, int64_t least,
                   int64_t most, const std::string& help) {
  const std::string range = most >= kLargeNumber ? absl::StrCat(least, " or more")
                                                 : absl::StrCat("from ", least, " to ", most);
  app_.add_option_function<std::string>(
          name,
          [=, &value](const std::string& text) {
            int64_t number = 0;
            if (!absl::SimpleAtoi(text, &number) || number < least || number > most)
              throw CLI::ValidationError(name, "`" + text + "` is not a whole number, " + range);
            value = number;
          },
          help)
      ->type_name(absl::StartsWith(name, "-") ? "N" : "");
}

void Flags::Address(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->type_name("HOST:PORT")->check([](const std::string& text) {
    int port = 0;
    return RE2::FullMatch(text, R"([^/\s]+:(\d+))", &port) && port < 65536
               ? ""
               : "`" + text + "` is not HOST:PORT, such as 127.0.0.1:7411";
  });
}

void Flags::Switch(const std::string& name, bool& value, const std::string& help) {
  app_.add_flag(name, value, help);
}

int Dispatch(int argc, char** argv, const std::vector<CommandEntry>& commands) {
  SetUpLog();
  CLI::App app("Coppice searches for the program, or the text, that a verifier scores best.",
               "coppice");
  app.set_version_flag("--version", "coppice " COPPICE_VERSION);
  app.allow_extras()->require_subcommand(0, 1)->option_defaults()->multi_option_policy(
      CLI::MultiOptionPolicy::TakeLast);
  for (const CommandEntry& entry : commands) {
    Flags flags(
        *app.add_subcommand(entry.name, entry.summary)->footer("Example:\n  " + entry.example));
    entry.command->Declare(flags);
  }
  app.footer("Example:\n  coppice init my-problem && coppice run my-problem");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& shown) {
    return app.exit(shown);
  } catch (const CLI::ParseError& error) {
    return Complain(absl::InvalidArgumentError(absl::StrCat(error.what(), ". See --help")));
  }
  const CLI::App& chosen = app.get_subcommands().empty() ? app : *app.get_subcommands()[0];
  if (const auto extra = app.remaining(true); !extra.empty())
    return Complain(absl::InvalidArgumentError(Unknown(chosen, extra[0])));
  for (const CommandEntry& entry : commands) {
    if (entry.name != chosen.get_name()) continue;
    const absl::StatusOr<int> code = entry.command->Run();
    if (!code.ok()) return Complain(code.status());
    return std::fflush(stdout) == 0 && std::ferror(stdout) == 0
               ? *code
               : Complain(absl::DataLossError("the standard output cannot be written"));
  }
  std::fputs(app.help().c_str(), stderr);
  return kWrongInput;
}

void Print(absl::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void Remark(absl::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace coppice
