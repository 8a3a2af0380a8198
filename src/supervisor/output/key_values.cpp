#include "supervisor/output/key_values.h"

#include <array>
#include <charconv>

#include "supervisor/output/scanning.h"
#include "supervisor/output/vocabulary.h"

namespace trainingjob::output {
namespace {

constexpr std::size_t kMaxMetricsInLine = 64;

constexpr auto kInWord = [] {
  std::array<bool, 256> inWord{};
  for (char c = 0; c < 127; ++c) inWord[c] = isLetter(c) || isDigit(c);
  for (const char c : std::string_view("_/.-@")) inWord[c] = true;
  return inWord;
}();

bool inWord(char c) { return kInWord[static_cast<unsigned char>(c)]; }
bool isQuote(char c) { return c == '"' || c == '\''; }

// False inside a time, a date, a version or a name such as "step=500.ckpt".
bool endsNumber(std::string_view rest) {
  const char next = at(rest, 0);
  if (next == ':') return !isDigit(at(rest, 1));
  if (next == '.' || next == '-' || next == '/') return !isDigit(at(rest, 1)) && !isLetter(at(rest, 1));
  return !inWord(next);
}

// "10", "10/100", "10/ 100" or "10 of 100".
std::optional<Count> takeFraction(std::string_view& text) {
  std::string_view rest = text;
  const auto done = takeCount(rest);
  if (!done) return std::nullopt;
  Count count{*done, 0};
  std::string_view after = rest;
  takeSpaces(after);
  if (take(after, "/") || take(after, "of ")) {
    takeSpaces(after);
    if (const auto total = takeCount(after)) {
      count.total = *total;
      rest = after;
    }
  }
  if (!endsNumber(rest)) return std::nullopt;
  text = rest;
  return count;
}

std::optional<double> takeValue(std::string_view& text) {
  std::string_view rest = text;
  take(rest, "tensor(");
  const char first = lower(at(rest, 0));
  if (!isDigit(first) && first != '-' && first != '.' && first != 'n' && first != 'i') return std::nullopt;
  // "6,412", unless more follows, as in a list.
  std::string_view afterCount = rest;
  if (const auto count = takeCount(afterCount);
      count && contains(rest.substr(0, std::min<std::size_t>(4, rest.size() - afterCount.size())), ",") &&
      endsNumber(afterCount) && !(at(afterCount, 0) == ',' && isDigit(at(afterCount, 1)))) {
    text = afterCount;
    return static_cast<double>(*count);
  }
  double value = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), value);
  if (error != std::errc()) return std::nullopt;
  rest.remove_prefix(end - rest.begin());
  if (!endsNumber(rest)) return std::nullopt;
  text = rest;
  return value;
}

// Returns whether there was a "=" or ":", and not only spaces.
bool takeSeparator(std::string_view& text, bool inTwoColumns) {
  if (isQuote(at(text, 0))) text.remove_prefix(1);
  takeSpaces(text);
  const bool assigns = take(text, "=") || take(text, ":") || (inTwoColumns && take(text, "|"));
  takeSpaces(text);
  if (assigns && isQuote(at(text, 0))) text.remove_prefix(1);
  return assigns;
}

class Scanner {
 public:
  Scanner(std::string_view text, Reading& reading)
      : rest_(text), reading_(reading), inTwoColumns_(text.starts_with('|') && std::ranges::count(text, '|') == 3) {}

  void run() {
    while (!rest_.empty()) {
      if (isLetter(rest_.front())) {
        readWord();
      } else if (isDigit(rest_.front())) {
        readBareNumber();
      } else {
        if (rest_.front() != ' ') phrase_ = {};
        if (rest_.front() != ' ') previous_ = Word::Other;
        if (rest_.front() != ' ' || before_ != '[') before_ = rest_.front();
        rest_.remove_prefix(1);
      }
    }
    if (stepNeedsLoss_ && !reading_.hasTrainingLoss) reading_.step.reset();
    if (round_ && beforeCounters() && !reading_.epoch && !reading_.metrics.empty()) {
      reading_.step = Count{*round_, 0};
      reading_.hasTrainingLoss = true;
    }
    if (reading_.step && reading_.step->total == 0) reading_.step->total = totalSteps_;
    if (sawSetting_ && !reading_.hasTrainingLoss) reading_.mentionOnly = true;
  }

 private:
  bool beforeCounters() const { return !reading_.step && !reading_.otherCount; }

  std::string_view withPhrase(std::string_view name) const {
    return phrase_.empty() ? name : std::string_view(phrase_.begin(), name.end());
  }

