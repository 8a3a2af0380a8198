#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

// HTTP/1.1 as text, by Boost.Beast. No I/O.
namespace trainingjob {

inline constexpr int kHttpOk = 200;
inline constexpr int kHttpRedirect = 307;
inline constexpr int kHttpUnauthorized = 401;
inline constexpr int kHttpForbidden = 403;
inline constexpr int kHttpConflict = 409;
inline constexpr int kHttpTooManyRequests = 429;

struct HttpAnswer {
  int status = 0;  // 0 when none came
  std::string body;
  std::string location;
};

// A POST of JSON, after which the server is to close the connection.
std::string formatPost(const std::string& host, const std::string& path, const std::string& token,
                       const std::string& body);

// `read` fills the buffer and returns the length: 0 at the end of the stream, and less on a failure.
// An answer that is cut short, or whose body is over 1 MiB, counts as none.
HttpAnswer readHttpAnswer(const std::function<std::ptrdiff_t(std::span<char>)>& read);

}  // namespace trainingjob
