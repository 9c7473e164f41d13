#pragma once

#include <initializer_list>
#include <string>

#include "base/json.h"
#include "nlohmann/json.hpp"

// Reads JSON that another program wrote, in which any field may be missing or of another type.
namespace coppice {

// Null for what is missing. Steps into the first item of a list, as of `choices`, and as of the
// list that Gemini wraps its errors in.
const nlohmann::json& At(const nlohmann::json& value, std::initializer_list<const char*> keys);
// These give nothing for a value of another type.
std::string TextAt(const nlohmann::json& value, std::initializer_list<const char*> keys);
double AmountAt(const nlohmann::json& value, std::initializer_list<const char*> keys);
int64_t CountAt(const nlohmann::json& value, std::initializer_list<const char*> keys);

}  // namespace coppice