  // As in "train.py:96" or "__main__:train:96", which loggers put before their message.
  bool isPlaceInCode(std::string_view name) const {
    return at(rest_, 0) == ':' && isDigit(at(rest_, 1)) &&
           (isSourceFile(name) || ((before_ == ':' || before_ == '(' || contains(name, ".")) && beforeCounters()));
  }

  void readWord() {
    std::size_t length = 0;
    while (length < rest_.size() && inWord(rest_[length])) ++length;
    while (rest_[length - 1] == '.') --length;
    const std::string_view name = rest_.substr(0, length);
    rest_.remove_prefix(length);
    const std::uint64_t hash = hashOf(name);
    Word word = classify(hash);
    if (word == Word::Other && isMainLoss(name)) word = Word::MainLoss;
    // LightGBM repeats the training's names.
    if (take(rest_, "'s") && name.starts_with("valid") && !reading_.metrics.empty()) word = Word::Validation;
    // Stable Baselines' table counts in it. Elsewhere it is a setting.
    if (inTwoColumns_ && name == "total_timesteps") word = Word::GlobalStep;
    const bool hadStep = reading_.step.has_value();
    const bool read = readValue(name, word);
    if (!hadStep && reading_.step)
      stepNeedsLoss_ = reading_.step->total == 0 && (word == Word::Batch || hash == hashOf("update"));
    if (!read) noteWord(word, hash);
    // Among the metrics, "grad norm: 0.8" is one name.
    const bool mayLeadAName =
        !read && !beforeCounters() && word != Word::Validation && word != Word::Training && at(rest_, 0) == ' ';
    phrase_ = mayLeadAName ? withPhrase(name) : std::string_view();
    previous_ = word;
    before_ = name.back();
  }

  void noteWord(Word word, std::uint64_t hash) {
    if (word == Word::Setting) sawSetting_ = true;
    if (!beforeCounters() || !reading_.metrics.empty()) return;
    lastWord_ = hash;
    if (word == Word::Epoch || word == Word::Epochs) reading_.namesEpochs = true;
    if (word == Word::MainLoss) sawLossWord_ = true;
    if (word == Word::Checkpointing) reading_.mentionOnly = true;
    if (word == Word::Waiting) reading_.waits = true;
    if (word == Word::Validation || word == Word::SideWork) reading_.subject = Subject::SideWork;
    const bool trains = word == Word::Training || word == Word::Step || reading_.namesEpochs;
    if (trains && reading_.subject != Subject::SideWork) reading_.subject = Subject::Training;
  }

  bool readValue(std::string_view name, Word word) {
    std::string_view value = rest_;
    // "loss train: 1.4"
    if (word == Word::MainLoss) take(value, " train");
    const bool assigns = takeSeparator(value, inTwoColumns_);
    if (word != Word::Step && word != Word::MainLoss && word != Word::Epoch && isPlaceInCode(name)) {
      takeCount(value);
      rest_ = value;
      return true;
    }
    bool read = false;
    switch (word) {
      case Word::Step:
      case Word::GlobalStep: read = (assigns || name != "it") && readStep(value, word); break;
      case Word::Batch: read = readBatch(value, assigns); break;
      case Word::Epoch: read = readEpoch(value); break;
      case Word::TotalSteps: totalSteps_ = takeCount(value).value_or(0); break;
      case Word::LightningVersion: reading_.isLightning = true; break;
      case Word::TrainerSummary: reading_.isSummary = true; break;
      case Word::MainLoss:
      case Word::UsualMetric: read = readMetric(value, name, word); break;
      case Word::Other: read = (assigns || isLoss(name)) && readMetric(value, withPhrase(name), word); break;
      default: break;
    }
    if (read) rest_ = value;
    return read;
  }

  static void takeOpening(std::string_view& text) {
    if (take(text, "[") || take(text, "(") || take(text, "#")) takeSpaces(text);
  }

  bool readStep(std::string_view& text, Word word) {
    takeOpening(text);
    const auto count = takeFraction(text);
    if (!count) return false;
    if (previous_ == Word::Validation && reading_.step) return true;
    if (previous_ == Word::Preposition && !sawLossWord_ && !reading_.hasTrainingLoss && !reading_.step) {
      reading_.mentionOnly = true;
    }
    if (!reading_.step || word == Word::GlobalStep) {
      // In "iteration 19/999, global step 19" both count the whole run, unless the line has a number of epochs too.
      const bool isSameCounter = reading_.step && std::abs(reading_.step->done - count->done) <= 1 &&
                                 reading_.epoch.value_or(Count{}).total == 0;
      reading_.step = {count->done, count->total == 0 && isSameCounter ? reading_.step->total : count->total};
      reading_.stepIsGlobal = word == Word::GlobalStep;
    }
    // "Step 2/3: load the data" is a stage of a script.
    if (count->total > 0 && count->total < 10 && text.starts_with(": ") && std::ranges::none_of(text, isDigit)) {
      reading_.subject = Subject::SideWork;
    }
    return true;
  }

