#pragma once

#include "base/files.h"
#include "coppice/v1/verdict.pb.h"

namespace coppice {

inline constexpr char kNoReasonGiven[] = R"(the verifier said "valid": false)";

// The metrics, feedback and failure that a verifier's `$COPPICE_RESULT` gives. A file that is
// missing, not plain, too large or no JSON object gives BAD_RESULT. A metric that is null or not
// finite is kept as NaN, for the daemon to tell from one that is absent.
v1::Verdict ReadResultFile(const fs::path& path);

}  // namespace coppice
