#pragma once

#include "client/openevolve/config.h"
#include "coppice/search_client.h"

namespace coppice::openevolve {

// OpenEvolve's output folder.
struct Output {
  fs::path folder;
  std::string suffix;
  // The iterations that an imported run had done.
  int64_t earlier_iterations = 0;

  fs::path best_file() const { return folder / "best" / ("best_program" + suffix); }
  // `best/best_program_info.json`, and a checkpoint with every candidate that passed. One of
  // OpenEvolve's own in that place is kept, with `~` after its name.
  absl::Status Write(const SearchClient& client, const v1::Summary& summary,
                     const Config& config) const;
};

}  // namespace coppice::openevolve
