#include "client/worker/verifiers/junit.h"

#include <pugixml.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/signals/signal.h"
#include "base/text.h"

namespace coppice {
namespace {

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
  *signal.mutable_frames() = ReadLog(text).frames();
  if (text != signal.message()) signal.set_details(text);
}

}  // namespace

std::optional<v1::Signal> ReadJUnit(absl::string_view xml) {
  pugi::xml_document document;
  if (!document.load_buffer(xml.data(), xml.size())) return std::nullopt;
  v1::Signal signal;
  for (const pugi::xpath_node& found : document.select_nodes("//testcase[failure or error]")) {
    const pugi::xml_node test = found.node();
    const std::string group = test.attribute("classname").value();
    signal.add_failing_tests(
        ToUtf8(absl::StrCat(group, group.empty() ? "" : ".", test.attribute("name").value())));
    if (signal.failing_tests_size() == 1)
      Describe(test.child(test.child("failure").empty() ? "error" : "failure"), signal);
  }
  return signal.failing_tests().empty() ? std::nullopt : std::optional(signal);
}

}  // namespace coppice
