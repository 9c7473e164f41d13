#pragma once

#include <yaml-cpp/yaml.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "base/files.h"

namespace coppice::drop_in {

// One map of another tool's config. It hands out each value once, and adds the keys that are left
// at its end to `unused`. A wrong value throws, as those of yaml-cpp do.
class Section {
 public:
  Section(const YAML::Node& node, std::string prefix, std::set<std::string>& unused);
  Section(const Section&) = delete;
  ~Section();

  YAML::Node Take(const std::string& key);
  Section Within(const std::string& key) { return {Take(key), prefix_ + key + ".", unused_}; }
  std::optional<std::string> Text(const std::string& key);
  std::optional<double> Number(const std::string& key, double least = 0);
  std::optional<int64_t> Count(const std::string& key);
  bool IsOn(const std::string& key, bool usual = true);
  std::vector<YAML::Node> List(const std::string& key);
  // A lone value stands for a list of one.
  std::vector<std::string> Texts(const std::string& key);
  std::vector<double> Numbers(const std::string& key);

  void Expect(bool holds, const YAML::Node& node, const std::string& key,
              const std::string& what) const;

 private:
  std::map<std::string, YAML::Node> values_;
  const std::string prefix_;
  std::set<std::string>& unused_;
};

// Hands over the file's YAML, which for an empty path is null. What `read` throws becomes an error
// with the file and the line.
absl::Status ReadConfig(const fs::path& file, absl::FunctionRef<void(const YAML::Node&)> read);

}  // namespace coppice::drop_in
