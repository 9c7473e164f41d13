#include "server/web/assets.h"

#include "base/files.h"
#include "base/limits.h"

// The build makes these files, and tells the assembler where they are.
#define COPPICE_EMBED(symbol, file)                                                              \
  asm(".pushsection .rodata\n" #symbol ":\n.incbin \"" file "\"\n" #symbol "End:\n.popsection"); \
  extern "C" const char symbol[], symbol##End[]  // NOLINT(bugprone-macro-parentheses)

COPPICE_EMBED(kDashboardPage, "index.html");
COPPICE_EMBED(kDashboardScript, "app.js");
COPPICE_EMBED(kDashboardStyle, "app.css");
COPPICE_EMBED(kDashboardIcon, "icon.svg");

namespace coppice {
namespace {

struct Embedded {
  const char* name;
  const char* type;
  const char* begin;
  const char* end;
};

constexpr Embedded kFiles[] = {
    {"index.html", "text/html; charset=utf-8", kDashboardPage, kDashboardPageEnd},
    {"app.js", "text/javascript; charset=utf-8", kDashboardScript, kDashboardScriptEnd},
    {"app.css", "text/css; charset=utf-8", kDashboardStyle, kDashboardStyleEnd},
    {"icon.svg", "image/svg+xml", kDashboardIcon, kDashboardIconEnd},
};

}  // namespace

std::optional<Asset> FindAsset(const std::string& name) {
  for (const Embedded& file : kFiles) {
    if (file.name != (name.empty() ? "index.html" : name)) continue;
    const fs::path folder = Environment("COPPICE_DASHBOARD");
    if (folder.empty()) return Asset{{file.begin, file.end}, file.type};
    if (const auto text = ReadFile(folder / file.name, 64 * kMiB); text.ok())
      return Asset{*text, file.type};
  }
  return std::nullopt;
}

}  // namespace coppice
