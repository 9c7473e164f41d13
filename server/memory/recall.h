#pragma once

#include <functional>
#include <string>
#include <vector>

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

// The most relevant first: the pinned ones and at most `most` more, as far as their
// `LessonText`s fit in `bytes`.
std::vector<v1::Lesson> Recall(storage::Reader& reader, const std::string& space, const Cue& cue,
                               int most, int64_t bytes);

// Those with all the words first, and then by how many rare ones they have. Retired ones too.
std::vector<v1::Lesson> SearchLessons(storage::Reader& reader, const std::string& space,
                                      const std::string& words, int most);

}  // namespace coppice
