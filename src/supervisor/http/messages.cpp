#include "supervisor/http/messages.h"

#include <array>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/serializer.hpp>
#include <boost/beast/http/string_body.hpp>

namespace trainingjob {

namespace http = boost::beast::http;

std::string formatPost(const std::string& host, const std::string& path, const std::string& token,
                       const std::string& body) {
  constexpr unsigned kVersion = 11;
  // Beast throws on a longer field.
  constexpr std::size_t kMaxTokenBytes = 60'000;
  http::request<http::string_body> request(http::verb::post, path, kVersion, body);
  request.set(http::field::host, host);
  request.set(http::field::authorization, "Bearer " + token.substr(0, kMaxTokenBytes));
  request.set(http::field::content_type, "application/json");
  request.keep_alive(false);
  request.prepare_payload();

  std::string text;
  http::request_serializer<http::string_body> serializer(request);
  for (boost::beast::error_code error; !error && !serializer.is_done();) {
    serializer.next(error, [&](boost::beast::error_code&, const auto& buffers) {
      text += boost::beast::buffers_to_string(buffers);
      serializer.consume(boost::beast::buffer_bytes(buffers));
    });
  }
  return text;
}

HttpAnswer readHttpAnswer(const std::function<std::ptrdiff_t(std::span<char>)>& read) {
  constexpr std::size_t kMaxBodyBytes = std::size_t{1} << 20;
  http::response_parser<http::string_body> parser;
  parser.body_limit(kMaxBodyBytes);
  std::string unparsed;
  std::array<char, 4096> block{};
  while (!parser.is_done()) {
    const std::ptrdiff_t length = read(block);
    if (length < 0 || (length == 0 && !parser.is_header_done()) || unparsed.size() > kMaxBodyBytes) return {};
    unparsed.append(block.data(), length);
    boost::beast::error_code error;
    if (length == 0) parser.put_eof(error);
    while (!error && !unparsed.empty() && !parser.is_done())
      unparsed.erase(0, parser.put(boost::asio::buffer(unparsed), error));
    if (error && error != http::error::need_more) return {};
  }
  auto& answer = parser.get();
  return {static_cast<int>(answer.result_int()), std::move(answer.body()), std::string(answer[http::field::location])};
}

}  // namespace trainingjob
