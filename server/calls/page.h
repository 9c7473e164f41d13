#pragma once

#include <algorithm>

#include "absl/strings/numbers.h"
#include "base/limits.h"
#include "server/calls/backend.h"

namespace coppice {

inline constexpr int64_t kMaxPageBytes = 2 * kMiB;

inline absl::StatusOr<int> PageSize(int asked) {
  RETURN_IF_ERROR(Require(asked >= 0, "page_size is negative"));
  return asked == 0 ? 100 : std::min(asked, 1000);
}

// Fills one page. Its token is the id of the last item, and it is set only if another follows.
template <typename Response>
class Page {
 public:
  template <typename Request>
  static absl::StatusOr<Page> Open(const Request& request, Response& response) {
    ASSIGN_OR_RETURN(const int size, PageSize(request.page_size()));
    Page page(response, size);
    RETURN_IF_ERROR(
        Require(request.page_token().empty() ||
                    (absl::SimpleAtoi(request.page_token(), &page.last_id_) && page.last_id_ > 0),
                "page_token is not one that this call gave"));
    return page;
  }

  int size() const { return size_; }
  // 0 before the first item of the first page.
  int64_t last_id() const { return last_id_; }

  // Returns false, and leaves the item out, when the page is full.
  template <typename Item>
  bool Add(int64_t id, Item item, google::protobuf::RepeatedPtrField<Item>& items) {
    bytes_ += item.ByteSizeLong();
    if (items.size() == size_ || (!items.empty() && bytes_ > kMaxPageBytes)) {
      response_->set_next_page_token(absl::StrCat(last_id_));
      return false;
    }
    items.Add(std::move(item));
    last_id_ = id;
    return true;
  }

 private:
  Page(Response& response, int size) : response_(&response), size_(size) {}

  Response* response_;
  int size_;
  size_t bytes_ = 0;
  int64_t last_id_ = 0;
};

}  // namespace coppice
