#include "net/wire.h"

#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <mutex>

#ifdef __GLIBC__
#include <nss.h>
#endif

namespace trainingjob::net {
namespace {

std::shared_ptr<addrinfo> addressesOf(const Url& peer) {
#ifdef __GLIBC__
  // These two are built in. For any other, a static program would load a library that another glibc has built.
  static std::once_flag configured;
  std::call_once(configured, [] { __nss_configure_lookup("hosts", "files dns"); });
#endif
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(peer.host.c_str(), peer.port.c_str(), &wanted, &found); error != 0)
    throw Wire::Broken("cannot look up " + peer.host + ": " + gai_strerror(error));
  return {found, freeaddrinfo};
}

}  // namespace

// OpenSSL's own would raise SIGPIPE, and knows no time limit.
BIO_METHOD* Wire::socketMethod() {
  static BIO_METHOD* const method = [] {
    static constexpr auto transfer = [](BIO* bio, short events, const auto& call) {
      Wire& wire = *static_cast<Wire*>(BIO_get_data(bio));
      while (wire.await(events, wire.patience_.silence)) {
        if (const ssize_t length = call(wire.socket_); length >= 0) return static_cast<int>(length);
        if (errno == EAGAIN || errno == EINTR) continue;
        wire.failure_ = std::strerror(errno);
        break;
      }
      return -1;
    };
    BIO_METHOD* made = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "socket");
    BIO_meth_set_read(made, [](BIO* bio, char* bytes, int size) {
      return transfer(bio, POLLIN, [&](int socket) { return recv(socket, bytes, size, 0); });
    });
    BIO_meth_set_write(made, [](BIO* bio, const char* bytes, int size) {
      return transfer(bio, POLLOUT, [&](int socket) { return send(socket, bytes, size, MSG_NOSIGNAL); });
    });
    BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
    return made;
  }();
  return method;
}

Wire::Wire(const Url& peer, const Patience& patience) : patience_(patience) {
  const auto addresses = addressesOf(peer);
  const addrinfo* address = addresses.get();
  while (address != nullptr && !connectTo(*address)) address = address->ai_next;
  if (address == nullptr) throw Broken("cannot connect to " + peer.host + ": " + failure_);
  failure_.clear();
  top_ = BIO_new(socketMethod());
  BIO_set_data(top_, this);
  BIO_set_init(top_, 1);
}

Wire::~Wire() {
  BIO_free_all(top_);
  close(socket_);
}

bool Wire::connectTo(const addrinfo& address) {
  socket_ = socket(address.ai_family, address.ai_socktype, address.ai_protocol);
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  fcntl(socket_, F_SETFD, FD_CLOEXEC);
  fcntl(socket_, F_SETFL, O_NONBLOCK);
  int error = connect(socket_, address.ai_addr, address.ai_addrlen) == 0 ? 0 : errno;
  if (socklen_t size = sizeof error; error == EINPROGRESS) {
    error = ETIMEDOUT;
    if (await(POLLOUT, patience_.toConnect)) getsockopt(socket_, SOL_SOCKET, SO_ERROR, &error, &size);
  }
  if (error == 0) return true;
  failure_ = std::strerror(error);
  close(socket_);
  return false;
}

bool Wire::await(short events, Duration longest) {
  constexpr Duration kLongestHurriedExchange = 200ms;
  const auto age = [this] { return std::chrono::ceil<Duration>(std::chrono::steady_clock::now() - openedAt_); };
  for (const Duration until = age() + longest;;) {
    const Duration left = std::min(until, patience_.inAll) - age();
    if (left <= 0s) break;
    std::array<pollfd, 2> awaited{{{socket_, events, 0}, {patience_.hurry, POLLIN, 0}}};
    poll(awaited.data(), awaited.size(),
         static_cast<int>((patience_.goOn ? std::min<Duration>(left, 1s) : left).count()));
    if (awaited[0].revents != 0) return true;
    if (awaited[1].revents != 0) patience_ = {.inAll = kLongestHurriedExchange};
    if (patience_.goOn && !patience_.goOn()) break;
  }
  failure_ = "no answer in " + formatDuration(longest);
  return false;
}

std::string Wire::takeFailure() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  if (!failure_.empty()) return std::exchange(failure_, {});
  return reason != nullptr ? reason : "the connection was closed";
}

void Wire::startTls(SSL_CTX* context, const std::string& name) {
  top_ = BIO_push(BIO_new_ssl(context, /*client=*/1), top_);
  SSL* session = nullptr;
  BIO_ctrl(top_, BIO_C_GET_SSL, 0, static_cast<void*>(&session));
  if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session), name.c_str()) != 1) {
    SSL_set1_host(session, name.c_str());
    SSL_set_tlsext_host_name(session, name.c_str());
  }
  ERR_clear_error();
  if (BIO_do_handshake(top_) == 1) return;
  const std::string failure = takeFailure();
  const long verdict = SSL_get_verify_mode(session) == SSL_VERIFY_PEER ? SSL_get_verify_result(session) : X509_V_OK;
  throw Broken("TLS with " + name +
               " failed: " + (verdict != X509_V_OK ? X509_verify_cert_error_string(verdict) : failure));
}

void Wire::write(std::string_view bytes) {
  for (std::size_t length = 0; !bytes.empty(); bytes.remove_prefix(length)) {
    if (BIO_write_ex(top_, &bytes.front(), bytes.size(), &length) != 1) throw Broken(takeFailure());
  }
}

std::string Wire::read(std::size_t most) {
  std::string bytes(most, '\0');
  const int length = BIO_read(top_, bytes.data(), static_cast<int>(most));
  if (length < 0 || !failure_.empty() || (length == 0 && ERR_peek_error() != 0)) throw Broken(takeFailure());
  bytes.resize(length);
  return bytes;
}

}  // namespace trainingjob::net
