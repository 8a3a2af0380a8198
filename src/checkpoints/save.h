#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace trainingjob::checkpoints {

// Why something is taken for a save, from the weakest reason to the strongest.
enum class Claim {
  Export,   // it is named as the best or the final model, so it is saved work but none to resume from
  Guess,    // it holds a model under a name such as model.pt
  Content,  // it is a folder with an optimizer's state or a commit marker
  Name,
  Report,  // only the script knows its kind of name
};

// Where one save lies: a folder, or a file and its companions.
struct Save {
  std::string path;
  std::optional<std::int64_t> step;
  bool isFolder = false;
  Claim claim = Claim::Name;
  // These three name files beside it.
  std::vector<std::string> companions;
  std::string tracker;
  std::string unfinishedFlag;

  bool operator==(const Save&) const = default;
};

}  // namespace trainingjob::checkpoints
