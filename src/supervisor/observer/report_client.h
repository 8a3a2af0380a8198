#pragma once

#include <optional>
#include <string>

#include "net/http_client.h"

namespace trainingjob {

// How long to wait before a request is made again. `earlierFailures` counts from 0.
Duration retryDelay(int earlierFailures);

// Posts to the controller. It blocks, for a bounded time. Not thread-safe: give each thread a copy.
class ReportClient {
 public:
  ReportClient(const std::string& url, std::string tokenFile, const std::string& caFile);

  // Whether it has a URL to post to, and for https an authority to trust.
  bool usable() const { return endpoint_.has_value(); }
  // A client for a route below this one's URL.
  ReportClient below(const std::string& route) const;

  // After a redirect to the leader it connects there, in later calls too, until that fails. Once `hurry` is readable,
  // the limit is a fraction of a second.
  net::Response post(const std::string& body, Duration limit, int hurry = -1);

 private:
  std::optional<net::Endpoint> endpoint_;  // its address is that of the URL's host, or of the leader
  std::string tokenFile_;
};

}  // namespace trainingjob
