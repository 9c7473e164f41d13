#include "storage/packed.h"

#include <zstd.h>

#include <memory>

#include "base/limits.h"
#include "storage/sqlite.h"

namespace coppice::storage {

Packed Pack(absl::string_view plain) {
  if (plain.empty()) return {};
  thread_local const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> kContext(ZSTD_createCCtx(),
                                                                                 ZSTD_freeCCtx);
  std::string bytes(ZSTD_compressBound(plain.size()), '\0');
  // SQLite does not notice a changed byte within a value.
  ZSTD_CCtx_setParameter(kContext.get(), ZSTD_c_checksumFlag, 1);
  const size_t size =
      ZSTD_compress2(kContext.get(), bytes.data(), bytes.size(), plain.data(), plain.size());
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  bytes.resize(size);
  return {std::move(bytes)};
}

std::string Unpack(absl::string_view packed) {
  if (packed.empty()) return "";
  thread_local const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> kContext(ZSTD_createDCtx(),
                                                                                 ZSTD_freeDCtx);
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size <= 2 * kMaxRequestBytes) {
    std::string plain(size, '\0');
    if (ZSTD_decompressDCtx(kContext.get(), plain.data(), size, packed.data(), packed.size()) ==
        size)
      return plain;
  }
  throw StorageError("compressed data in the database is damaged");
}

}  // namespace coppice::storage
