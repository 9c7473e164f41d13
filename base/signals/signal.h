#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "coppice/v1/verdict.pb.h"

namespace coppice {

// Masks the verdict's secrets, and gives its failure a signal and a signature. What the verifier
// put in the signal stands. Doing it again changes nothing.
void Distil(v1::Verdict& verdict);
// The same for a failure that has no logs.
void Distil(v1::Failure& failure);

// The signal of a log in a known form; or an empty one.
v1::Signal ReadLog(absl::string_view text);

// One line, as `ValueError: too large`.
std::string Headline(const v1::Signal& signal);
// For a generator or a person: the signal where it was read from a known form, and otherwise the
// message with what the verifier added.
std::string Explain(const v1::Failure& failure);

}  // namespace coppice
