#include "base/hash.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <array>
#include <random>
#include <stdexcept>

#include "absl/strings/escaping.h"

namespace coppice {
namespace {

template <size_t N>
std::string Hex(const std::array<unsigned char, N>& bytes) {
  return absl::BytesToHexString({reinterpret_cast<const char*>(bytes.data()), N});
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  // `EVP_sha256()` would be looked up by name each time.
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  EVP_DigestInit_ex(context_.get(), kAlgorithm, nullptr);
}

void Sha256::Add(absl::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

std::string Sha256::Finish() {
  std::array<unsigned char, 32> digest{};
  EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr);
  return Hex(digest);
}

std::string HashOf(absl::string_view bytes) {
  Sha256 hash;
  hash.Add(bytes);
  return hash.Finish();
}

bool IsHash(absl::string_view text) {
  return text.size() == 64 && text.find_first_not_of("0123456789abcdef") == absl::string_view::npos;
}

std::string RandomId() {
  std::array<unsigned char, 16> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) {
    throw std::runtime_error("the system gives no random numbers");
  }
  return Hex(bytes);
}

int64_t DeriveSeed(int64_t seed, int64_t n) {
  std::seed_seq mixer{seed, seed >> 32, n, n >> 32};
  std::array<uint32_t, 2> mixed{};
  mixer.generate(mixed.begin(), mixed.end());
  return mixed[0] >> 1;
}

}  // namespace coppice
