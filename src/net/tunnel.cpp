#include "net/tunnel.h"

#include <re2/re2.h>

#include "base/text.h"

namespace trainingjob::net {
namespace {

std::string readFromProxy(Wire& wire, std::size_t size) {
  std::string bytes;
  while (bytes.size() < size) {
    const std::string more = wire.read(size - bytes.size());
    if (more.empty()) throw Wire::Broken("the proxy closed the connection");
    bytes += more;
  }
  return bytes;
}

void askHttpProxy(Wire& wire, const Url& proxy, const Url& server) {
  constexpr std::size_t kLongestAnswer = 16384;
  const std::string target = joinHostPort(server.host, server.port);
  const std::string login = proxy.user.empty() ? "" : "Proxy-Authorization: " + proxy.basicCredentials() + "\r\n";
  wire.write("CONNECT " + target + " HTTP/1.1\r\nHost: " + target + "\r\n" + login + "\r\n");
  // By the byte, since what follows the answer is the server's.
  std::string answer;
  while (!answer.ends_with("\r\n\r\n") && answer.size() < kLongestAnswer) answer += readFromProxy(wire, 1);
  if (!RE2::PartialMatch(answer, R"(^HTTP/1\.\d 2\d\d)"))
    throw Wire::Broken("the proxy answered " + printable(answer.substr(0, answer.find('\r')), 100));
}

std::string withLength(const std::string& text) { return static_cast<char>(text.size()) + text; }

// RFC 1928 and 1929. The proxy looks the name up.
void askSocksProxy(Wire& wire, const Url& proxy, const Url& server) {
  constexpr char kVersion = 5, kNoLogin = 0, kPassword = 2, kConnect = 1, kIpv4 = 1, kName = 3;
  wire.write(kVersion + withLength(proxy.user.empty() ? std::string{kNoLogin} : std::string{kNoLogin, kPassword}));
  const char method = readFromProxy(wire, 2)[1];
  if (method == kPassword) wire.write('\1' + withLength(proxy.user) + withLength(proxy.password));
  if (method != kNoLogin && (method != kPassword || readFromProxy(wire, 2)[1] != 0))
    throw Wire::Broken("the proxy refused the login");

  const int port = std::stoi(server.port);
  wire.write(std::string{kVersion, kConnect, 0, kName} + withLength(server.host) +
             std::string{static_cast<char>(port >> 8), static_cast<char>(port)});
  const std::string answer = readFromProxy(wire, 4);
  if (answer[1] != 0) throw Wire::Broken("the proxy cannot reach the server: SOCKS error " + std::to_string(answer[1]));
  std::size_t addressSize = answer[3] == kIpv4 ? 4 : 16;
  if (answer[3] == kName) addressSize = static_cast<unsigned char>(readFromProxy(wire, 1)[0]);
  readFromProxy(wire, addressSize + 2);
}

}  // namespace

std::unique_ptr<Wire> openTunnel(const Url& proxy, const Url& server, const Patience& patience) {
  auto wire = std::make_unique<Wire>(proxy, patience);
  if (proxy.scheme == "https") wire->startTls(TlsMaterial::ofSystem().context(/*verifies=*/true).get(), proxy.host);
  if (proxy.scheme.starts_with("socks")) {
    askSocksProxy(*wire, proxy, server);
  } else {
    askHttpProxy(*wire, proxy, server);
  }
  return wire;
}

}  // namespace trainingjob::net
