#pragma once

#include <optional>
#include <string_view>

#include "supervisor/output/reading.h"

namespace trainingjob::output {

// "3/10 [==>...] - ETA: 1s - loss: 0.3", Keras 3's drawing of the same, or "10/10 - 2s - loss: 0.3".
bool readKerasBar(std::string_view text, Reading& reading);

// Tells the bars of fit from those of evaluate and predict, which look the same but follow no "Epoch 1/3".
class KerasEpoch {
 public:
  void begin(Count epoch);
  // The epoch that the bar belongs to, if any.
  std::optional<Count> claim(const Reading& bar, bool endsInNewline);

 private:
  std::optional<Count> epoch_;
  std::int64_t length_ = 0;
};

}  // namespace trainingjob::output
