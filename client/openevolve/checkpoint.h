#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/files.h"
#include "coppice/search_client.h"

namespace coppice::openevolve {

// One of OpenEvolve's `checkpoints/checkpoint_N`.
class Checkpoint {
 public:
  // The error names the file that is wrong.
  static absl::StatusOr<Checkpoint> Open(const fs::path& folder);

  int64_t last_iteration() const { return last_iteration_; }
  // Adds the programs that the problem lacks, each after its parent. With `trusted`, those that
  // were evaluated whole keep their scores. Returns how many were added.
  absl::StatusOr<int> Import(const SearchClient& client, const std::string& problem,
                             bool trusted) const;

 private:
  struct Entry {
    fs::path file;
    std::string id;
    std::string parent_id;
    // Its generation, and the iteration that found it.
    std::pair<int64_t, int64_t> age;
  };

  // Oldest first. The programs themselves are read one at a time.
  std::vector<Entry> entries_;
  int64_t last_iteration_ = 0;
};

}  // namespace coppice::openevolve
