#pragma once

#include "coppice/v1/search_service.pb.h"
#include "coppice/v1/worker_service.pb.h"

// A search whose workers take next to no time, and which uses the daemon as a real one does.
namespace coppice::bench {

inline constexpr char kProblem[] = "bench";
inline constexpr int kProgramBytes = 2048;

// With the default policy, gates and memory, and a budget that is never reached.
v1::SubmitProblemRequest Submission();

// A child is its parent's Python with three of its 32 lines written anew. One verdict in ten is one
// of 20 failures, and the others score the program's digits.
v1::ReportResultRequest Answer(const v1::Lease& lease);

}  // namespace coppice::bench
