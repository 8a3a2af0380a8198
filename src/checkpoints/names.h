#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// What a name suggests. Content and series have the last word.
namespace trainingjob::checkpoints {

// From the least like a save to the most.
enum class NameKind {
  Unrelated,
  Part,      // a file that belongs with others, such as optimizer-100.pt or one rank's shard
  Export,    // the best or the final model, which a script does not resume from
  Nameless,  // a file in a format for models, whose name says nothing, such as resnet50.pt
  Plain,     // such as model.pt, or any other folder
  Numbered,  // the number may be a step, a rank or a run's
  Declared,  // such as last.ckpt
  Counted,   // such as step-100.pt or checkpoint-100/
};

struct Name {
  NameKind kind = NameKind::Unrelated;
  std::optional<std::int64_t> step;
  bool isFirstRank = false;  // of a numbered save that is only parts, so it can stand for them all
};

Name readFileName(std::string_view name);
Name readFolderName(std::string_view name);
// Returns the number in a name that is known to be a save's.
std::optional<std::int64_t> stepInName(std::string_view name);
// Whether a name holds a step or a date, so that the next save will have another.
bool isUsedOnce(std::string_view name);
// Returns what the names of like files have in common: the name without its numbers and hashes.
std::string shapeOf(std::string_view name);

bool isTemporary(std::string_view name);
// Whether a file's presence says that a save is not done.
bool saysUnfinished(std::string_view name);
// Whether a file is one that a writer leaves in a folder once all the rest is there.
bool isCommitMarker(std::string_view name);
// Whether a file may hold the name of the last complete save beside it.
bool isTracker(std::string_view name);
bool isOptimizerName(std::string_view name);

// Whether a file holds tensors or other state to resume with, by its extension and its words.
bool isStateFile(std::string_view name);
// Whether a state file's format is as often used for data sets and results.
bool hasGeneralFormat(std::string_view name);
// Whether a file is text, a picture or the like.
bool hasSideExtension(std::string_view name);
// Whether a file may be a part of a save, or become one when it is renamed. The path is below the directory.
bool mayHoldState(std::string_view path);
// Returns what the framework is given: TensorFlow takes the prefix of its index.
std::string_view loadablePath(std::string_view path);

}  // namespace trainingjob::checkpoints
