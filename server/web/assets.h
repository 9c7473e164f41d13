#pragma once

#include <optional>
#include <string>

namespace coppice {

struct Asset {
  std::string content;
  const char* type;
};

// A file of the dashboard. An empty name stands for the page.
std::optional<Asset> FindAsset(const std::string& name);

}  // namespace coppice
