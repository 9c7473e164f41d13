#pragma once

#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"

namespace coppice {

// Splits server-sent events, whose bytes arrive in pieces of any size. It passes on only their
// data, since every API repeats an event's name there.
class EventStream {
 public:
  using Take = absl::FunctionRef<void(absl::string_view data)>;

  void Feed(absl::string_view bytes, Take take);
  // Passes on a last event that no blank line follows.
  void Close(Take take) { Feed("\n\n", take); }
  // Of the event that has not ended yet.
  size_t pending_bytes() const { return line_.size() + data_.size(); }

 private:
  void EndLine(Take take);

  std::string line_;
  std::string data_;
  bool after_return_ = false;
};

}  // namespace coppice
