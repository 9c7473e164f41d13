#include "server/search/alarm.h"

#include "base/signals/signal.h"
#include "server/search/warnings.h"

namespace coppice {
namespace {

// A failure that comes in pairs now and then is warned of once. After that it takes a longer run.
constexpr int kFirstWarning = 2;
constexpr int kLaterWarnings = 4;

}  // namespace

void Alarm::Update(const v1::Convergence& convergence) {
  const v1::Diagnosis before = dossier_.summary().convergence().diagnosis();
  *dossier_.mutable_summary().mutable_convergence() = convergence;
  if (convergence.like_failures() < kFirstWarning)
    Withdraw(dossier_, v1::WARNING_KIND_REPEATED_FAILURE);
  if (before == convergence.diagnosis() || before == v1::DIAGNOSIS_UNSPECIFIED) return;
  v1::Event event;
  *event.mutable_diagnosis_changed() = convergence;
  dossier_.Emit(event);
}

void Alarm::Settled(const v1::Candidate& candidate) {
  const int alike = dossier_.summary().convergence().like_failures();
  if (alike < kFirstWarning || !candidate.has_failure()) return;
  if (!warned_.insert(candidate.failure().signature()).second && alike < kLaterWarnings) return;
  Warn(dossier_, v1::WARNING_KIND_REPEATED_FAILURE,
       "the same failure keeps coming back: " + Headline(candidate.failure().signal()));
}

}  // namespace coppice
