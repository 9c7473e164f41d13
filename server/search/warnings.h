#pragma once

#include <string>

#include "server/search/dossier.h"

// The summary's warnings: at most one of each kind.
namespace coppice {

// Does nothing while a warning of that kind stands.
void Warn(Dossier& dossier, v1::WarningKind kind, const std::string& message);
void Withdraw(Dossier& dossier, v1::WarningKind kind);

}  // namespace coppice
