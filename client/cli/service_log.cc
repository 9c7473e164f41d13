#include "client/cli/service_log.h"

#include <spdlog/formatter.h>
#include <spdlog/spdlog.h>

#include <atomic>
#include <nlohmann/json.hpp>

#include "absl/time/time.h"
#include "base/json.h"
#include "base/times.h"

namespace coppice {
namespace {

std::atomic<bool> logs_json = false;

class JsonLines final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& record, spdlog::memory_buf_t& line) override {
    line.append(Dump({{"time", ToJson(ToProto(absl::FromChrono(record.time)))},
                      {"level", fmt::to_string(spdlog::level::to_string_view(record.level))},
                      {"message", fmt::to_string(record.payload)}}) +
                "\n");
  }

  std::unique_ptr<spdlog::formatter> clone() const override {
    return std::make_unique<JsonLines>();
  }
};

}  // namespace

void ServiceLog::Declare(Flags& flags) {
  flags.Choice("--log-format", format_, {"text", "json"}, "Default: text");
}

void ServiceLog::Start() const {
  logs_json = format_ == "json";
  logs_json ? spdlog::set_formatter(std::make_unique<JsonLines>())
            : spdlog::set_pattern(kServiceLogPattern);
}

bool LogsJson() { return logs_json; }

}  // namespace coppice
