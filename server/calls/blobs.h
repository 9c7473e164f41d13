#pragma once

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "base/hash.h"
#include "server/calls/backend.h"

namespace coppice {

// Stores one blob, a chunk for each commit. Unless `Finish` succeeds, nothing is left of it.
class BlobUpload {
 public:
  explicit BlobUpload(Engine& engine) : engine_(engine) {}
  ~BlobUpload();

  absl::Status Add(absl::string_view data);
  absl::Status Finish(const std::string& expected_hash);
  int64_t size() const { return size_; }

 private:
  // Writes what is buffered. A hash completes the blob.
  absl::Status Write(const std::string& hash);

  Engine& engine_;
  Sha256 hash_;
  std::string buffer_;
  int64_t size_ = 0;
  int64_t id_ = 0;
  int64_t chunks_ = 0;
};

// Holds no transaction while `send` runs. `send` returns false to stop.
absl::Status SendChunks(storage::Database& database, const std::string& hash,
                        absl::FunctionRef<bool(std::string)> send);

// The same, to a gRPC stream of messages that have `data`.
template <template <typename> class Writer, typename Chunk>
absl::Status SendBlob(storage::Database& database, const std::string& hash, Writer<Chunk>& stream) {
  return SendChunks(database, hash, [&](std::string data) {
    Chunk chunk;
    chunk.set_data(std::move(data));
    return stream.Write(chunk);
  });
}

}  // namespace coppice
