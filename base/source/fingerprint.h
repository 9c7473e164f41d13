#pragma once

#include <string>

#include "base/source/lexer.h"

namespace coppice {

// Equal for two texts that differ only in comments, or in layout that has no meaning. A text of an
// unknown language, or one that does not lex, equals only itself.
std::string Fingerprint(const Lexed& source);

}  // namespace coppice
