#include "client/worker/verifiers/junit.h"

#include <pugixml.hpp>

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/limits.h"
#include "base/problem/needs.h"
#include "base/signals/log_readers.h"
#include "base/signals/signal.h"
#include "base/text.h"

namespace coppice {
namespace {

std::string NameOfTest(const pugi::xml_node& test) {
  const std::string group = test.attribute("classname").value();
  return ToUtf8(absl::StrCat(group, group.empty() ? "" : ".", test.attribute("name").value()));
}

void Describe(const pugi::xml_node& failure, v1::Signal& signal) {
  const std::string text =
      ToUtf8(absl::StripAsciiWhitespace(Head(failure.text().get(), kMaxLogBytes)));
  const std::string stated =
      ToUtf8(absl::StripAsciiWhitespace(failure.attribute("message").value()));
  const std::string& message = stated.empty() ? text : stated;
  const std::string type = ToUtf8(failure.attribute("type").value());
  signal.set_source("junit");
  signal.set_kind(type.empty() ? "test failure" : type);
  signal.set_message(message.substr(0, message.find('\n')));
  v1::Signal by_pytest = MakeSignal("", "test failure", "");
  ReadPytestSection(std::vector<std::string>(absl::StrSplit(text, '\n')), by_pytest);
  *signal.mutable_frames() =
      by_pytest.frames().empty() ? ReadLog(text).frames() : by_pytest.frames();
  if (!by_pytest.frames().empty() && !by_pytest.message().empty()) {
    signal.set_kind(by_pytest.kind());
    signal.set_message(by_pytest.message());
  }
  if (text != signal.message()) signal.set_details(text);
}

}  // namespace

std::optional<v1::Signal> ReadJUnit(absl::string_view xml) {
  pugi::xml_document document;
  if (!document.load_buffer(xml.data(), xml.size())) return std::nullopt;
  v1::Signal signal;
  for (const pugi::xpath_node& found : document.select_nodes("//testcase[failure or error]")) {
    const pugi::xml_node test = found.node();
    signal.add_failing_tests(NameOfTest(test));
    if (signal.failing_tests_size() == 1)
      Describe(test.child(test.child("failure").empty() ? "error" : "failure"), signal);
  }
  if (signal.failing_tests().empty()) return std::nullopt;
  // So pytest tells that it could run no test, and their number then says nothing.
  if (document.select_node("//error[@message='collection failure']").node() != nullptr)
    signal.clear_failing_tests();
  return signal;
}

std::map<std::string, bool> TestsInJUnit(absl::string_view xml) {
  pugi::xml_document document;
  std::map<std::string, bool> tests;
  if (!document.load_buffer(xml.data(), xml.size())) return tests;
  for (const pugi::xpath_node& found :
       document.select_nodes("//testcase[not(skipped) and not(@status='notrun')]")) {
    const pugi::xml_node test = found.node();
    bool& passed = tests.try_emplace(NameOfTest(test), true).first->second;
    passed = passed && test.child("failure").empty() && test.child("error").empty();
  }
  return tests;
}

}  // namespace coppice
