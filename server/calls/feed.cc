#include "server/calls/feed.h"

#include "absl/time/clock.h"
#include "base/limits.h"

namespace coppice {
namespace {

constexpr int kBatchEvents = 500;
// How soon a stream notices that its reader has gone.
constexpr absl::Duration kPatience = absl::Seconds(1);
// A busy search commits a thousand times a second, and each would wake every stream to read.
constexpr absl::Duration kLeastGap = absl::Milliseconds(20);
// With no engine the writer is another process, which cannot wake us.
constexpr absl::Duration kFilePollInterval = absl::Milliseconds(200);

}  // namespace

absl::Status Feed::Run(Backend& backend, const Caller& caller) {
  if (problem.empty() && caller.IsLimited())
    return Error(v1::ERROR_REASON_FORBIDDEN, "a token with namespaces must name a problem");
  while (true) {
    RETURN_IF_ERROR(backend.guard.Recheck(caller));
    bool caught_up = true;
    bool finished = false;
    RETURN_IF_ERROR(backend.database.Read([&](storage::Reader& reader) -> absl::Status {
      const int64_t newest = reader.Cursor();
      RETURN_IF_ERROR(
          Require(cursor >= 0 && cursor <= newest, "after_cursor is not one of this database"));
      int64_t problem_id = 0;
      if (!problem.empty()) {
        RETURN_IF_ERROR(caller.RequireProblem(reader, problem));
        ASSIGN_OR_RETURN(const stored::Progress progress, reader.RequireProgress(problem));
        problem_id = progress.problem_id();
        finished = progress.summary().state() == v1::PROBLEM_STATE_FINISHED;
      }
      size_t bytes = 0;
      int events = 0;
      reader.VisitEvents(problem_id, cursor, [&](v1::Event event) {
        cursor = event.cursor();
        bytes += collect(reader, problem_id, std::move(event));
        return caught_up = ++events < kBatchEvents && bytes < kMiB;
      });
      if (caught_up) cursor = newest;
      return absl::OkStatus();
    }));
    if (!send()) return absl::CancelledError("the reader has gone");
    if (!caught_up) continue;
    if (!follow || finished) return absl::OkStatus();
    absl::SleepFor(backend.engine == nullptr ? kFilePollInterval : kLeastGap);
    if (backend.engine != nullptr && !backend.engine->AwaitEvent(cursor, kPatience))
      return backend.engine->Health();
  }
}

}  // namespace coppice
