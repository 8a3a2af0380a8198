#include "net/http_client.h"

#include <fmt/core.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "base/text.h"
#include "net/tunnel.h"

namespace trainingjob::net {
namespace {

namespace http = boost::beast::http;
using AnswerParser = http::response_parser<http::string_body>;

std::string headerLine(const std::string& name, const std::string& value) {
  if (value.find_first_of("\r\n") != std::string::npos) throw std::runtime_error(name + " cannot hold a line break");
  return value.empty() ? "" : name + ": " + value + "\r\n";
}

// Takes what it can parse off `unread`.
void parseAnswer(AnswerParser& parser, std::string& unread, bool closed) {
  boost::beast::error_code error;
  while (!unread.empty() && !error && !parser.is_done())
    unread.erase(0, parser.put(boost::asio::buffer(unread), error));
  if (closed && !parser.is_header_done()) throw Wire::Broken("the connection was closed");
  if (closed) parser.put_eof(error);
  if (error && error != http::error::need_more) throw Wire::Broken(error.message());
}

}  // namespace

std::unique_ptr<Wire> HttpClient::open(const Patience& patience) const {
  const auto& [server, proxy, address, tlsName, tls] = endpoint_;
  // Many proxies tunnel only to port 443, so plain HTTP is handed to them as it is.
  const bool tunnels = proxy && (server.scheme == "https" || proxy->scheme != "http");
  auto wire = tunnels ? openTunnel(*proxy, server, patience)
                      : std::make_unique<Wire>(proxy.value_or(address.value_or(server)), patience);
  if (server.scheme == "https") wire->startTls(tls.get(), tlsName.empty() ? server.host : tlsName);
  return wire;
}

std::string HttpClient::format(const Request& request, const Options& options) const {
  const auto& [server, proxy, address, tlsName, tls] = endpoint_;
  std::string target = server.path + request.path;
  std::map<std::string, std::string> headers = request.headers;
  if (proxy && proxy->scheme == "http" && server.scheme == "http") {
    target = "http://" + server.authority() + target;
    if (!proxy->user.empty()) headers["Proxy-Authorization"] = proxy->basicCredentials();
  }
  headers.insert({{"Host", server.authority()}, {"User-Agent", "trainingjob-operator"}});
  if (request.method != "GET")
    headers.insert({{"Content-Type", "application/json"}, {"Content-Length", std::to_string(request.body.size())}});

  std::string text = fmt::format("{} {} HTTP/1.1\r\n", request.method, target);
  for (const auto& [name, value] : headers) text += headerLine(name, value);
  for (const auto& [name, value] : options.moreHeaders) text += headerLine(name, value);
  return text + "\r\n" + request.body;
}

Response HttpClient::exchange(const Request& request, const Options& options) {
  constexpr std::size_t kBlock = 65536;
  const OnData& onData = options.onData;
  answerHasBegun_ = false;
  // Whatever is thrown, the connection goes with it.
  std::unique_ptr<Wire> wire = wire_ ? std::move(wire_) : open(options.patience);
  bool wanted = true;
  std::exception_ptr thrown;
  // It is called from inside OpenSSL, which no exception may pass through.
  const auto goOn = [&] {
    try {
      wanted = onData({});
    } catch (...) {
      thrown = std::current_exception();
      wanted = false;
    }
    return wanted;
  };
  Patience patience = options.patience;
  if (onData) patience.goOn = goOn;
  wire->setPatience(std::move(patience));

  AnswerParser parser;
  parser.body_limit(options.mostBodyBytes);
  parser.header_limit(kBlock);
  Response response;
  try {
    wire->write(format(request, options));
    for (std::string unread; wanted && !parser.is_done();) {
      const std::string bytes = wire->read(kBlock);
      answerHasBegun_ |= !bytes.empty();
      parseAnswer(parser, unread.append(bytes), bytes.empty());
      if (parser.is_header_done()) response.status = static_cast<int>(parser.get().result_int());
      if (onData && response.ok() && !parser.get().body().empty())
        wanted = onData(std::exchange(parser.get().body(), {}));
    }
  } catch (const Wire::Broken&) {
    if (wanted) throw;
  }
  if (thrown) std::rethrow_exception(thrown);
  if (!wanted) return {.status = 200};
  response.body = std::move(parser.get().body());
  if (const auto seconds = parseNumber<int>(std::string(parser.get()["Retry-After"])))
    response.retryAfter = Seconds(*seconds);
  response.location = std::string(parser.get()[http::field::location]);
  if (parser.keep_alive()) wire_ = std::move(wire);
  return response;
}

Response HttpClient::send(const Request& request, const Options& options) {
  // The server may have closed an idle connection, and only a GET can safely be sent again.
  if (request.method != "GET") wire_.reset();
  const bool reuses = wire_ != nullptr;
  try {
    return exchange(request, options);
  } catch (const Wire::Broken& error) {
    wire_.reset();
    if (reuses && !answerHasBegun_) return send(request, options);
    return {.body = endpoint_.server.authority() + ": " + error.what()};
  }
}

}  // namespace trainingjob::net
