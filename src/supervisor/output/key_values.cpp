#include "supervisor/output/key_values.h"

#include <array>
#include <charconv>

#include "supervisor/output/scanning.h"
#include "supervisor/output/vocabulary.h"

namespace trainingjob::output {
namespace {

constexpr std::size_t kMaxMetricsInLine = 64;
constexpr std::size_t kMaxNameLength = 63;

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
  double value = 0;
  const auto [end, error] = std::from_chars(rest.begin(), rest.end(), value);
  if (error != std::errc()) return std::nullopt;
  rest.remove_prefix(end - rest.begin());
  if (!endsNumber(rest)) return std::nullopt;
  text = rest;
  return value;
}

// Returns whether there was a "=" or ":", and not only spaces.
bool takeSeparator(std::string_view& text) {
  if (isQuote(at(text, 0))) text.remove_prefix(1);
  takeSpaces(text);
  const bool assigns = take(text, "=") || take(text, ":");
  takeSpaces(text);
  if (assigns && isQuote(at(text, 0))) text.remove_prefix(1);
  return assigns;
}

class Scanner {
 public:
  Scanner(std::string_view text, Reading& reading) : rest_(text), reading_(reading) {}

  void run() {
    while (!rest_.empty()) {
      if (isLetter(rest_.front())) {
        readWord();
      } else if (isDigit(rest_.front())) {
        readBareNumber();
      } else {
        if (rest_.front() != ' ') previous_ = Word::Other;
        rest_.remove_prefix(1);
      }
    }
    if (reading_.step && reading_.step->total == 0) reading_.step->total = totalSteps_;
    if (sawSetting_ && !reading_.hasTrainingLoss) reading_.mentionOnly = true;
  }

 private:
  bool beforeCounters() const { return !reading_.step && !reading_.otherCount; }

  void readWord() {
    std::size_t length = 0;
    while (length < rest_.size() && inWord(rest_[length])) ++length;
    while (rest_[length - 1] == '.') --length;
    const std::string_view name = rest_.substr(0, length);
    rest_.remove_prefix(length);
    const std::uint64_t hash = hashOf(name);
    const Word word = classify(hash);
    if (!readValue(name, word)) noteWord(word, hash);
    previous_ = word;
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
    const bool assigns = takeSeparator(value);
    bool read = false;
    switch (word) {
      case Word::Step:
      case Word::GlobalStep: read = (assigns || name != "it") && readStep(value, word); break;
      case Word::Epoch: read = readEpoch(value); break;
      case Word::TotalSteps: totalSteps_ = takeCount(value).value_or(0); break;
      case Word::LightningVersion: reading_.isLightning = true; break;
      case Word::TrainerSummary: reading_.isSummary = true; break;
      case Word::MainLoss:
      case Word::UsualMetric: read = readMetric(value, name, word); break;
      case Word::Other: read = assigns && readMetric(value, name, word); break;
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
      reading_.step = count;
      reading_.stepIsGlobal = word == Word::GlobalStep;
    }
    // "Step 2/3: load the data" is a stage of a script.
    if (count->total > 0 && count->total < 10 && text.starts_with(": ") && std::ranges::none_of(text, isDigit)) {
      reading_.subject = Subject::SideWork;
    }
    return true;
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
    } else if (word == Word::MainLoss) {
      reading_.hasTrainingLoss = true;
    }
    if (name.size() <= kMaxNameLength && reading_.metrics.size() < kMaxMetricsInLine) {
      reading_.metrics.push_back({name, *value, ofValidation});
    }
    return true;
  }

  void readBareNumber() {
    const auto count = takeFraction(rest_);
    if (!count) {
      while (inWord(at(rest_, 0)) || (at(rest_, 0) == ':' && isDigit(at(rest_, 1)))) rest_.remove_prefix(1);
      return;
    }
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
  Word previous_ = Word::Other;
  std::uint64_t lastWord_ = 0;
  std::int64_t totalSteps_ = 0;
  bool sawSetting_ = false;
  bool sawLossWord_ = false;
};

}  // namespace

void readKeyValues(std::string_view text, Reading& reading) { Scanner(text, reading).run(); }

}  // namespace trainingjob::output
