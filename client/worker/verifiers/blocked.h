#pragma once

#include <string>

#include "client/worker/sandbox/sandbox.h"
#include "coppice/v1/verdict.pb.h"

namespace coppice {

// From the errors in a verdict: what the sandbox seems to have kept from the job, and the setting
// that allows it. Empty if nothing.
std::string WhatWasBlocked(const Job& job, const v1::Verdict& verdict);

}  // namespace coppice
