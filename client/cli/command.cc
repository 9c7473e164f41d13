#include "client/cli/command.h"

#include <re2/re2.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <CLI/CLI.hpp>

#include <cstdio>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/errors.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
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

std::string FlawOfPort(const std::string& text) {
  int port = 0;
  return RE2::FullMatch(text, R"([^/\s]+:(\d+))", &port) && port < 65536
             ? ""
             : "`" + text + "` is not HOST:PORT, such as 127.0.0.1:7411";
}

std::string FlawOfAddress(const std::string& text) {
  if (RE2::FullMatch(text, "unix:.+")) return "";
  const std::string flaw = FlawOfPort(text);
  return flaw.empty() ? "" : flaw + ", nor unix:PATH";
}

// CLI11 shows them as `{a,b}`.
std::vector<std::string> ChoicesOf(const CLI::Option& option) {
  std::string list;
  RE2::PartialMatch(option.get_type_name(), R"(\{(.*)\})", &list);
  return absl::StrSplit(list, ',', absl::SkipEmpty());
}

std::vector<std::string> WordsAfter(const CLI::App& command, const std::string& previous,
                                    bool is_flag) {
  const CLI::Option* before =
      previous.starts_with("--") ? command.get_option_no_throw(previous) : nullptr;
  if (before != nullptr && before->get_items_expected_max() > 0) return ChoicesOf(*before);
  std::vector<std::string> words;
  for (const CLI::Option* option : command.get_options()) {
    if (is_flag && option->nonpositional()) words.push_back(option->get_name());
    if (!is_flag && option->get_positional() && previous == command.get_name())
      return ChoicesOf(*option);
  }
  return words;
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

void Flags::Filled(const std::string& name, const std::string& kind, std::string& value,
                   const std::string& help) {
  Text(name, kind, value, help);
  app_.get_option(name)
      ->multi_option_policy(CLI::MultiOptionPolicy::Throw)
      ->check([](const std::string& text) { return text.empty() ? "is empty" : ""; });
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

void Flags::Choices(const std::string& name, std::vector<std::string>& values,
                    const std::vector<std::string>& choices, const std::string& help) {
  List(name, "", values, help);
  app_.get_option(name)->transform(CLI::IsMember(choices, CLI::ignore_case));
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

void Flags::MaxCost(std::optional<double>& usd) {
  app_.add_option_function<std::string>(
          "--max-cost",
          [&usd](const std::string& text) {
            usd = ParseNumber(absl::StripPrefix(text, "$"));
            if (!usd || *usd < 0)
              throw CLI::ValidationError("--max-cost",
                                         "`" + text + "` is not an amount such as `5` or `0.50`");
          },
          "The budget of money, as a total. A larger one reopens a finished search")
      ->type_name("USD");
}

void Flags::Span(const std::string& name, absl::Duration& value, const std::string& help) {
  app_.add_option_function<std::string>(
          name,
          [=, &value](const std::string& text) {
            value = ParseDuration(text).value_or(absl::ZeroDuration());
            if (value <= absl::ZeroDuration())
              throw CLI::ValidationError(name, "`" + text + "` is not a time such as `30s`");
          },
          help)
      ->type_name("TIME");
}

void Flags::Port(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->type_name("HOST:PORT")->check(FlawOfPort);
}

void Flags::Address(const std::string& name, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->type_name("ADDRESS")->check(FlawOfAddress);
}

void Flags::Addresses(const std::string& name, std::vector<std::string>& values,
                      const std::string& help) {
  Repeated(name, "ADDRESS", values, help);
  app_.get_option(name)->check(FlawOfAddress);
}

void Flags::FromEnvironment(const std::string& name, const std::string& variable) {
  app_.get_option(name)->envname(variable);
}

void Flags::Group(const std::string& heading, const std::function<void()>& declare) {
  const std::string usual = app_.option_defaults()->get_group();
  app_.option_defaults()->group(heading);
  declare();
  app_.option_defaults()->group(usual);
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

std::vector<std::string> Completions(const std::vector<std::string>& words,
                                     const std::vector<CommandEntry>& commands) {
  std::vector<std::string> found;
  for (const CommandEntry& entry : commands) {
    if (words.size() == 1) found.push_back(entry.name);
    if (words.size() < 2 || entry.name != words[0]) continue;
    CLI::App command("", entry.name);
    Flags flags(command);
    entry.command->Declare(flags);
    found = WordsAfter(command, words[words.size() - 2], words.back().starts_with('-'));
  }
  std::erase_if(found, [&](const std::string& word) { return !word.starts_with(words.back()); });
  return found;
}

void Print(absl::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void Remark(absl::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace coppice
