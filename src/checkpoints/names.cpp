#include "checkpoints/names.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"

namespace trainingjob::checkpoints {
namespace {

// Digits separate words too, as in "rank0".
bool hasWord(std::string_view text, std::initializer_list<std::string_view> words) {
  while (!text.empty()) {
    const std::size_t length = std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz"), text.size());
    if (std::ranges::find(words, text.substr(0, length)) != words.end()) return true;
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return false;
}

bool endsInAny(std::string_view name, std::initializer_list<std::string_view> endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

std::optional<std::string_view> withoutStateExtension(std::string_view name) {
  for (const std::string_view extension :
       {".pth.tar", ".pt.tar",      ".weights.h5", ".ckpt.index", ".pt",   ".pth",   ".ckpt",
        ".bin",     ".safetensors", ".keras",      ".h5",         ".hdf5", ".index", ".distcp",
        ".msgpack", ".pkl",         ".pickle",     ".joblib",     ".zip",  ".npz",   ".ubj",
        ".params",  ".pdparams",    ".pdopt",      ".eqx",        ".tar",  ".state"}) {
    if (name.ends_with(extension)) return name.substr(0, name.size() - extension.size());
  }
  return std::nullopt;
}

std::optional<std::int64_t> numberIn(const std::string& text, const RE2& pattern) {
  re2::StringPiece digits;
  if (!RE2::PartialMatch(text, pattern, &digits)) return std::nullopt;
  return parseNumber<std::int64_t>({digits.data(), digits.size()});
}

// Returns a number that a word calls a step, or else an epoch.
std::optional<std::int64_t> counterIn(const std::string& stem) {
  static const RE2 kStep(R"((?:^|[^a-z])(?:(?:global)?steps?|iter|iteration|updates?|ba)[-_=]?(\d+))");
  static const RE2 kEpoch(R"((?:^|[^a-z])(?:epochs?|ep)[-_=]?(\d+))");
  static const RE2 kWordAfter(R"((?:^|[-_.])(\d+)[-_]?(?:step|iter|epoch)s?$)");
  for (const RE2* pattern : {&kStep, &kEpoch, &kWordAfter}) {
    if (const auto number = numberIn(stem, *pattern)) return number;
  }
  return std::nullopt;
}

std::optional<std::int64_t> stepIn(std::string stem) {
  // Metrics, dates, Lightning's -v1 and the numbers of other things.
  static const RE2 kNoStep(R"([a-z_]*=[-\d.]+|20\d\d-\d\d-\d\d[-+_:t\d]*|\d+\.\d+|)"
                           R"(20\d\d[01]\d[0-3][1-9](?:[-_t]\d{4,6})?\b|20\d\d[01]\d[0-3]\d[-_t]\d{4,6}\b|)"
                           R"((?:^|[-_.])(?:v|version|seed|fold|run|trial|rank|shard|acc|loss)[-_]?[\d.]+)");
  static const RE2 kLastNumber(R"((?:^|[-_.]|ckpt|checkpoint|model)(\d+)(?:[-_.][^\d]*)?$)");
  if (const auto counter = counterIn(stem)) return counter;
  RE2::GlobalReplace(&stem, kNoStep, "");
  return numberIn(stem, kLastNumber);
}

// Lightning and NeMo put metrics into a save's name, as in consumed_samples=800.
std::string withoutMetrics(std::string_view name) {
  static const RE2 kMetric(R"([a-z_]+=[-\d.]+)");
  std::string words = lowerCase(name);
  if (contains(words, "=")) RE2::GlobalReplace(&words, kMetric, "");
  return words;
}

bool hasWordOfAByProduct(std::string_view words) {
  return hasWord(words, {"sample", "samples", "images", "preds", "predictions", "logits", "features", "embeddings",
                         "metrics", "history", "results", "cache", "trace", "args"});
}

// The last word says what a file is, and those before it may only name the run, as in sample_efficient_ppo_100.pt.
bool isByProduct(std::string_view name) {
  static const RE2 kLastWord(
      R"(([a-z]+)(?:[^a-z]+(?:global|steps?|epoch|ep|iter|batch|rank|train|val|valid|test|eval))*[^a-z]*$)");
  const std::string words = withoutMetrics(name);
  if (name.ends_with("ckpt") || !hasWordOfAByProduct(words)) return contains(name, "tfevents");
  const auto stem = withoutStateExtension(words);
  std::string last;
  return !stem || (RE2::PartialMatch(*stem, kLastWord, &last) && hasWordOfAByProduct(last));
}

bool saysBest(std::string_view name) {
  const std::string words = withoutMetrics(name);
  return words.starts_with("best") || hasWord(words, {"best"});
}

bool isCompanion(std::string_view stem) {
  const bool saysItHoldsTheModel = hasWord(stem, {"and", "with"});
  return !saysItHoldsTheModel &&
         (isOptimizerName(stem) || hasWord(stem, {"scheduler", "sched", "scaler", "rng", "random", "ema", "meta",
                                                  "dataloader", "sampler", "vecnormalize", "replay"}));
}

NameKind kindOfLoneFile(const std::string& name, const std::string& stem, bool hasStep) {
  static const RE2 kOnlyCounters(R"((?:(?:global_?)?(?:step|iter|iteration|epoch)[-_=]?\d+[-_]?)+)");
  const bool isDeclared =
      hasWord(stem, {"last", "latest", "checkpoint", "ckpt", "snapshot", "exception", "interrupted"}) ||
      endsInAny(name, {".ckpt", ".ckpt.index"});
  const bool saysModel = hasWord(stem, {"model", "state", "params", "weights", "net", "network", "policy", "agent"});
  if (hasGeneralFormat(name) && !isDeclared && !saysModel && !RE2::FullMatch(stem, kOnlyCounters))
    return NameKind::Unrelated;
  if (saysBest(name) || hasWord(stem, {"final"})) return NameKind::Export;
  if (!name.ends_with("ckpt") && hasWordOfAByProduct(withoutMetrics(stem))) return NameKind::Plain;
  if (counterIn(stem)) return NameKind::Counted;
  if (hasStep || (isUsedOnce(stem) && (saysModel || isDeclared))) return NameKind::Numbered;
  if (isDeclared) return NameKind::Declared;
  if (saysModel) return NameKind::Plain;
  const bool mayBeModel = !endsInAny(name, {".index", ".h5", ".hdf5"}) &&
                          !hasWord(stem, {"data", "dataset", "vocab", "tokens", "tokenizer", "stats", "config"});
  return mayBeModel ? NameKind::Nameless : NameKind::Unrelated;
}

// A run's folder can be called tmp_trainer or temp0.07 too.
bool isSaveUnderWay(const std::string& folder) {
  static const RE2 kMarked(
      R"((?:tmp|temp|partial|incomplete)[-_.]?(?:checkpoint|ckpt|last|(?:global_?)?step|iter|epoch).*|)"
      R"(.+[-_.](?:tmp|temp|partial|incomplete|unfinished)(?:-\d+)?|tmp[-_.]\d+|.*~)");
  return RE2::FullMatch(folder, kMarked);
}

}  // namespace

Name readFileName(std::string_view name) {
  static const RE2 kShardOrTemporary(R"(^\.|\.data-\d+-of-\d+.*|\.(?:tmp|temp|part|partial)\b.*)");
  // Those of Flax, and of older XGBoost.
  static const RE2 kWithNoExtension(R"((?:checkpoint|ckpt)[-_]\d+|model_\d+\.json)");
  static const RE2 kFirstRank(R"(rank[-_]?0+(?:\D|$))");
  std::string lower = lowerCase(name);
  const bool isShard = contains(lower, ".data-");
  const bool isUnderWay = RE2::GlobalReplace(&lower, kShardOrTemporary, "") > 0 || isTemporary(name);
  const auto shorter = withoutStateExtension(lower);
  if (!shorter && !isShard && !RE2::FullMatch(lower, kWithNoExtension)) return {};
  const std::string stem(shorter.value_or(lower));
  if (isByProduct(name) || hasWord(stem, {"pretrained"})) return {};
  // These are parts of the folder that they lie in.
  if (hasWord(stem, {"of"}) || lower.ends_with(".distcp")) return {};

  const auto step = stepIn(stem);
  const bool hasOwnRole = isUnderWay || isCompanion(stem);
  if (!hasOwnRole && !hasWord(stem, {"rank", "shard"})) return {kindOfLoneFile(lower, stem, step.has_value()), step};
  if (saysBest(name)) return {};
  return {NameKind::Part, step, !hasOwnRole && (counterIn(stem) || step > 1) && RE2::PartialMatch(stem, kFirstRank)};
}

Name readFolderName(std::string_view name) {
  static const RE2 kCounted(R"((?:.*[-_.])?(?:(?:global)?step|iter|iteration|epoch)[-_=]?\d+|.*\.ckpt|)"
                            R"((?:.*[-_.])?(?:checkpoint|ckpt)[-_=+]?\d[-+_:\d]*|)"
                            R"(.*step=\d+.*|.*(?:--|loss=).*epoch=\d+.*|.*epoch=\d+.*-last)");
  static const RE2 kNeverHoldsSaves(R"(lost\+found|evals?|samples|rollouts|memory_snapshots?|profile_traces?)");
  static const RE2 kDeclared(R"((?:(?:last|latest|checkpoint|ckpt)[-_]?){1,2})");
  const std::string lower = lowerCase(name);
  if (name.starts_with('.') || isSaveUnderWay(lower) || RE2::FullMatch(lower, kNeverHoldsSaves) ||
      hasWord(lower, {"cache", "pycache", "tensorboard", "wandb"}) || lower.starts_with("pretrained")) {
    return {};
  }
  if (lower.starts_with("best") || endsInAny(lower, {"best", "best.ckpt"}) || hasWord(lower, {"final"}))
    return {NameKind::Export, stepInName(name)};
  if (RE2::FullMatch(lower, kCounted)) return {NameKind::Counted, stepInName(name)};
  if (const auto step = stepInName(name)) return {NameKind::Numbered, step};
  return {RE2::FullMatch(lower, kDeclared) ? NameKind::Declared : NameKind::Plain};
}

std::optional<std::int64_t> stepInName(std::string_view name) {
  const std::string lower = lowerCase(name);
  return stepIn(std::string(withoutStateExtension(lower).value_or(lower)));
}

bool isUsedOnce(std::string_view name) {
  constexpr int kDigitsOfADate = 8;
  return std::ranges::count_if(name, isDigit) >= kDigitsOfADate || stepInName(name);
}

std::string shapeOf(std::string_view name) {
  constexpr std::size_t kShortestHash = 12;
  static const RE2 kHash("[0-9a-f]{12,}");
  std::string shape(name);
  if (shape.size() >= kShortestHash) RE2::GlobalReplace(&shape, kHash, "");
  std::erase_if(shape, isDigit);
  return shape;
}

bool isTemporary(std::string_view name) {
  return endsInAny(name, {"~", ".part"}) || name.starts_with(".tmp") || name.starts_with(".nfs") ||
         hasWord(lowerCase(name), {"tmp", "temp", "tempstate", "partial", "incomplete", "unfinished"});
}

bool saysUnfinished(std::string_view name) { return hasWord(lowerCase(name), {"incomplete", "unfinished"}); }

bool isCommitMarker(std::string_view name) {
  static const RE2 kMarker(R"((?i)[._]*(?:(?:commit|checkpoint|save)_)?)"
                           R"((?:done|success|completed?|finished|committed|stable)(?:\.txt)?)");
  return name.ends_with(".metadata") || name == "trainer_state.json" || name == "_CHECKPOINT_METADATA" ||
         RE2::FullMatch(name, kMarker);
}

bool isTracker(std::string_view name) {
  return (name.starts_with("latest") || name.starts_with("last")) && (name.ends_with(".txt") || !contains(name, "."));
}

bool isOptimizerName(std::string_view name) { return hasWord(lowerCase(name), {"optimizer", "optim", "opt"}); }

bool isStateFile(std::string_view name) {
  const bool isStore = endsInAny(name, {".ocdbt", ".zarray"});
  return (withoutStateExtension(name) || contains(name, ".data-0") || isStore) && !isByProduct(name);
}

bool hasGeneralFormat(std::string_view name) {
  return endsInAny(name, {".bin", ".pkl", ".pickle", ".joblib", ".zip", ".npz", ".tar", ".state"}) &&
         !endsInAny(name, {".pth.tar", ".pt.tar"});
}

bool hasSideExtension(std::string_view name) {
  return contains(name, "tfevents") || name.ends_with("args.bin") ||
         endsInAny(name, {".json", ".jsonl", ".yaml", ".yml", ".toml", ".txt", ".log",  ".out",
                          ".err",  ".csv",   ".tsv",  ".md",  ".py",   ".sh",  ".html", ".png",
                          ".jpg",  ".jpeg",  ".gif",  ".wav", ".mp4",  ".db",  ".wandb"});
}

bool mayHoldState(std::string_view path) {
  const auto parts = split(path, '/');
  const std::string_view name = parts.back();
  if ((hasSideExtension(name) && !name.ends_with(".json")) || isByProduct(name)) return false;
  if (isStateFile(name) || isTemporary(name) || readFileName(name).kind != NameKind::Unrelated) return true;
  return std::any_of(parts.begin(), parts.end() - 1, [](std::string_view folder) {
    return contains(folder, "checkpoint-tmp") || readFolderName(folder).kind == NameKind::Counted;
  });
}

std::string_view loadablePath(std::string_view path) {
  constexpr std::string_view kIndex = ".index";
  return path.ends_with(kIndex) ? path.substr(0, path.size() - kIndex.size()) : path;
}

}  // namespace trainingjob::checkpoints
