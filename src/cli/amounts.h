// Bytes and files, for people. Pure.
#pragma once

#include "bundle/file_stream.h"

namespace trainingjob::cli {

// "1.2 MiB".
std::string sizeText(std::uintmax_t bytes);
// "3 files (1.2 MiB)".
std::string amountText(bundle::Amount amount);
// A bar, and the figures of a transfer that has taken this long so far.
std::string drawTransfer(bundle::Amount arrived, bundle::Amount total, Duration taken, int width);

}  // namespace trainingjob::cli
