#pragma once

#include <map>
#include <string>

namespace coppice {

// Every phrase of a prompt, by the name that `prompt.wording` gives it. docs/prompts.md lists the
// names and the placeholders.
const std::map<std::string, std::string>& UsualWording();

}  // namespace coppice
