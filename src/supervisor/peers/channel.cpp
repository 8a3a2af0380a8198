#include "supervisor/peers/channel.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include <cstring>

#include "supervisor/dns.h"
#include "supervisor/keeper/command.h"

namespace trainingjob::peers {
namespace {

void setOption(const Descriptor& socket, int level, int name, int value) {
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

}  // namespace

Channel::Channel(Descriptor socket) : socket_(std::move(socket)) { setOption(socket_, IPPROTO_TCP, TCP_NODELAY, 1); }

Channel Channel::dial(const std::string& host, Port port) {
  const auto address = resolve(host, port);
  if (!address) return Channel(Descriptor());
  Descriptor socket(::socket(address->ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // With one retry, connect() gives up after 3 s.
  setOption(socket, IPPROTO_TCP, TCP_SYNCNT, 1);
  if (connect(socket.get(), reinterpret_cast<const sockaddr*>(&*address), sizeof *address) != 0) socket.close();
  return Channel(std::move(socket));
}

void Channel::noticePowerCut() const {
  setOption(socket_, SOL_SOCKET, SO_KEEPALIVE, 1);
  for (const int option : {TCP_KEEPIDLE, TCP_KEEPINTVL}) setOption(socket_, IPPROTO_TCP, option, 5);
}

std::string Channel::peerAddress() const {
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  auto* address = reinterpret_cast<sockaddr*>(&peer);
  std::array<char, INET6_ADDRSTRLEN> text{};
  if (getpeername(socket_.get(), address, &size) == 0)
    getnameinfo(address, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

bool Channel::send(Kind kind, std::string_view bytes) const {
  const std::uint32_t length = htonl(bytes.size());
  std::string frame(1, static_cast<char>(kind));
  frame.append(reinterpret_cast<const char*>(&length), sizeof length).append(bytes);
  for (std::size_t sent = 0; sent < frame.size();) {
    const ssize_t more = ::send(socket_.get(), &frame[sent], frame.size() - sent, MSG_NOSIGNAL);
    if (more < 0 && errno != EINTR) return false;
    sent += std::max<ssize_t>(more, 0);
  }
  return true;
}

bool Channel::receiveBytes(std::string& bytes, std::optional<SteadyTime> deadline) const {
  for (std::size_t received = 0; received < bytes.size();) {
    if (deadline && !awaitReadable(socket_.get(), std::max(0ms, -since(*deadline)))) return false;
    const ssize_t more = recv(socket_.get(), &bytes[received], bytes.size() - received, 0);
    if (more == 0 || (more < 0 && errno != EINTR)) return false;
    received += std::max<ssize_t>(more, 0);
  }
  return true;
}

std::optional<Frame> Channel::receive(std::optional<Duration> timeLimit) const {
  // As long as one argument of a program may be.
  constexpr std::uint32_t kLongestFrame = 128 * 1024;
  const auto deadline = timeLimit ? std::optional(steadyNow() + *timeLimit) : std::nullopt;
  std::uint32_t length = 0;
  std::string header(1 + sizeof length, '\0');
  if (!isOpen() || !receiveBytes(header, deadline)) return std::nullopt;
  std::memcpy(&length, &header[1], sizeof length);
  if (ntohl(length) > kLongestFrame) return std::nullopt;
  Frame frame{static_cast<Kind>(header[0]), std::string(ntohl(length), '\0')};
  return receiveBytes(frame.bytes, deadline) ? std::optional(std::move(frame)) : std::nullopt;
}

Descriptor listenForPeers(Port port) {
  // The first takes both families, where the kernel has IPv6.
  const sockaddr_in6 v6{.sin6_family = AF_INET6, .sin6_port = htons(port)};
  const sockaddr_in v4{.sin_family = AF_INET, .sin_port = htons(port)};
  for (const auto* address : {reinterpret_cast<const sockaddr*>(&v6), reinterpret_cast<const sockaddr*>(&v4)}) {
    Descriptor listener(socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    setOption(listener, SOL_SOCKET, SO_REUSEADDR, 1);
    setOption(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    const socklen_t size = address->sa_family == AF_INET6 ? sizeof v6 : sizeof v4;
    if (bind(listener.get(), address, size) == 0 && listen(listener.get(), SOMAXCONN) == 0) return listener;
  }
  cannotSupervise("listen on port " + std::to_string(port) + ", which spec.port can change");
}

Channel acceptPeer(const Descriptor& listener) {
  return Channel(Descriptor(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)));
}

}  // namespace trainingjob::peers
