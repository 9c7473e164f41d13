#include "server/calls/blobs.h"

#include "base/limits.h"
#include "base/units.h"

namespace coppice {

BlobUpload::~BlobUpload() {
  if (id_ == 0) return;
  // If this fails too, the next start clears the pieces away.
  engine_
      .Call([&](Core& core) {
        core.journal().DiscardBlob(id_);
        return absl::OkStatus();
      })
      .IgnoreError();
}

absl::Status BlobUpload::Add(absl::string_view data) {
  size_ += std::ssize(data);
  if (std::ssize(data) > kChunkBytes)
    return Error(v1::ERROR_REASON_TOO_LARGE, "a chunk may have ", FormatSize(kChunkBytes));
  if (size_ > kMaxBundleBytes)
    return Error(v1::ERROR_REASON_TOO_LARGE, "a blob may have ", FormatSize(kMaxBundleBytes));
  if (std::ssize(buffer_) + std::ssize(data) > kChunkBytes) RETURN_IF_ERROR(Write(""));
  hash_.Add(data);
  absl::StrAppend(&buffer_, data);
  return absl::OkStatus();
}

absl::Status BlobUpload::Finish(const std::string& expected_hash) {
  const std::string hash = hash_.Finish();
  if (hash != expected_hash) {
    return Error(v1::ERROR_REASON_HASH_MISMATCH, "the bytes sent have the hash ", hash, ", not `",
                 expected_hash, "`");
  }
  RETURN_IF_ERROR(Write(hash));
  id_ = 0;
  return absl::OkStatus();
}

absl::Status BlobUpload::Write(const std::string& hash) {
  const storage::Packed chunk = storage::Pack(std::exchange(buffer_, {}));
  // An id from a commit that failed may go to another upload, so it is kept only on success.
  int64_t id = id_;
  RETURN_IF_ERROR(engine_.Call(
      [&](Core& core) {
        if (id == 0) id = core.journal().StartBlob();
        core.journal().AddChunk(id, chunks_++, chunk);
        if (!hash.empty()) core.journal().FinishBlob(id, hash, size_);
        return absl::OkStatus();
      },
      chunk.bytes.size()));
  id_ = id;
  return absl::OkStatus();
}

absl::Status SendChunks(storage::Database& database, const std::string& hash,
                        absl::FunctionRef<bool(std::string)> send) {
  for (int64_t position = 0;; ++position) {
    std::optional<std::string> chunk;
    RETURN_IF_ERROR(database.Read([&](storage::Reader& reader) {
      chunk = reader.BlobChunk(hash, position);
      return chunk || position > 0
                 ? absl::OkStatus()
                 : Error(v1::ERROR_REASON_BLOB_NOT_FOUND, "there is no blob ", hash);
    }));
    if (!chunk || !send(*std::move(chunk))) return absl::OkStatus();
  }
}

}  // namespace coppice
