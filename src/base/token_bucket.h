#pragma once

#include <algorithm>

#include "base/times.h"

namespace trainingjob {

// Allows `burst` uses at once and `perSecond` in the long run. It starts full.
class TokenBucket {
 public:
  TokenBucket(double perSecond, double burst) : perSecond_(perSecond), burst_(burst), tokens_(burst) {}

  bool take(Time now) {
    tokens_ = std::min(burst_, tokens_ + perSecond_ * std::max(0.0, toSeconds(now - filledAt_)));
    filledAt_ = now;
    if (tokens_ < 1) return false;
    tokens_ -= 1;
    return true;
  }
  // Undoes a use.
  void refund() { tokens_ = std::min(burst_, tokens_ + 1); }

 private:
  double perSecond_;
  double burst_;
  double tokens_;
  Time filledAt_{};
};

}  // namespace trainingjob
