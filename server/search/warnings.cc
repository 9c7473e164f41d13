#include "server/search/warnings.h"

#include <algorithm>

namespace coppice {
namespace {

auto Find(const v1::Summary& summary, v1::WarningKind kind) {
  return std::find_if(summary.warnings().begin(), summary.warnings().end(),
                      [&](const v1::Warning& warning) { return warning.kind() == kind; });
}

}  // namespace

void Warn(Dossier& dossier, v1::WarningKind kind, const std::string& message) {
  if (Find(dossier.summary(), kind) != dossier.summary().warnings().end()) return;
  v1::Event event;
  event.mutable_warning()->set_kind(kind);
  event.mutable_warning()->set_message(message);
  *dossier.mutable_summary().add_warnings() = event.warning();
  dossier.Emit(event);
}

void Withdraw(Dossier& dossier, v1::WarningKind kind) {
  if (const auto found = Find(dossier.summary(), kind); found != dossier.summary().warnings().end())
    dossier.mutable_summary().mutable_warnings()->erase(found);
}

}  // namespace coppice
