#pragma once

#include <cstdint>

// The sizes that docs/problem-file.md and the protos state.
namespace coppice {

inline constexpr int64_t kKiB = 1024;
inline constexpr int64_t kMiB = 1024 * kKiB;
inline constexpr int64_t kGiB = 1024 * kMiB;

// With these a brief stays under 4 MiB, the most that a gRPC client takes by default.
inline constexpr int64_t kMaxCandidateBytes = kMiB;
inline constexpr int64_t kMaxStatementBytes = 256 * kKiB;
inline constexpr int64_t kMaxContextBytes = kMiB;
inline constexpr int64_t kMaxFeedbackBytes = 64 * kKiB;
inline constexpr int64_t kMaxMetricsBytes = 256 * kKiB;
inline constexpr int64_t kMaxWordingBytes = 128 * kKiB;
// A larger candidate is shown only as the first parent.
inline constexpr int64_t kMaxInspirationBytes = 64 * kKiB;

inline constexpr int64_t kMaxMessageBytes = 8 * kKiB;
inline constexpr int64_t kMaxLogBytes = 64 * kKiB;
inline constexpr int64_t kMaxResultFileBytes = 16 * kMiB;
inline constexpr int64_t kMaxReplyBytes = 8 * kMiB;
inline constexpr int64_t kMaxRequestBytes = 32 * kMiB;
inline constexpr int64_t kMaxProblemFileBytes = kMiB;

inline constexpr int64_t kMaxBundleBytes = 2 * kGiB;
inline constexpr int kMaxBundleFiles = 20'000;
inline constexpr int64_t kChunkBytes = kMiB;

inline constexpr int kMaxTemperatures = 20;
inline constexpr int kMaxCases = 2000;
// Of a candidate, for models that take 8,192 tokens.
inline constexpr int64_t kMaxEmbeddedBytes = 16'000;
inline constexpr int kMaxEmbeddingLength = 16'384;
inline constexpr int kMaxApproachBytes = 80;
inline constexpr int kMaxIdeaBytes = 300;
// Of each kind: banned, succeeded, used up.
inline constexpr int kMaxForbiddenApproaches = 100;
inline constexpr int kOpenApproachesShown = 12;

inline constexpr int64_t kMaxArtifactBytes = 2 * kMiB;
inline constexpr int kMaxArtifacts = 100;
// Of each, for a judge.
inline constexpr int64_t kMaxArtifactBytesShown = 16 * kKiB;
inline constexpr int64_t kMaxRubricBytes = 64 * kKiB;
inline constexpr int64_t kMaxLessonBytes = 1000;
// Of all the lessons in a brief, and in a request for advice.
inline constexpr int64_t kRecallBytes = 3000;
inline constexpr int64_t kCondensedBytes = 16'000;

inline constexpr int kMaxPatchedFiles = 1000;
inline constexpr int64_t kMaxPatchedFileBytes = 16 * kMiB;
// Of the files that a model is shown, to edit them in one call.
inline constexpr int64_t kMaxFilesShownBytes = 200 * kKiB;
// Of all the candidates in a comparison, and of the feedback of each.
inline constexpr int64_t kMaxComparedBytes = 2 * kMiB;
inline constexpr int64_t kMaxComparedFeedbackBytes = 2 * kKiB;
inline constexpr int64_t kMaxCriticismBytes = 500;
inline constexpr int kMaxCriticisms = 100;
inline constexpr int64_t kMaxTestNamesBytes = 256 * kKiB;
// Of the results of rounds, in a brief or a comparison.
inline constexpr int64_t kMaxMeasuredBytes = 16 * kKiB;
inline constexpr int kMaxPinned = 8;

inline constexpr int kMaxNameBytes = 200;
inline constexpr int kMaxRequestIdBytes = 128;

}  // namespace coppice
