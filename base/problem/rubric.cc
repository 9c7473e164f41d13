#include "base/problem/rubric.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/failure.h"
#include "base/text.h"
#include "base/units.h"

namespace coppice {
namespace {

constexpr size_t kCommentBytes = 600;

// So that a mean which is exactly a floor on paper is so here too.
double Rounded(double value) { return std::round(value * 1e9) / 1e9; }

// Of each dimension, and last of the whole.
std::vector<double> ValuesOf(const v1::Rubric& rubric, const v1::Review& review) {
  std::vector<double> values;
  double total = 0;
  double total_weight = 0;
  auto rating = review.ratings().begin();
  for (const v1::Dimension& dimension : rubric.dimensions()) {
    double sum = 0;
    double weight = 0;
    for (const v1::RubricField& field : dimension.fields()) {
      sum += field.weight() * ((rating++)->level() - 1) / (field.levels_size() - 1);
      weight += field.weight();
    }
    total += dimension.weight() * values.emplace_back(sum / weight);
    total_weight += dimension.weight();
  }
  values.push_back(total / total_weight);
  return values;
}

struct Remark {
  const v1::Dimension* dimension;
  const v1::RubricField* field;
  // The harshest review's.
  const v1::FieldRating* rating;

  double Value() const { return (rating->level() - 1.0) / (field->levels_size() - 1); }
};

// The weakest field first.
std::vector<Remark> RemarksOn(const v1::Rubric& rubric, const v1::Verdict& verdict) {
  std::vector<Remark> remarks;
  for (const v1::Dimension& dimension : rubric.dimensions()) {
    for (const v1::RubricField& field : dimension.fields()) {
      const int index = static_cast<int>(remarks.size());
      const auto harshest = std::ranges::min_element(
          verdict.reviews(), {},
          [&](const v1::Review& review) { return review.ratings(index).level(); });
      remarks.push_back({&dimension, &field, &harshest->ratings(index)});
    }
  }
  std::ranges::stable_sort(remarks, {}, &Remark::Value);
  return remarks;
}

}  // namespace

std::vector<const v1::RubricField*> FieldsOf(const v1::Rubric& rubric) {
  std::vector<const v1::RubricField*> fields;
  for (const v1::Dimension& dimension : rubric.dimensions()) {
    for (const v1::RubricField& field : dimension.fields()) fields.push_back(&field);
  }
  return fields;
}

absl::Status CheckReview(const v1::Rubric& rubric, const v1::Review& review) {
  const std::vector<const v1::RubricField*> fields = FieldsOf(rubric);
  if (review.ratings_size() != std::ssize(fields))
    return absl::InvalidArgumentError(absl::StrCat("it must rate ", fields.size(), " fields"));
  for (int i = 0; i < review.ratings_size(); ++i) {
    const v1::FieldRating& rating = review.ratings(i);
    if (rating.field() != fields[i]->name() || rating.level() < 1 ||
        rating.level() > fields[i]->levels_size())
      return absl::InvalidArgumentError(absl::StrCat(
          "it gives `", fields[i]->name(), "` no level from 1 to ", fields[i]->levels_size()));
  }
  return absl::OkStatus();
}

double ScoreReviews(const v1::Stage& stage, v1::Verdict& verdict) {
  const v1::Rubric& rubric = stage.rubric();
  std::vector<double> means(rubric.dimensions_size() + 1);
  std::vector<double> totals;
  for (const v1::Review& review : verdict.reviews()) {
    const std::vector<double> values = ValuesOf(rubric, review);
    for (size_t i = 0; i < means.size(); ++i) means[i] += values[i] / verdict.reviews_size();
    totals.push_back(values.back());
  }
  auto& metrics = *verdict.mutable_metrics();
  const double total = metrics[stage.name()] = Rounded(means.back());
  if (totals.size() > 1)
    metrics[stage.name() + ".spread"] =
        Rounded(std::ranges::max(totals) - std::ranges::min(totals));

  const std::vector<Remark> remarks = RemarksOn(rubric, verdict);
  verdict.set_feedback(absl::StrJoin(remarks, "\n", [](std::string* text, const Remark& remark) {
    absl::StrAppend(text, remark.field->name(), ", ", remark.rating->level(), " of ",
                    remark.field->levels_size(), ": ",
                    OneLine(remark.rating->comment(), kCommentBytes));
  }));
  for (int i = 0; i < rubric.dimensions_size(); ++i) {
    const v1::Dimension& dimension = rubric.dimensions(i);
    const double value = metrics[absl::StrCat(stage.name(), ".", dimension.name())] =
        Rounded(means[i]);
    if (value >= dimension.floor() || verdict.has_failure()) continue;
    *verdict.mutable_failure() = MakeFailure(
        v1::FAILURE_KIND_BELOW_THRESHOLD, "`", dimension.name(), "` is ", FormatScore(value),
        ", below its floor of ", FormatScore(dimension.floor()), "; its weakest field is `",
        std::ranges::find(remarks, &dimension, &Remark::dimension)->field->name(), "`");
  }
  if (!verdict.has_failure() && total < stage.threshold()) {
    *verdict.mutable_failure() =
        MakeFailure(v1::FAILURE_KIND_BELOW_THRESHOLD, "the review's total is ", FormatScore(total),
                    ", and must reach ", FormatScore(stage.threshold()), "; the weakest field is `",
                    remarks[0].field->name(), "`");
  }
  return total;
}

}  // namespace coppice
