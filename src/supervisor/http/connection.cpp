#include "supervisor/http/connection.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>

#include <array>

namespace trainingjob {
namespace {

constexpr Duration kLongestConnect = 2s;
constexpr Duration kLongestHurriedExchange = 200ms;

}  // namespace

TlsTrust::TlsTrust(std::string hostName, const std::string& caFile) : host(std::move(hostName)) {
  // The image's own openssl.cnf is for another build, and may name modules that a static program cannot load.
  OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  context.reset(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  // Many servers close without a TLS goodbye. HTTP's own length shows whether an answer is whole.
  SSL_CTX_set_options(context.get(), SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_load_verify_file(context.get(), caFile.c_str());
}

bool Connection::open(const sockaddr_storage& address, const std::optional<TlsTrust>& trust) {
  socket_ = Descriptor(socket(address.ss_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  // Or the request would wait for the end of the handshake to be acknowledged.
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  const bool connected = connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
  // A refusal shows at the first write.
  if (!connected && (errno != EINPROGRESS || !await(POLLOUT, kLongestConnect))) return false;
  if (!trust) return true;

  ERR_clear_error();
  tls_.reset(SSL_new(trust->context.get()), SSL_free);
  if (!tls_ || SSL_set_fd(tls_.get(), socket_.get()) != 1 || SSL_set1_host(tls_.get(), trust->host.c_str()) != 1)
    return false;
  for (int result = 0; (result = SSL_connect(tls_.get())) != 1;) {
    if (!awaitTls(result)) return false;
  }
  return true;
}

bool Connection::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t length = tls_ ? SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size()))
                                : send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (length > 0) {
      bytes.remove_prefix(length);
      continue;
    }
    const bool mayGoOn = tls_ ? awaitTls(static_cast<int>(length)) : errno == EAGAIN && await(POLLOUT);
    if (!mayGoOn) return false;
  }
  return true;
}

std::ptrdiff_t Connection::read(std::span<char> buffer) {
  for (;;) {
    if (tls_) {
      const int length = SSL_read(tls_.get(), buffer.data(), static_cast<int>(buffer.size()));
      if (length > 0) return length;
      if (SSL_get_error(tls_.get(), length) == SSL_ERROR_ZERO_RETURN) return 0;
      if (!awaitTls(length)) return -1;
    } else {
      const ssize_t length = recv(socket_.get(), buffer.data(), buffer.size(), 0);
      if (length >= 0 || errno != EAGAIN || !await(POLLIN)) return length;
    }
  }
}

bool Connection::await(short events, Duration limit) {
  for (;;) {
    const Duration left = std::min(limit, patience_.limit) - since(startedAt_);
    if (left <= 0s) return false;
    std::array<pollfd, 2> awaited{{{socket_.get(), events, 0}, {patience_.hurry, POLLIN, 0}}};
    poll(awaited.data(), awaited.size(), static_cast<int>(left.count()));
    if (awaited[0].revents != 0) return true;
    if (awaited[1].revents != 0) patience_ = {.limit = kLongestHurriedExchange};
  }
}

bool Connection::awaitTls(int result) {
  const int error = SSL_get_error(tls_.get(), result);
  return (error == SSL_ERROR_WANT_READ && await(POLLIN)) || (error == SSL_ERROR_WANT_WRITE && await(POLLOUT));
}

}  // namespace trainingjob
