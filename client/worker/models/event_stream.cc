#include "client/worker/models/event_stream.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/text.h"

namespace coppice {

void EventStream::Feed(absl::string_view bytes, Take take) {
  while (!bytes.empty()) {
    if (std::exchange(after_return_, false) && absl::ConsumePrefix(&bytes, "\n")) continue;
    const size_t end = bytes.find_first_of("\r\n");
    absl::StrAppend(&line_, bytes.substr(0, end));
    if (end == absl::string_view::npos) return;
    after_return_ = bytes[end] == '\r';
    bytes.remove_prefix(end + 1);
    EndLine(take);
  }
}

void EventStream::EndLine(Take take) {
  absl::string_view line = WithoutByteOrderMark(line_);
  if (absl::ConsumePrefix(&line, "data:")) {
    absl::StrAppend(&data_, data_.empty() ? "" : "\n", absl::StripPrefix(line, " "));
  } else if (line.empty() && !data_.empty()) {
    take(std::exchange(data_, ""));
  }
  line_.clear();
}

}  // namespace coppice
