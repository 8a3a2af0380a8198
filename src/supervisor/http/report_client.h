#pragma once

#include <sys/socket.h>

#include <optional>
#include <string>

#include "supervisor/http/connection.h"
#include "supervisor/http/messages.h"

namespace trainingjob {

// How long to wait before a request is made again. `earlierFailures` counts from 0.
Duration retryDelay(int earlierFailures);

// Posts to the controller. It blocks, for a bounded time. Not thread-safe: give each thread a copy.
class ReportClient {
 public:
  ReportClient(const std::string& url, std::string tokenFile, const std::string& caFile);

  // Whether the URL is one that it can post to.
  bool usable() const { return url_.has_value(); }
  // A client for a route below this one's URL.
  ReportClient below(const std::string& route) const;

  // After a redirect to the leader it connects there, in later calls too, until that fails.
  HttpAnswer post(const std::string& body, Patience patience);

 private:
  struct Url {
    static std::optional<Url> parse(const std::string& text);

    bool secure = false;
    std::string authority;
    std::string host;
    std::uint16_t port = 0;
    std::string path;
  };

  HttpAnswer exchange(const std::string& request, Patience patience);
  std::optional<sockaddr_storage> addressIn(const std::string& location) const;

  std::optional<Url> url_;
  std::string tokenFile_;
  std::optional<sockaddr_storage> address_;  // of the URL's host, or of the leader
  std::optional<TlsTrust> trust_;
};

}  // namespace trainingjob
