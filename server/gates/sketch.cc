#include "server/gates/sketch.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <set>

#include "base/matches.h"
#include "base/patch/edits.h"
#include "base/source/markers.h"

namespace coppice {
namespace {

constexpr char kMinHash = 'm';
constexpr char kPlanes = 'p';
constexpr char kLeast = 'l';
constexpr size_t kHashesKept = 512;
constexpr int kBytes = 64;
constexpr size_t kRunLength = 3;

// SplitMix64's finaliser.
constexpr uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

// Multiplying a well-mixed number by each gives it as many independent ranks.
constexpr auto kMultipliers = [] {
  std::array<uint64_t, kBytes> odd = {};
  for (size_t i = 0; i < odd.size(); ++i) odd[i] = Mix(i + 1) | 1;
  return odd;
}();

// FNV-1a, since the library's hashes may differ between processes.
uint64_t StableHash(absl::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (const char byte : text) hash = (hash ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return Mix(hash);
}

// A script that puts no spaces between its words is taken letter by letter.
void AddWords(absl::string_view text, std::vector<uint64_t>& hashes) {
  static const LazyRE2 kWord = {R"([\w\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}]+|\S)"};
  for (const absl::string_view word : Matches(text, *kWord)) hashes.push_back(StableHash(word));
}

std::vector<uint64_t> TokenHashes(const Lexed& source) {
  const auto& [text, tokens] = source;
  const auto parts = SplitAtMarkers(text);
  const std::vector<absl::string_view> blocks = parts.ok() ? parts->blocks : std::vector{text};
  std::vector<uint64_t> hashes;
  if (!tokens) {
    for (const absl::string_view block : blocks) AddWords(block, hashes);
    return hashes;
  }
  auto block = blocks.begin();
  for (const Token& token : *tokens) {
    if (token.kind == Token::Kind::kLayout) continue;
    while (block != blocks.end() && token.text.begin() >= block->end()) ++block;
    if (block != blocks.end() && token.text.begin() >= block->begin())
      hashes.push_back(StableHash(token.text));
  }
  return hashes;
}

// Among the least hashes of both together, the share that both have. Each has four bytes, the
// highest first, so they sort as text.
double SharedHashes(absl::string_view a, absl::string_view b) {
  double seen = 0;
  double shared = 0;
  for (size_t i = 1, k = 1; seen < kHashesKept && (i < a.size() || k < b.size()); ++seen) {
    const int order = i == a.size()   ? 1
                      : k == b.size() ? -1
                                      : a.substr(i, 4).compare(b.substr(k, 4));
    if (order == 0) ++shared;
    if (order <= 0) i += 4;
    if (order >= 0) k += 4;
  }
  return shared / seen;
}

}  // namespace

std::string SketchOfPatch(const Patch& patch) {
  std::set<uint32_t> least;
  for (const std::string& feature : FeaturesOf(patch)) {
    least.insert(static_cast<uint32_t>(StableHash(feature)));
    if (least.size() > kHashesKept) least.erase(std::prev(least.end()));
  }
  std::string sketch(least.empty() ? 0 : 1, kLeast);
  for (const uint32_t hash : least) {
    for (int shift = 24; shift >= 0; shift -= 8) sketch += static_cast<char>(hash >> shift);
  }
  return sketch;
}

std::string SketchOfText(const Lexed& source) {
  const std::vector<uint64_t> tokens = TokenHashes(source);
  if (tokens.empty()) return "";
  const size_t length = std::min(kRunLength, tokens.size());
  std::vector<uint64_t> runs(tokens.size() - length + 1);
  for (size_t start = 0; start < runs.size(); ++start) {
    for (size_t i = 0; i < length; ++i) runs[start] = Mix(runs[start] + tokens[start + i]);
  }
  // Four at a time, since each minimum must wait for the one before.
  constexpr size_t kLanes = 4;
  std::string sketch(1, kMinHash);
  for (size_t first = 0; first < kBytes; first += kLanes) {
    std::array<uint64_t, kLanes> least;
    least.fill(~uint64_t{0});
    for (const uint64_t run : runs) {
#pragma GCC unroll kLanes
      for (size_t i = 0; i < kLanes; ++i)
        least[i] = std::min(least[i], run * kMultipliers[first + i]);
    }
    for (const uint64_t rank : least) sketch += static_cast<char>(Mix(rank));
  }
  return sketch;
}

std::string SketchOfEmbedding(std::span<const float> embedding) {
  if (embedding.empty()) return "";
  std::array<double, size_t{8}* kBytes> heights = {};
  uint64_t draw = 0;
  for (const float value : embedding) {
    uint64_t signs = 0;
    for (size_t plane = 0; plane < heights.size(); ++plane, signs >>= 1) {
      if (plane % 64 == 0) signs = Mix(++draw * 0x9e3779b97f4a7c15);
      heights[plane] += (signs & 1) != 0 ? value : -value;
    }
  }
  std::string sketch(1, kPlanes);
  for (size_t plane = 0; plane < heights.size(); plane += 8) {
    int byte = 0;
    for (size_t bit = 0; bit < 8; ++bit) byte = 2 * byte + (heights[plane + bit] > 0 ? 1 : 0);
    sketch += static_cast<char>(byte);
  }
  return sketch;
}

bool AreComparable(absl::string_view a, absl::string_view b) {
  return !a.empty() && !b.empty() && a[0] == b[0];
}

double Likeness(absl::string_view a, absl::string_view b) {
  if (!AreComparable(a, b)) return 0;
  if (a[0] == kLeast) return SharedHashes(a, b);
  double bytes_equal = 0;
  double bits_unequal = 0;
  for (int i = 1; i <= kBytes; ++i) {
    bytes_equal += a[i] == b[i] ? 1 : 0;
    if (a[0] == kPlanes) bits_unequal += std::popcount(static_cast<uint8_t>(a[i] ^ b[i]));
  }
  // One pair of bytes in 256 is equal by chance.
  return std::max(0.0, a[0] == kPlanes ? std::cos(std::numbers::pi * bits_unequal / (8 * kBytes))
                                       : (256 * bytes_equal / kBytes - 1) / 255);
}

// At the default `near`, a pair has a band in common about nine times in ten.
std::vector<int64_t> BandsOf(absl::string_view sketch) {
  std::vector<int64_t> bands;
  if (sketch.empty()) return bands;
  if (sketch[0] == kLeast) {
    for (size_t at = 1; at < sketch.size() && bands.size() < 4; at += 8)
      bands.push_back(static_cast<int64_t>(StableHash(sketch.substr(at, 8)) >> 1));
    return bands;
  }
  const bool planes = sketch[0] == kPlanes;
  const size_t width = planes ? 2 : 6;
  for (size_t i = 0; i < (planes ? 24U : 8U); ++i) {
    uint64_t band = (planes ? 64 : 0) + i;
    for (const char byte : sketch.substr(1 + i * width, width))
      band = band << 8 | static_cast<uint8_t>(byte);
    bands.push_back(static_cast<int64_t>(planes ? band | uint64_t{1} << 60 : band));
  }
  return bands;
}

}  // namespace coppice
