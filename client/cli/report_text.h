#pragma once

#include <string>

#include "client/cli/report_facts.h"
#include "client/report/document.h"

namespace coppice {

// `place` is the flag by which a reader reaches the problem, as `--db out`.
report::Document ComposeReport(const ReportFacts& facts, const std::string& place);

}  // namespace coppice
