#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "absl/strings/string_view.h"

struct evp_md_ctx_st;

namespace coppice {

class Sha256 {
 public:
  Sha256();
  void Add(absl::string_view bytes);
  // In lower-case hex. Call it once.
  std::string Finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string HashOf(absl::string_view bytes);
bool IsHash(absl::string_view text);

// 32 hex digits that no one can guess.
std::string RandomId();

// A seed for the nth use of `seed`, from 0 to 2^31 - 1. The same on every machine.
int64_t DeriveSeed(int64_t seed, int64_t n);

}  // namespace coppice
