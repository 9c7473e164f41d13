#pragma once

#include "server/calls/plans.h"

// What verifiers and judges are told.
namespace coppice {

// The problem's `candidate.context`, and the results of its rounds.
google::protobuf::RepeatedPtrField<v1::Document> ContextOf(storage::Reader& reader,
                                                           const Plan& plan,
                                                           const stored::Lease& lease);

void FillVerification(storage::Reader& reader, const Plan& plan, const stored::Lease& lease,
                      v1::Verification& verification);
void FillComparison(storage::Reader& reader, const Plan& plan, const stored::Lease& lease,
                    v1::Comparison& comparison);
void FillNarrowing(storage::Reader& reader, const Plan& plan, const stored::Lease& lease,
                   v1::Narrowing& narrowing);
void FillMetaReview(const v1::Problem& problem, const stored::Task& task, v1::Condensation& review);
void FillCondensation(storage::Reader& reader, const Plan& plan, v1::Condensation& task);

}  // namespace coppice
