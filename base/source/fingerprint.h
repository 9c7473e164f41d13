#pragma once

#include <string>

#include "absl/strings/string_view.h"
#include "base/source/language.h"

namespace coppice {

// Equal for two texts that differ only in comments, or in layout that has no meaning. A text of an
// unknown language, or one that does not lex, equals only itself.
std::string Fingerprint(Syntax syntax, absl::string_view source);

}  // namespace coppice
