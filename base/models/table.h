#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/time/time.h"
#include "coppice/v1/model.pb.h"

// The built-in table of hosted models: what they cost, and what they can do. The build makes it
// from published lists, with make_table.py.
namespace coppice {

// The one model that help texts and messages name. A test holds it to the table.
inline constexpr char kExampleModel[] = "gpt-6-luna";

// USD per million tokens.
struct Rates {
  double input = 0;
  double output = 0;
  double cache_read = 0;
  double cache_write = 0;
};

struct Abilities {
  // 0 when it is not known.
  int64_t max_output_tokens = 0;
  bool by_openai = false;
  bool reasons = false;
  // `temperature` and `top_p`.
  bool takes_sampling = true;
  // OpenAI's cache matches only at marked places. Those models also refuse tools in the chat API.
  bool needs_cache_marks = false;
  // It has only the Responses API.
  bool lacks_chat = false;
  // As 2026-12-11, or empty.
  std::string_view shutdown_date;
};

// The rates of that day for a prompt of that size, at the host of the model's `api_base`, or else
// at its provider. The model's own prices play no part.
std::optional<Rates> ListedRates(const v1::Model& model, absl::Time time, int64_t input_tokens);

// Takes a name as any provider spells it. A model of OpenAI's that is newer than the table is taken
// to be like its newest ones.
Abilities AbilitiesOf(const std::string& name);

// As "genai-prices 0.4.2", and its day.
const char* TableSource();
const char* TableDate();

}  // namespace coppice