  // "batch 3/10" may count anything, and "batch: 32" be a size. A tag such as "[batch=3/10]" is a step, and so is a
  // number beside an epoch.
  bool readBatch(std::string_view& text, bool assigns) {
    const auto count = takeFraction(text);
    if (!count || reading_.step) return false;
    const bool isStep =
        count->total > 0 ? assigns && before_ == '[' : reading_.epoch.has_value() && reading_.metrics.empty();
    if (isStep) reading_.step = count;
    return isStep;
  }

  bool readEpoch(std::string_view& text) {
    takeOpening(text);
    if (previous_ == Word::Preposition && !sawLossWord_ && beforeCounters()) reading_.mentionOnly = true;
    if (const auto count = takeFraction(text)) {
      if (!reading_.epoch) reading_.epoch = count;
      return true;
    }
    reading_.epochsDone = takeValue(text);
    return reading_.epochsDone.has_value();
  }

  bool readMetric(std::string_view& text, std::string_view name, Word word) {
    const auto value = takeValue(text);
    if (!value) return false;
    const bool ofValidation = previous_ == Word::Validation;
    if (ofValidation || isValidationMetric(name)) {
      reading_.hasValidationMetric = true;
    } else if (word == Word::MainLoss || isLoss(name)) {
      reading_.hasTrainingLoss = true;
    }
    if (name.size() <= kMaxNameLength && reading_.metrics.size() < kMaxMetricsInLine) {
      reading_.metrics.push_back({name, *value, ofValidation});
    }
    return true;
  }

  // An epoch that no word names, as in "Train: 3 [50/500]" or "[1/10][50/500]".
  void takeLeadingNumberForEpoch(Count count) {
    const bool isBracketed = before_ == '[' || at(rest_, 0) == ']';
    if (!isBracketed || count.total == 0 || count.done > count.total || reading_.step || reading_.epoch ||
        !reading_.metrics.empty())
      return;
    reading_.epoch = std::exchange(reading_.otherCount, std::nullopt);
    if (!reading_.epoch && reading_.subject == Subject::Training) reading_.epoch = leadingNumber_;
  }

  void noteRound(Count count) {
    // Ranks and processes are tagged in brackets too, but not before a tab or the name of a data set.
    const bool opensALoss = count.done >= 10 && rest_.starts_with("] ") && contains(rest_, "loss");
    const bool inBrackets = before_ == '[' && (rest_.starts_with("]\t") || rest_.starts_with("] train-") || opensALoss);
    if (count.total == 0 && reading_.metrics.empty() && (inBrackets || rest_.starts_with(":\t"))) round_ = count.done;
  }

  void readBareNumber() {
    phrase_ = {};
    const auto count = takeFraction(rest_);
    if (!count) {
      while (inWord(at(rest_, 0)) || (at(rest_, 0) == ':' && isDigit(at(rest_, 1)))) rest_.remove_prefix(1);
      return;
    }
    noteRound(*count);
    takeLeadingNumberForEpoch(*count);
    if (reading_.subject == Subject::Training && count->total == 0 && at(rest_, 0) != '%') leadingNumber_ = count;
    if (!beforeCounters()) return;
    const bool timeFollows = at(rest_, 0) == ' ' && isDigit(at(rest_, 1)) && at(rest_, 3) == ':';
    if (count->total > 0 && count->done <= count->total && !timeFollows) {
      reading_.otherCount = count;
    } else if (at(rest_, 0) == '%' && reading_.subject == Subject::SideWork) {
      reading_.otherCount = Count{count->done, 100};
    }
    if (reading_.otherCount) reading_.name = lastWord_;
  }

  std::string_view rest_;
  Reading& reading_;
  bool inTwoColumns_;        // "| loss | 0.3 |"
  char before_ = ' ';        // the last character that was no part of a value, nor padding in brackets
  std::string_view phrase_;  // the plain words just before
  std::optional<Count> leadingNumber_;
  std::optional<std::int64_t> round_;
  Word previous_ = Word::Other;
  std::uint64_t lastWord_ = 0;
  std::int64_t totalSteps_ = 0;
  bool stepNeedsLoss_ = false;  // "batch 32" and "update 381" may be anything
  bool sawSetting_ = false;
  bool sawLossWord_ = false;
};

}  // namespace

void readKeyValues(std::string_view text, Reading& reading) { Scanner(text, reading).run(); }

}  // namespace trainingjob::output
