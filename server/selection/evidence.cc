#include "server/selection/evidence.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace coppice {
namespace {

constexpr char kHuman[] = "human ";

std::string Digest(absl::string_view text) { return HashOf(text).substr(0, 16); }

}  // namespace

const v1::Trial* Evidence::Rerun(int64_t candidate_id, int number) {
  return Ask(v1::TASK_KIND_RERUN, absl::StrCat("rerun ", candidate_id, " ", number), {candidate_id},
             {});
}

const v1::Trial* Evidence::Compare(const v1::Judge& judge, const std::vector<int64_t>& ids,
                                   int number, int turns) {
  Question question = {.judge = judge};
  question.trial.set_turns(turns);
  return Ask(v1::TASK_KIND_COMPARE,
             absl::StrCat("compare ", Digest(judge.SerializeAsString()), " ",
                          absl::StrJoin(ids, ","), " ", number, " ", turns),
             ids, std::move(question));
}

const v1::Trial* Evidence::Choose(const v1::Manual& manual, const std::vector<int64_t>& ids) {
  Question question;
  *question.judge.mutable_manual() = manual;
  return Ask(v1::TASK_KIND_COMPARE, kHuman + Digest(absl::StrJoin(ids, ",")), ids,
             std::move(question));
}

const v1::Trial* Evidence::MetaReview(const v1::Judge& judge, std::vector<std::string> criticisms) {
  const std::string key = "meta-review " + Digest(absl::StrJoin(criticisms, "\n"));
  return Ask(v1::TASK_KIND_META_REVIEW, key, {},
             {.judge = judge, .criticisms = std::move(criticisms)});
}

const v1::Trial* Evidence::Ask(v1::TaskKind kind, const std::string& key,
                               const std::vector<int64_t>& ids, Question question) {
  if (const auto found = answered_.find(key); found != answered_.end()) return &found->second;
  // A person costs nothing.
  if (closed_ && !question.judge.has_manual()) return &v1::Trial::default_instance();
  question.trial.set_kind(kind);
  question.trial.set_key(key);
  question.trial.mutable_candidate_ids()->Assign(ids.begin(), ids.end());
  wanted_.push_back(std::move(question));
  return nullptr;
}

bool IsHumanChoice(const v1::Trial& trial) { return trial.key().starts_with(kHuman); }

}  // namespace coppice
