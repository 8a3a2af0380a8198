#include "base/times.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>

namespace trainingjob {
namespace {

std::string dateAndTime(Time time) {
  const std::time_t seconds = std::chrono::floor<Seconds>(time).time_since_epoch().count();
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%T", &parts)};
}

std::string padded(std::int64_t number, std::size_t width) {
  const std::string digits = std::to_string(number);
  return std::string(width - digits.size(), '0') + digits;
}

}  // namespace

std::string formatTime(Time time) {
  return time == wholeSeconds(time) ? dateAndTime(time) + "Z" : formatMicroTime(time);
}

std::string formatMicroTime(Time time) {
  return dateAndTime(time) + "." + padded((time - wholeSeconds(time)).count(), 3) + "000Z";
}

std::optional<Time> parseTime(std::string_view text) {
  const std::string terminated(text);
  std::tm parts{};
  const char* rest = strptime(terminated.c_str(), "%FT%T", &parts);
  if (rest == nullptr) return std::nullopt;
  Duration fraction{};
  if (*rest == '.') {
    for (int scale = 100; std::isdigit(static_cast<unsigned char>(*++rest)) != 0; scale /= 10) {
      fraction += Duration((*rest - '0') * scale);
    }
  }
  std::tm zone{};
  rest = strptime(rest, "%z", &zone);
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  return Time(Seconds(timegm(&parts) - zone.tm_gmtoff)) + fraction;
}

std::string formatDuration(Duration duration) {
  const auto seconds = std::max<Seconds::rep>(0, std::chrono::round<Seconds>(duration).count());
  if (seconds < 60) return std::to_string(seconds) + "s";
  if (seconds < 3600) return std::to_string(seconds / 60) + "m" + padded(seconds % 60, 2) + "s";
  if (seconds < 86400) return std::to_string(seconds / 3600) + "h" + padded(seconds / 60 % 60, 2) + "m";
  return std::to_string(seconds / 86400) + "d" + padded(seconds / 3600 % 24, 2) + "h";
}

Duration exponentialDelay(Duration first, int doublings, Duration longest) {
  return std::min(longest, first * (Duration::rep{1} << std::clamp(doublings, 0, 30)));
}

}  // namespace trainingjob
