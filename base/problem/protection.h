#pragma once

#include <optional>
#include <string>

#include "coppice/v1/repository.pb.h"

namespace coppice {

// By the usual names of tests, their data and their configuration.
bool IsTestPath(const std::string& path);
// Why a patch may not change that path, as the rest of a sentence about it.
std::optional<std::string> Protection(const v1::Repository& repository, const std::string& path,
                                      bool fixed);

}  // namespace coppice
