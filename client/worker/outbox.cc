#include "client/worker/outbox.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include "base/errors.h"
#include "base/failure.h"
#include "base/hash.h"
#include "base/limits.h"
#include "base/times.h"

namespace coppice {
namespace {

constexpr char kSuffix[] = ".report";
// A daemon that is up answers well within this.
constexpr absl::Duration kFirstTry = absl::Seconds(1);

}  // namespace

Outbox::Outbox(const WorkerClient& client, const fs::path& folder, Shortcut shortcut)
    : client_(client),
      folder_(folder / HashOf(client.address()).substr(0, 16)),
      shortcut_(std::move(shortcut)) {}

std::optional<v1::Lease> Outbox::Deliver(v1::ReportResultRequest report,
                                         const std::stop_token& give_up) const {
  auto answer = shortcut_ ? shortcut_(report, kFirstTry) : client_.Send(report, {kFirstTry});
  if (answer.ok())
    return answer->has_lease() ? std::optional(std::move(*answer->mutable_lease())) : std::nullopt;
  report.clear_next();
  Insist(report, answer.status(), give_up);
  return std::nullopt;
}

// `status` is that of the first try.
void Outbox::Insist(const v1::ReportResultRequest& report, absl::Status status,
                    const std::stop_token& give_up) const {
  const fs::path file = folder_ / (HashOf(report.lease_token()).substr(0, 32) + kSuffix);
  if (!status.ok()) {
    absl::Status saved = MakeFolders(folder_);
    saved.Update(ReplaceFile(file, report.SerializeAsString()));
    if (!saved.ok()) spdlog::error("a result is held in memory only: {}", MessageOf(saved));
  }
  while (IsPassing(status) && Sleep(absl::Milliseconds(100), give_up))
    status = client_.Send(report, {absl::Minutes(5), give_up}).status();

  if (status.ok()) {
    unlink(file.c_str());
  } else if (IsPassing(status) || absl::IsUnauthenticated(status) ||
             absl::IsPermissionDenied(status)) {
    spdlog::warn("a result waits in {} for the next worker to deliver", file.string());
  } else {
    const fs::path refused = fs::path(file).replace_extension(".refused");
    spdlog::error("the daemon refused a result, which is kept in {}: {}", refused.string(),
                  MessageOf(status));
    std::error_code ignored;
    fs::rename(file, refused, ignored);
    // Or the task would wait for its lease to run out, and its cost would go unrecorded.
    v1::ReportResultRequest fault = report;
    *fault.mutable_fault() =
        MakeFault(v1::FAULT_KIND_REJECTED, "the daemon refused the result: ", status.message());
    client_.Send(fault, {kFirstTry}).IgnoreError();
  }
}

void Outbox::DeliverLeftovers(const std::stop_token& give_up) const {
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder_, error)) {
    if (give_up.stop_requested()) return;
    if (entry.path().extension() != kSuffix) continue;
    const auto bytes = ReadFile(entry, 2 * kMaxRequestBytes);
    if (v1::ReportResultRequest report; bytes.ok() && report.ParseFromString(*bytes))
      Insist(report, client_.Send(report, {kFirstTry}).status(), give_up);
  }
}

}  // namespace coppice
