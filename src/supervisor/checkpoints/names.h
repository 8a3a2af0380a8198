#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace trainingjob::checkpoints {

enum class NameKind {
  Unrelated,
  Save,
  Companion,   // a file that belongs with the save of the same step, such as optimizer-100.pt
  Container,   // a folder that may hold saves
  BareNumber,  // a folder that is a save to Orbax, and a run's number to others
};

struct Name {
  NameKind kind = NameKind::Unrelated;
  std::optional<std::int64_t> step;
};

Name readFileName(std::string_view name);
Name readFolderName(std::string_view name);

bool isTemporary(std::string_view name);
// Of a file that holds tensors or other training state.
bool hasStateExtension(std::string_view name);
// What the framework is given: TensorFlow takes the prefix of its index.
std::string_view loadablePath(std::string_view path);
// The same for all the saves that one line of a script writes.
std::string seriesOf(std::string_view path);

}  // namespace trainingjob::checkpoints
