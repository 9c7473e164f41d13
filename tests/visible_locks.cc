// ThreadSanitizer cannot see into a distribution's abseil, and so takes its locks for races. These
// plain ones, which it can see, take their place in that build.

#include <thread>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"

namespace absl {
namespace {

// Abseil's own bit for a writer.
constexpr intptr_t kLocked = 8;

bool Poll(Mutex& mutex, const Condition& condition, Time deadline) {
  while (!condition.Eval() && Now() < deadline) {
    mutex.Unlock();
    std::this_thread::sleep_for(std::chrono::microseconds(50));
    mutex.Lock();
  }
  return condition.Eval();
}

}  // namespace

void Mutex::Lock() {
  while (mu_.exchange(kLocked, std::memory_order_acquire) != 0) std::this_thread::yield();
}
void Mutex::Unlock() { mu_.store(0, std::memory_order_release); }
void Mutex::ReaderLock() { Lock(); }
void Mutex::ReaderUnlock() { Unlock(); }
void Mutex::LockWhen(const Condition& cond) { LockWhenWithDeadline(cond, InfiniteFuture()); }
bool Mutex::LockWhenWithDeadline(const Condition& cond, Time deadline) {
  Lock();
  return Poll(*this, cond, deadline);
}
bool Mutex::AwaitWithTimeout(const Condition& cond, Duration timeout) {
  return Poll(*this, cond, Now() + timeout);
}

// Its low bits are abseil's.
void CondVar::SignalAll() { cv_.fetch_add(1 << 8, std::memory_order_relaxed); }
void CondVar::Signal() { SignalAll(); }
void CondVar::Wait(Mutex* mu) { WaitWithTimeout(mu, InfiniteDuration()); }
bool CondVar::WaitWithTimeout(Mutex* mu, Duration timeout) {
  const auto signalled = [this, before = cv_.load(std::memory_order_relaxed)] {
    return cv_.load(std::memory_order_relaxed) != before;
  };
  return !Poll(*mu, Condition(&signalled), Now() + timeout);
}

}  // namespace absl
