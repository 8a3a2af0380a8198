#pragma once

#include <sys/socket.h>

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "supervisor/system.h"

struct ssl_ctx_st;  // NOLINT(readability-identifier-naming)
struct ssl_st;      // NOLINT(readability-identifier-naming)

namespace trainingjob {

// Whom to accept over TLS: one host, vouched for by the authorities in one file. Copies share their memory.
struct TlsTrust {
  TlsTrust(std::string hostName, const std::string& caFile);

  std::string host;
  std::shared_ptr<ssl_ctx_st> context;
};

// How long one exchange may take in all.
struct Patience {
  Duration limit{};
  int hurry = -1;  // once this descriptor is readable, the limit is a fraction of a second
};

// One TCP connection, with or without TLS. Its calls block, and fail once patience has run out.
class Connection {
 public:
  explicit Connection(Patience patience) : patience_(patience) {}

  bool open(const sockaddr_storage& address, const std::optional<TlsTrust>& trust);
  bool write(std::string_view bytes);
  // Returns the length: 0 at the end of the stream, and less on a failure.
  std::ptrdiff_t read(std::span<char> buffer);

 private:
  bool await(short events, Duration limit = Duration::max());
  // Whether the TLS call that returned `result` is worth making again.
  bool awaitTls(int result);

  Patience patience_;
  SteadyTime startedAt_ = steadyNow();
  Descriptor socket_;
  std::shared_ptr<ssl_st> tls_;
};

}  // namespace trainingjob
