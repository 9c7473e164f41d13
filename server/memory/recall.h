#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/synchronization/mutex.h"
#include "storage/reader.h"

// Reading a namespace's lessons. The time taken does not grow with their number.
namespace coppice {

// What a generator is about to work on.
struct Cue {
  // Of the parent and its kin, the nearest first.
  std::vector<std::string> signatures;
  std::string text;
  bool pinned_only = false;
  // Pinned ones are not asked about.
  std::function<bool(const v1::Lesson&)> suits = [](const v1::Lesson&) { return true; };
};

// For one namespace. Safe on any thread, if each reader sees only what is committed.
class Recaller {
 public:
  explicit Recaller(std::string space) : space_(std::move(space)) {}

  // The most relevant first: the pinned ones and at most `most` more, as far as their
  // `LessonText`s fit in `bytes`.
  std::vector<v1::Lesson> Recall(storage::Reader& reader, const Cue& cue, int most, int64_t bytes);

 private:
  // A term matches the same lessons until the namespace gets a new `newest`.
  std::vector<int64_t> Match(storage::Reader& reader, int64_t newest, const std::string& term);

  const std::string space_;
  absl::Mutex mutex_;
  absl::flat_hash_map<std::pair<int64_t, std::string>, std::vector<int64_t>> matches_
      ABSL_GUARDED_BY(mutex_);
};

// Those with all the words first, and then by how many rare ones they have. Retired ones too.
std::vector<v1::Lesson> SearchLessons(storage::Reader& reader, const std::string& space,
                                      const std::string& words, int most);

}  // namespace coppice
