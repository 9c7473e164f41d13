#pragma once

#include <httplib.h>

#include <stop_token>
#include <string>

#include "base/times.h"
#include "coppice/search_client.h"

namespace coppice {

// Makes the calls of a browser that has a busy problem's overview open, at the same pace.
class PollingDashboard {
 public:
  PollingDashboard(const std::string& address, std::string problem)
      : http_("http://" + address), problem_(std::move(problem)) {}

  void Run(const std::stop_token& stop) {
    auto nodes = About<v1::ListNodesRequest>(problem_);
    int tick = 0;
    do {
      Call("GetCursor", About<v1::GetCursorRequest>(problem_));
      Call("GetSummary", About<v1::GetSummaryRequest>(problem_));
      v1::ListNodesResponse changed;
      changed.ParseFromString(Call("ListNodes", nodes));
      nodes.set_after_cursor(changed.cursor());
      if (tick % 2 == 0) Call("GetFunnel", About<v1::GetFunnelRequest>(problem_));
      if (tick % 15 == 0) Call("GetProblem", About<v1::GetProblemRequest>(problem_));
      if (tick % 3 == 0) Call("GetDaemon", v1::GetDaemonRequest());
    } while (Sleep(absl::Seconds(++tick < 3 ? 1 : 2), stop));
  }

 private:
  std::string Call(const std::string& name, const google::protobuf::Message& request) {
    const auto answer =
        http_.Post("/api/v1/" + name, request.SerializeAsString(), "application/x-protobuf");
    if (!answer || answer->status != 200) throw std::runtime_error(name + " failed");
    return answer->body;
  }

  httplib::Client http_;
  std::string problem_;
};

}  // namespace coppice
