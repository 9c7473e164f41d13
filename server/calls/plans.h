#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/synchronization/mutex.h"
#include "server/memory/recall.h"
#include "server/search/tasks.h"
#include "storage/reader.h"

namespace coppice {

// The files that the tasks of one stage, or of the generators, may see.
struct Access {
  v1::Bundle bundle;
  std::string key;
  absl::flat_hash_set<std::string> hashes;
};

// One revision of a problem, with what every lease of it needs worked out.
struct Plan {
  v1::Problem problem;
  std::vector<v1::Document> context;
  std::shared_ptr<const Access> for_generators;
  std::vector<std::shared_ptr<const Access>> for_stages;
  std::unique_ptr<Recaller> recaller;

  const Access& AccessOf(const stored::Task& task) const {
    return IsForStage(task) && !task.has_placement() ? *for_stages.at(task.stage())
                                                     : *for_generators;
  }
};

// A cache, safe on any thread. A stored revision never changes.
class Plans {
 public:
  std::shared_ptr<const Plan> Get(storage::Reader& reader, int64_t problem, int64_t revision);

 private:
  absl::Mutex mutex_;
  std::map<std::pair<int64_t, int64_t>, std::shared_ptr<const Plan>> plans_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace coppice
