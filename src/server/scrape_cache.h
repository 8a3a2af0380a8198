#pragma once

#include <functional>
#include <memory>
#include <string>

#include "base/times.h"

namespace trainingjob {

// Renders the metrics anew for each ordinary scrape. Under a flood it repeats the last text, so that scrapes take a
// tenth of the time at most, and readers that are slow share a copy. Not thread-safe.
class ScrapeCache {
 public:
  ScrapeCache(std::function<Duration()> uptime, std::function<std::string()> render)
      : uptime_(std::move(uptime)), render_(std::move(render)) {}

  std::shared_ptr<const std::string> text();

 private:
  std::function<Duration()> uptime_;
  std::function<std::string()> render_;
  std::shared_ptr<const std::string> text_;
  Duration renderedAt_{};
  Duration paidOffAt_{};  // when the time spent on rendering will have been made up for
};

}  // namespace trainingjob
