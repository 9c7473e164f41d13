#include "server/search/finding.h"

#include "base/times.h"

namespace coppice {

void Finding::Store(const Dossier& dossier, const stored::Lease& lease) {
  const int64_t candidate_id = lease.task().candidate_id();
  verdict.set_verifier_version(dossier.progress.verifier_version());
  verdict.set_audit(lease.task().audit());
  verdict.set_seed(lease.seed());
  verdict.set_worker(lease.worker_name());
  *verdict.mutable_create_time() = ToProto(dossier.world.now);
  dossier.journal().AddVerdict(dossier.id(), candidate_id, verdict, logs);
  if (!artifacts.empty()) dossier.journal().ReplaceArtifacts(dossier.id(), candidate_id, artifacts);
}

}  // namespace coppice
