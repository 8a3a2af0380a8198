#pragma once

#include <netdb.h>
#include <openssl/bio.h>

#include <functional>
#include <memory>
#include <stdexcept>

#include "base/times.h"
#include "net/tls.h"
#include "net/url.h"

namespace trainingjob::net {

// How long a wire waits.
struct Patience {
  Duration silence = 10s;
  Duration toConnect = 10s;
  Duration inAll = Duration::max();  // since it was opened
  int hurry = -1;                    // once this descriptor is readable, `inAll` is a fraction of a second
  std::function<bool()> goOn;        // asked after each second of silence
};

// A TCP connection, and any layers of TLS on it. Every call blocks, and throws Wire::Broken.
class Wire {
 public:
  struct Broken : std::runtime_error {
    using runtime_error::runtime_error;
  };

  Wire(const Url& peer, const Patience& patience);
  Wire(const Wire&) = delete;
  ~Wire();

  void setPatience(Patience patience) { patience_ = std::move(patience); }
  void startTls(SSL_CTX* context, const std::string& name);
  void write(std::string_view bytes);
  // Some bytes, up to that many. Empty when the peer has closed.
  std::string read(std::size_t most);

 private:
  static BIO_METHOD* socketMethod();
  // Returns whether the socket is ready, or else leaves the cause in failure_.
  bool await(short events, Duration longest);
  bool connectTo(const addrinfo& address);
  std::string takeFailure();

  int socket_ = -1;
  BIO* top_ = nullptr;
  Patience patience_;
  std::chrono::steady_clock::time_point openedAt_ = std::chrono::steady_clock::now();
  std::string failure_;
};

}  // namespace trainingjob::net
