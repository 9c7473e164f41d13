#include "client/worker/models/json_fields.h"

#include <algorithm>

namespace coppice {

using nlohmann::json;

const json& At(const json& value, std::initializer_list<const char*> keys) {
  static const json kNull;
  const json* at = &value;
  for (const char* key : keys) {
    if (at->is_array() && !at->empty()) at = &at->front();
    if (!at->is_object() || !at->contains(key)) return kNull;
    at = &(*at)[key];
  }
  return *at;
}

std::string TextAt(const json& value, std::initializer_list<const char*> keys) {
  const json& found = At(value, keys);
  return found.is_string() ? found.get<std::string>() : "";
}

double AmountAt(const json& value, std::initializer_list<const char*> keys) {
  const json& found = At(value, keys);
  return found.is_number() ? std::clamp(found.get<double>(), 0.0, 1e10) : 0;
}

int64_t CountAt(const json& value, std::initializer_list<const char*> keys) {
  return static_cast<int64_t>(AmountAt(value, keys));
}

}  // namespace coppice
