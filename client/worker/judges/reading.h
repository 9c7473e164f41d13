#pragma once

#include "absl/functional/function_ref.h"
#include "absl/strings/string_view.h"
#include "client/worker/models/ask.h"
#include "coppice/v1/worker_service.pb.h"
#include "nlohmann/json.hpp"
#include "nlohmann/json_fwd.hpp"

// How judges are shown what candidates wrote, and how their replies are read.
namespace coppice {

// Between two tags that hold its own hash, so that no text can close its quotation.
std::string AsData(absl::string_view name, absl::string_view text);

// The outermost JSON objects near the end of a text, as written and as parsed. Models leave line
// breaks and stray backslashes in strings.
std::vector<std::pair<std::string, nlohmann::json>> ObjectsIn(absl::string_view text);
// Without the layout, quotation marks and comment signs that quoting may change.
std::string Squeezed(std::string text);

// Has the answer's usage; and a fault, unless `read` could put a result into it from the final
// words.
v1::ReportResultRequest ReportOf(
    const ChatAnswer& answer,
    absl::FunctionRef<absl::Status(const std::string&, v1::ReportResultRequest&)> read);

}  // namespace coppice
