#pragma once

#include <string>
#include <vector>

#include "client/worker/sandbox/sandbox.h"
#include "coppice/v1/verdict.pb.h"

namespace coppice {

// From the errors in a verdict: what the sandbox seems to have kept from the job, and the setting
// that allows it. Empty if nothing. `mounted` are the problem's files that it could only read.
std::string WhatWasBlocked(const Job& job, const std::vector<LocalFile>& mounted,
                           const v1::Verdict& verdict);

}  // namespace coppice
