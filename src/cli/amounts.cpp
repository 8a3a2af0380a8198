#include "cli/amounts.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/charts.h"

namespace trainingjob::cli {

std::string sizeText(std::uintmax_t bytes) {
  double size = static_cast<double>(bytes) / 1024;
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    if (size < 1024) return fmt::format("{:.1f} {}", size, unit);
    size /= 1024;
  }
  return fmt::format("{:.1f} TiB", size);
}

std::string amountText(bundle::Amount amount) {
  return fmt::format("{} file{} ({})", amount.files, amount.files == 1 ? "" : "s", sizeText(amount.bytes));
}

std::string drawTransfer(bundle::Amount arrived, bundle::Amount total, Duration taken, int width) {
  constexpr int kRoomForFigures = 60;
  const int percent = total.bytes == 0 ? 100 : static_cast<int>(100.0L * arrived.bytes / total.bytes);
  std::string line =
      fmt::format("{} {}%, {} of {}, {}/{} files", progressBar(percent, std::clamp(width - kRoomForFigures, 10, 30)),
                  percent, sizeText(arrived.bytes), sizeText(total.bytes), arrived.files, total.files);
  if (taken >= 1s) line += ", " + sizeText(arrived.bytes / taken.count() * 1000) + "/s";
  return line;
}

}  // namespace trainingjob::cli
