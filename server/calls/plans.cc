#include "server/calls/plans.h"

#include "base/hash.h"
#include "base/problem/bundle.h"
#include "base/text.h"

namespace coppice {
namespace {

constexpr size_t kMaxPlans = 256;

std::shared_ptr<const Access> MakeAccess(const v1::Problem& problem, const v1::Stage* stage) {
  auto access = std::make_shared<Access>();
  access->bundle = BundleFor(problem, stage);
  access->key = HashOf(access->bundle.SerializeAsString());
  for (const v1::File& file : access->bundle.files()) access->hashes.insert(file.hash());
  for (const v1::File& file : access->bundle.private_files()) access->hashes.insert(file.hash());
  return access;
}

std::shared_ptr<const Plan> MakePlan(storage::Reader& reader, int64_t problem_id,
                                     int64_t revision) {
  auto plan = std::make_shared<Plan>();
  plan->problem = reader.GetProblem(problem_id, revision);
  const v1::Problem& problem = plan->problem;
  for (const std::string& path : problem.candidate().context()) {
    v1::Document& document = plan->context.emplace_back();
    document.set_path(path);
    document.set_content(
        std::string(WithoutByteOrderMark(reader.WholeBlob(FindFile(problem, path)->hash()))));
  }
  plan->recaller = std::make_unique<Recaller>(problem.memory().namespace_());
  plan->for_generators = MakeAccess(problem, nullptr);
  for (const v1::Stage& stage : problem.stages()) {
    plan->for_stages.push_back(stage.private_().empty() ? plan->for_generators
                                                        : MakeAccess(problem, &stage));
  }
  return plan;
}

}  // namespace

std::shared_ptr<const Plan> Plans::Get(storage::Reader& reader, int64_t problem, int64_t revision) {
  {
    const absl::MutexLock lock(&mutex_);
    if (const auto found = plans_.find({problem, revision}); found != plans_.end())
      return found->second;
  }
  auto plan = MakePlan(reader, problem, revision);
  const absl::MutexLock lock(&mutex_);
  if (plans_.size() >= kMaxPlans) plans_.erase(plans_.begin());
  return plans_[{problem, revision}] = std::move(plan);
}

}  // namespace coppice
