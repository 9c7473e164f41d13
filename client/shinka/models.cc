#include "client/shinka/models.h"

#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/models/table.h"
#include "base/text.h"
#include "re2/re2.h"

namespace coppice::shinka {
namespace {

constexpr int64_t kUsualMaxTokens = 16'384;

// ShinkaEvolve looks a name up in a catalogue. Here its first word tells.
void Place(const std::string& name, v1::Model& model) {
  model.set_name(name);
  if (RE2::FullMatch(name, "openrouter/(.+)", model.mutable_name())) {
    model.set_provider(v1::PROVIDER_OPENROUTER);
  } else if (RE2::FullMatch(name, "azure-(.+)", model.mutable_name())) {
    model.set_provider(v1::PROVIDER_AZURE);
    if (const std::string base = Environment("AZURE_API_ENDPOINT"); !base.empty())
      model.set_api_base(base);
  } else if (name.starts_with("claude")) {
    model.set_provider(v1::PROVIDER_ANTHROPIC);
  } else if (name.starts_with("gemini")) {
    model.set_provider(v1::PROVIDER_GEMINI);
  } else if (name.starts_with("deepseek")) {
    model.set_api_base("https://api.deepseek.com");
    model.set_api_key_env("DEEPSEEK_API_KEY");
  }
}

v1::Generator GeneratorFor(const std::string& name, const Request& request,
                           drop_in::Source& source) {
  v1::Generator generator;
  if (std::string agent, version;
      RE2::FullMatch(name, R"(headless/([^@?]+)@?([^?]*).*)", &agent, &version)) {
    generator.set_recipe(absl::StrCat(agent, version.empty() ? "" : ":", version));
    return generator;
  }
  v1::Model& model = *generator.mutable_model();
  if (RE2::FullMatch(name, R"(local/([^@]+)@(https?://.+?)(?:[?&]api_key_env=(\w+))?)",
                     model.mutable_name(), model.mutable_api_base(), model.mutable_api_key_env())) {
    model.set_input_price(0);
    model.set_output_price(0);
    // OpenAI's key is none of a local server's business.
    if (model.api_key_env().empty()) model.set_api_key_env("LOCAL_OPENAI_API_KEY");
    if (Environment("LOCAL_OPENAI_API_KEY").empty()) source.keys["LOCAL_OPENAI_API_KEY"] = "no-key";
  } else if (request.one_endpoint) {
    model.set_name(name);
  } else {
    Place(name, model);
  }
  for (const std::string& price : request.prices) {
    std::string priced;
    double input = 0;
    double output = 0;
    if (!RE2::FullMatch(price, R"((.+)=([\d.]+),([\d.]+))", &priced, &input, &output))
      throw YAML::Exception(YAML::Mark::null_mark(),
                            "--price takes MODEL=INPUT,OUTPUT, as my-model=0.25,2");
    if (priced != name) continue;
    model.set_input_price(input);
    model.set_output_price(output);
  }
  return generator;
}

// ShinkaEvolve's own, or the successor of one that is retired; less Google's if there is no key for
// those.
std::vector<std::string> UsualModels(const Request& request) {
  std::vector<std::string> names;
  const bool google = !Environment("GEMINI_API_KEY").empty() && !request.one_endpoint;
  if (!google || !Environment("OPENAI_API_KEY").empty()) names = {"gpt-5.4-mini", "gpt-5.4"};
  if (google) names.insert(names.end(), {"gemini-3-flash-preview", "gemini-3.1-pro-preview"});
  return names;
}

}  // namespace

void ReadModels(drop_in::Section& evo, const Request& request, drop_in::Source& source) {
  v1::Problem& problem = source.problem;
  drop_in::Section shared = evo.Within("llm_kwargs");
  const std::vector<double> temperatures = shared.Numbers("temperatures");
  const std::vector<double> tokens = shared.Numbers("max_tokens");
  const std::vector<std::string> efforts = shared.Texts("reasoning_efforts");
  const std::string effort = efforts.empty() ? "" : efforts[efforts.size() / 2];
  const std::vector<std::string> names = evo.Texts("llm_models");
  for (const std::string& name : names.empty() ? UsualModels(request) : names) {
    v1::Generator& generator = *problem.add_generators() = GeneratorFor(name, request, source);
    if (!generator.has_model()) continue;
    v1::Model& model = *generator.mutable_model();
    const Abilities abilities = AbilitiesOf(model.name());
    // A model that thinks needs more room, which it has by default.
    if (!tokens.empty() || !abilities.reasons)
      model.set_max_tokens(tokens.empty() ? kUsualMaxTokens
                                          : static_cast<int64_t>(std::clamp(tokens[0], 0.0, 1e9)));
    drop_in::FitToReasoningModel(model);
    const bool reasons = abilities.by_openai && abilities.reasons;
    if ((reasons || model.provider() == v1::PROVIDER_GEMINI) &&
        !IsOneOf(effort, {"", "auto", "disabled"}))
      model.set_reasoning_effort(effort);
    // Anthropic's newer models take none.
    if (abilities.takes_sampling && model.provider() != v1::PROVIDER_ANTHROPIC)
      generator.mutable_temperatures()->Assign(temperatures.begin(), temperatures.end());
  }
  if (evo.Text("llm_dynamic_selection").value_or("") != "fixed" && problem.generators_size() > 1)
    problem.mutable_search()->set_mixture(v1::MIXTURE_BANDIT);
  if (const auto cost = evo.Number("max_api_costs")) problem.mutable_budget()->set_cost_usd(*cost);
  if (const int64_t every = evo.Count("meta_rec_interval").value_or(0); every > 0) {
    v1::AdviceSettings& advice = *problem.mutable_memory()->mutable_advice();
    advice.set_every(static_cast<int>(std::min<int64_t>(every, 1'000'000)));
    if (const std::vector<std::string> advisers = evo.Texts("meta_llm_models"); !advisers.empty())
      *advice.mutable_model() = GeneratorFor(advisers[0], request, source).model();
  }
}

void LoadKeys(const fs::path& folder) {
  static const LazyRE2 kLine = {
      R"re(\s*(?:export\s+)?(\w+_(?:API_KEY|BASE_URL|ENDPOINT))\s*=\s*["']?([^"'\s]+)["']?(?:\s+#.*)?\s*)re"};
  const std::string text = ReadTextFile(folder / ".env", kMiB).value_or("");
  for (const absl::string_view line : Lines(text)) {
    if (std::string name, value; RE2::FullMatch({line.data(), line.size()}, *kLine, &name, &value))
      setenv(name.c_str(), value.c_str(), 1);  // NOLINT(concurrency-mt-unsafe)
  }
}

}  // namespace coppice::shinka
