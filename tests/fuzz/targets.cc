#include "tests/fuzz/targets.h"

#include <cmath>
#include <stdexcept>

#include "absl/strings/str_cat.h"
#include "base/files.h"
#include "base/patch/apply.h"
#include "base/patch/edits.h"
#include "base/problem/defaults.h"
#include "base/problem/validate.h"
#include "base/signals/signal.h"
#include "base/source/fingerprint.h"
#include "base/source/lexer.h"
#include "base/source/markers.h"
#include "base/text.h"
#include "base/units.h"
#include "client/problem_file/yaml_reader.h"
#include "client/sheets/answers.h"
#include "client/worker/generators/file_edits.h"
#include "client/worker/generators/reply.h"
#include "client/worker/judges/reading.h"
#include "client/worker/models/chat.h"
#include "client/worker/models/event_stream.h"
#include "client/worker/verifiers/junit.h"
#include "client/worker/verifiers/result_file.h"
#include "nlohmann/json.hpp"

namespace coppice::fuzz {
namespace {

constexpr char kProgram[] = "# EVOLVE-BLOCK-START\ndef f(x):\n    return x\n# EVOLVE-BLOCK-END\n";

void Require(bool holds, const char* contract) {
  if (!holds) throw std::logic_error(contract);
}

// A message with a string that is not UTF-8 cannot be sent.
template <typename Message>
void RequireSendable(const Message& message) {
  Require(Message().ParseFromString(message.SerializeAsString()), "its text is UTF-8");
}

void Lexers(const std::string& bytes) {
  for (const char* suffix : {".py", ".cc", ".java", ".js", ".go", ".rs", ".json"}) {
    const Syntax syntax = LanguageOf(suffix).syntax;
    for (const Token& token : Lex(syntax, bytes).value_or(std::vector<Token>()))
      Require(token.offset <= bytes.size(), "a token lies within its source");
    LexFragment(syntax, bytes);
    Fingerprint({syntax, bytes});
  }
}

void Markers(const std::string& bytes) {
  const auto parts = SplitAtMarkers(bytes);
  CheckMarkers(kProgram, bytes).IgnoreError();
  if (!parts.ok()) return;
  std::string joined(parts->fixed[0]);
  for (size_t i = 0; i < parts->blocks.size(); ++i)
    absl::StrAppend(&joined, parts->blocks[i], parts->fixed[i + 1]);
  Require(joined == bytes, "the parts join to the text");
  Require(CheckMarkers(bytes, bytes).ok(), "a text keeps its own markers");
}

void Patches(const std::string& bytes) {
  const auto patch = ParsePatch(ToUtf8(bytes));
  if (!patch.ok()) return;
  ClassOf(*patch);
  FeaturesOf(*patch);
  ApplyPatch(*patch, [](const std::string&) -> absl::StatusOr<MaybeFile> {
    return FileState{kProgram};
  }).IgnoreError();
}

void Replies(const std::string& bytes) {
  v1::Brief brief;
  brief.set_suffix(".py");
  brief.add_parents()->set_content(kProgram);
  RequireSendable(ReadReply(brief, ToUtf8(bytes)));
  std::map<std::string, std::string> files = {{"a.py", kProgram}, {"b.py", "y = 1\n"}};
  RequireSendable(EditFiles(ToUtf8(bytes), files));
}

void Logs(const std::string& bytes) {
  v1::Verdict verdict;
  verdict.mutable_failure()->set_message("exit status 1");
  verdict.mutable_logs()->set_err(ToUtf8(bytes));
  Distil(verdict);
  RequireSendable(verdict);
  Require(IsUtf8(Explain(verdict.failure())), "an explanation is UTF-8");
}

void JUnit(const std::string& bytes) {
  RequireSendable(ReadJUnit(bytes).value_or(v1::Signal()));
  for (const auto& [name, passed] : TestsInJUnit(bytes)) Require(IsUtf8(name), "a name is UTF-8");
}

void ResultFiles(const std::string& bytes) {
  static const TempFolder kFolder = TempFolder::Create().value();
  Require(WriteFile(kFolder.path() / "result", bytes).ok(), "the file can be written");
  RequireSendable(ReadResultFile(kFolder.path() / "result"));
}

void ProblemFiles(const std::string& bytes) {
  v1::Problem problem;
  KeyLines lines;
  if (!ReadYaml(ToUtf8(bytes), problem, lines).ok()) return;
  RequireSendable(problem);
  FillDefaults(problem);
  Validate(problem).IgnoreError();
}

void Sheets(const std::string& bytes) {
  ReadAnswers(ToUtf8(bytes)).IgnoreError();
  for (const char separator : {',', ';'}) ReadCellNumber(ToUtf8(bytes), separator).IgnoreError();
}

void Units(const std::string& bytes) {
  Require(std::isfinite(ParseNumber(bytes).value_or(0)), "a number is finite");
  FormatSpan(ParseDuration(bytes).value_or(absl::ZeroDuration()));
  FormatSize(ParseSize(bytes).value_or(0));
}

void Judgements(const std::string& bytes) {
  ObjectsIn(ToUtf8(bytes));
  Squeezed(ToUtf8(bytes));
}

void ModelResponses(const std::string& bytes) {
  for (int api = v1::ModelApi_MIN; api <= v1::ModelApi_MAX; ++api) {
    const std::vector<ChatMessage> messages;
    const Tools tools;
    const ChatRequest request = {v1::Model::default_instance(), messages, tools,
                                 static_cast<v1::ModelApi>(api)};
    for (const int status : {200, 429}) {
      ChatReader reader(request);
      EventStream events;
      Flow flow = Flow::kGoOn;
      events.Feed(bytes, [&](absl::string_view event) {
        if (flow == Flow::kGoOn) flow = reader.Take(event);
      });
      const ChatAnswer answer = reader.Finish({.status = status, .body = bytes});
      Require(IsUtf8(answer.text) && answer.usage.input_tokens() >= 0, "an answer can be reported");
      RequireSendable(answer.fault.value_or(v1::Fault()));
    }
  }
}

}  // namespace

const std::map<std::string, Target>& Targets() {
  static const std::map<std::string, Target> kTargets = {
      {"lexers",
       {Lexers,
        {"def f(x):\n\treturn f'{x!r}' + \"\"\"a\"\"\" \\\n  + 0x1_f # c\n",
         "#define A \\\n 1\nauto s = R\"x(a)x\"; /* c */ char c = '\\''; 1'000.5e+3f\n",
         "let r = /a[/]/g, t = `a${`b`}`; r#\"a\"#; &'a str; // c\n"}}},
      {"markers", {Markers, {kProgram, "/* EVOLVE-BLOCK-START */\r\n<!-- EVOLVE-BLOCK-END -->"}}},
      {"patches",
       {Patches,
        {"diff --git a/a.py b/a.py\nold mode 100644\nnew mode 100755\n--- a/a.py\n+++ b/a.py\n"
         "@@ -2,2 +2,2 @@\n def f(x):\n-    return x\n+    return 1\n\\ No newline at end of "
         "file\n",
         "diff --git \"a/\\303 b\" b/c\nrename from \"\\303 b\"\nrename to c\nGIT binary "
         "patch\n"}}},
      {"replies",
       {Replies,
        {"<think>a</think>Approach: b\nIdea: c\na.py\n<<<<<<< SEARCH\n    return x\n=======\n"
         "    return 2\n>>>>>>> REPLACE\n",
         "b.py\n  ```python\n  def f(x):\n      return 3\n  ```\n"}}},
      {"logs",
       {Logs,
        {"Traceback (most recent call last):\n  File \"a.py\", line 3, in f\n  g()\nOSError: 1\n",
         "a.cc:3:5: error: no `x`\n    3 | x;\n",
         "==1==ERROR: AddressSanitizer: SEGV\n    #0 0x1 in f a.cc:3\n",
         "error[E0308]: types\n --> a.rs:1:2\n",
         "thread 'a' panicked at a.rs:1:2:\n  left: 1\n right: 2\n",
         "--- FAIL: TestA (0s)\npanic: x\n\ngoroutine 1 [running]:\nmain.f()\n\t/a.go:3 +0x1\n",
         "E   assert 1 == 2\nFAILED a.py::b - c\npassword=abcdefgh https://a:b@c/\n"}}},
      {"junit",
       {JUnit,
        {"<testsuite><testcase classname='a' name='b&#233;'><failure message='c'>d</failure>"
         "</testcase><testcase name='e'><skipped/></testcase></testsuite>"}}},
      {"result-files",
       {ResultFiles,
        {R"({"score": NaN, "valid": false, "feedback": "a", "cases": [1, 2], "b": {"c": -Infinity}})"}}},
      {"problem-files",
       {ProblemFiles,
        {"name: a\nstatement: &b |\n  c\nstages:\n- {command: [sh, *b], timeout: 1m, memory: "
         "1GiB}\n"
         "generators: [{mutate: {}}]\nbudget: {cost_usd: $5}\nselection: {by: [confirm, "
         "vote]}\n"}}},
      {"sheets", {Sheets, {"\xEF\xBB\xBFtask;ticket;score\r\n1;t1-a;\"0,5\"\r\n", "1.000,5%"}}},
      {"units", {Units, {"1h 30m", "1_000.5e3", "512 MiB"}}},
      {"judgements", {Judgements, {"So: {\"a\": {\"score\": 3, \"why\": \"b\\q\n}\"}} {"}}},
      {"model-responses",
       {ModelResponses,
        {R"(data: {"choices":[{"delta":{"content":"a","reasoning_details":[{"text":"r"}],"tool_calls":[{"index":0,"id":"b","function":{"name":"c","arguments":"{"}}]},"finish_reason":"stop"}],"usage":{"cost":1}}

data: {"type":"message_start","message":{"usage":{"input_tokens":1}}}

data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use"}}

data: {"type":"content_block_delta","index":0,"delta":{"partial_json":"{}"}}

data: {"type":"content_block_stop","index":0}

data: {"type":"message_delta","delta":{"stop_reason":"refusal"}}

data: {"type":"response.output_item.done","item":{"type":"message"}}

data: {"type":"response.completed","response":{"output":[]}}

)",
         R"({"choices":[{"message":{"content":"a","tool_calls":[{"id":"b","function":{"name":"c","arguments":"{}"}}]},"finish_reason":"length"}],"usage":{"prompt_tokens":1}})",
         R"({"content":[{"type":"text","text":"a"}],"output":[{"type":"message","content":[]}],"error":{"message":"b","code":1}})"}}},
  };
  return kTargets;
}

}  // namespace coppice::fuzz
