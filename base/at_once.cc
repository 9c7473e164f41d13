#include "base/at_once.h"

#include <atomic>
#include <thread>
#include <vector>

namespace coppice {

absl::Status ForEachAtOnce(int count, const std::function<absl::Status(int)>& work) {
  constexpr int kMostThreads = 8;
  std::atomic<int> next = 0;
  std::vector<absl::Status> results(std::min(count, kMostThreads));
  {
    std::vector<std::jthread> threads;
    for (absl::Status& result : results) {
      threads.emplace_back([&] {
        for (int index = next++; index < count; index = next++) {
          if (!(result = work(index)).ok()) next = count;
        }
      });
    }
  }
  absl::Status first;
  for (const absl::Status& result : results) first.Update(result);
  return first;
}

}  // namespace coppice
