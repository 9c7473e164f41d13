#pragma once

#include <string>

#include "coppice/v1/verdict.pb.h"

namespace coppice {

inline constexpr char kMask[] = "[masked]";

// Masks keys of well-known forms, private keys, passwords in URLs, and values that are given to
// names such as `password` or `api_key`.
void MaskSecrets(std::string& text);

// Calls `change` on every text of a verdict that a verifier or its candidate wrote freely.
template <typename Change>
void ForEachText(v1::Verdict& verdict, const Change& change) {
  change(*verdict.mutable_feedback());
  change(*verdict.mutable_logs()->mutable_out());
  change(*verdict.mutable_logs()->mutable_err());
  for (std::string& hypothesis : *verdict.mutable_ruled_out()) change(hypothesis);
  if (!verdict.has_failure()) return;
  v1::Failure& failure = *verdict.mutable_failure();
  v1::Signal& signal = *failure.mutable_signal();
  for (std::string* text :
       {failure.mutable_message(), signal.mutable_message(), signal.mutable_expected(),
        signal.mutable_actual(), signal.mutable_details(), signal.mutable_suggestion()})
    change(*text);
  for (std::string& name : *signal.mutable_failing_tests()) change(name);
  for (v1::Frame& frame : *signal.mutable_frames()) change(*frame.mutable_code());
}

}  // namespace coppice
