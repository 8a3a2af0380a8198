#include "server/scrape_cache.h"

#include <algorithm>

namespace trainingjob {
namespace {

constexpr int kTimeOwedPerRendering = 10;
constexpr Duration kMostTimeOwed = 5s;
constexpr Duration kLongestSharing = 10s;

}  // namespace

std::shared_ptr<const std::string> ScrapeCache::text() {
  const Duration now = uptime_();
  const bool shareable = text_.use_count() > 1 && now - renderedAt_ < kLongestSharing;
  if (text_ && (shareable || paidOffAt_ - now > kMostTimeOwed)) return text_;
  text_.reset();
  text_ = std::make_shared<const std::string>(render_());
  renderedAt_ = uptime_();
  paidOffAt_ = std::max(paidOffAt_, now) + kTimeOwedPerRendering * (renderedAt_ - now);
  return text_;
}

}  // namespace trainingjob
