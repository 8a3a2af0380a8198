#include "supervisor/output/output_parser.h"

#include <array>
#include <bit>

#include "base/text.h"
#include "protocol/report.h"
#include "supervisor/output/column_table.h"
#include "supervisor/output/custom_pattern.h"
#include "supervisor/output/drawn_bar.h"
#include "supervisor/output/keras.h"
#include "supervisor/output/key_values.h"
#include "supervisor/output/line_splitter.h"
#include "supervisor/output/metric_recorder.h"
#include "supervisor/output/move_detector.h"
#include "supervisor/output/python_errors.h"
#include "supervisor/output/rank_prefix.h"
#include "supervisor/output/scanning.h"
#include "supervisor/output/step_tracker.h"
#include "supervisor/output/tqdm.h"

namespace trainingjob {

using namespace output;

namespace {

// Such as "  accuracy: 0.9", and not a sentence that has a number in it.
bool isOnlyAValue(std::string_view line) {
  line = trim(line);
  const std::size_t separator = line.find_first_of(":=");
  return separator != std::string_view::npos && std::ranges::count(line.substr(0, separator), ' ') <= 2 &&
         !contains(trim(line.substr(separator + 1)), " ");
}

// Where the counters of the line stand or, if it has none, its losses.
std::uint64_t positionOf(const Reading& reading) {
  std::uint64_t position = addToHash(kEmptyHash, reading.epoch.value_or(Count{}).done);
  if (reading.step) return addToHash(position, reading.step->done);
  position = addToHash(position, std::bit_cast<std::uint64_t>(reading.epochsDone.value_or(0)));
  if (reading.epoch || reading.epochsDone || reading.metrics.empty()) return position;
  return addToHash(position, std::bit_cast<std::uint64_t>(reading.metrics.front().value));
}

}  // namespace

class OutputParser::State {
 public:
  State(const Pattern& custom, Secrets secrets) : custom_(custom), secrets_(std::move(secrets)) {}

  void feed(Stream stream, std::string_view bytes) {
    PerStream& state = streams_[static_cast<std::size_t>(stream)];
    while (const auto line = state.splitter.next(bytes)) read(*line, state.traceback);
  }

  void skip(Stream stream) { streams_[static_cast<std::size_t>(stream)].splitter.dropLine(); }
  const ParsedProgress& progress() const { return progress_; }

 private:
  struct PerStream {
    LineSplitter splitter;
    TracebackFilter traceback;
  };

  void read(const Line& line, TracebackFilter& traceback) {
    std::string_view text = line.text;
    const auto rank = takeRankPrefix(text);
    if (!line.barStats && traceback.isFrame(text)) return;
    if (readCustom(line.text)) return;

    reading_.clear();
    if (line.barStats) {
      const std::string_view stats = line.text.substr(*line.barStats);
      if (const auto description = readTqdm(text.substr(0, text.size() - stats.size()), stats, reading_))
        return onBar(*description, line, rank);
    }
    if (readKerasBar(text, reading_)) {
      // Keras draws only when it has finished a batch.
      const bool changed = changes(rank) || reading_.step->total == 1;
      apply(follows(rank) ? tracker_.onKerasBar(reading_, line.endsInNewline) : Effect::None, changed, /*isBar=*/true);
    } else if (const auto description = readDrawnBar(text, reading_)) {
      onBar(*description, line, rank);
    } else if (const std::string_view exception = exceptionIn(text); !exception.empty()) {
      progress_.lastError = printable(secrets_.mask(exception), kMaxErrorBytes);
    } else if (!table_.takeHeading(text)) {
      readLogLine(text, rank);
    }
  }

  void onBar(std::string_view description, const Line& line, std::optional<std::int64_t> rank) {
    if (description.ends_with(':')) description.remove_suffix(1);
    if (Reading row; table_.readRow(description, row)) {
      reading_.epoch = row.epoch;
      reading_.subject = Subject::Training;
      reading_.metrics = std::move(row.metrics);
    }
    const bool changed = changes(rank) && !reading_.isFirstDraw;
    apply(follows(rank) ? tracker_.onTqdmBar(reading_, line.belowAnotherBar) : Effect::None, changed, /*isBar=*/true);
  }

  // True if the pattern gave the step, which leaves nothing to guess about the line.
  bool readCustom(std::string_view text) {
    reading_.clear();
    if (!custom_.read(text, reading_)) return false;
    reading_.name = hashOf("custom");
    const bool hasStep = reading_.step.has_value();
    apply(hasStep ? tracker_.onCustomMatch(reading_) : Effect::Shown, changes(std::nullopt));
    return hasStep;
  }

  void readLogLine(std::string_view text, std::optional<std::int64_t> rank) {
    if (!table_.readRow(text, reading_)) readKeyValues(text, reading_);
    // Some scripts give each of a step's metrics a line of its own, below the step.
    const bool isBelowStep = std::exchange(isInStep_, false) && reading_.metrics.size() == 1 && !reading_.step &&
                             !reading_.epoch && !reading_.otherCount && !reading_.mentionOnly && isOnlyAValue(text);
    if (reading_.waits && !reading_.hasTrainingLoss) return;
    isInStep_ = isBelowStep || (reading_.step && reading_.metrics.empty() && !reading_.mentionOnly);
    if (isBelowStep && !reading_.hasTrainingLoss && !reading_.hasValidationMetric)
      return apply(follows(rank) ? Effect::Shown : Effect::None, false);
    const bool aboutTraining = reading_.hasTrainingLoss || reading_.epoch || reading_.subject == Subject::Training;
    if (reading_.mentionOnly || (!reading_.step && reading_.otherCount && !aboutTraining)) {
      noteStrayCount(reading_.step ? reading_.step : reading_.otherCount, rank);
      return;
    }
    if (!reading_.step && reading_.otherCount) {
      reading_.step = reading_.otherCount;
      if (!reading_.hasTrainingLoss && !reading_.epoch) reading_.subject = Subject::SideWork;
    }
    const bool hasCounter = reading_.step || reading_.epoch || reading_.epochsDone;
    if (!hasCounter && !reading_.hasTrainingLoss && !reading_.hasValidationMetric) return;
    reading_.name = addToHash(addToHash(kEmptyHash, reading_.step.has_value()), reading_.hasTrainingLoss);
    reading_.name = addToHash(reading_.name, reading_.subject == Subject::SideWork);
    const bool onlyStarts = reading_.step && reading_.step->done == 0 && reading_.metrics.empty();
    // The first epoch's heading comes before a compilation that can take long.
    const bool firstHeading =
        !reading_.step && reading_.epoch && reading_.metrics.empty() && !std::exchange(sawHeading_, true);
    const bool changed = changes(rank) && !onlyStarts && !firstHeading;
    apply(follows(rank) ? tracker_.onLogLine(reading_) : Effect::None, changed);
  }

  // One number alone may be anything, but one that grows or starts again is a counter, and not a gauge.
  void noteStrayCount(std::optional<Count> count, std::optional<std::int64_t> rank) {
    if (!count) return;
    const std::uint64_t done = count->done;
    const std::uint64_t name = nameOfCounter(count->total, rank);
    const auto highest = moves_.exchange(name, done);
    const bool wobbles = highest && done <= *highest && done >= *highest / 2;
    if (wobbles) moves_.exchange(name, *highest);
    apply(Effect::None, highest && !wobbles);
  }

  std::uint64_t nameOfCounter(std::int64_t total, std::optional<std::int64_t> rank) const {
    return addToHash(addToHash(reading_.name, total), rank.value_or(-1));
  }

  bool changes(std::optional<std::int64_t> rank) {
    const std::uint64_t position = positionOf(reading_);
    return moves_.exchange(nameOfCounter(reading_.step.value_or(Count{}).total, rank), position) != position;
  }

  // Ranks run a little apart, so only the first to show a step is followed.
  bool follows(std::optional<std::int64_t> rank) {
    if (!followedRank_ && reading_.step && reading_.subject != Subject::SideWork) followedRank_ = rank;
    return !rank || !followedRank_ || rank == followedRank_;
  }

  void apply(Effect effect, bool changed, bool isBar = false) {
    if (changed || effect == Effect::Advanced) ++progress_.moves;
    if (effect == Effect::None) return;
    if (effect == Effect::Advanced) {
      ++progress_.steps;
      progress_.lastError.clear();
    }
    Numbers numbers = metrics_.record(reading_, progress_.metrics);
    numbers.mayBeStale = isBar;
    const auto overall = tracker_.overall();
    if (overall && overall->done != progress_.step && effect == Effect::Advanced)
      progress_.trail.note(progress_.trail.first ? progress_.step : std::nullopt, overall->done);
    progress_.step = overall ? std::optional(overall->done) : std::nullopt;
    if (!reading_.isSummary) progress_.numbers.note(progress_.step, numbers);
    const bool hasTotal = overall && overall->total > 0 && overall->total >= overall->done;
    progress_.totalSteps = hasTotal ? std::optional(overall->total) : std::nullopt;
  }

  std::array<PerStream, 2> streams_;
  CustomPattern custom_;
  Secrets secrets_;
  ColumnTable table_;
  Reading reading_;  // kept for its capacity
  MoveDetector moves_;
  bool sawHeading_ = false;
  bool isInStep_ = false;  // the last line was a bare step, or one of its metrics
  StepTracker tracker_;
  MetricRecorder metrics_;
  std::optional<std::int64_t> followedRank_;
  ParsedProgress progress_;
};

OutputParser::OutputParser(const Pattern& custom, const Secrets& secrets)
    : state_(std::make_unique<State>(custom, secrets)) {}
OutputParser::~OutputParser() = default;

void OutputParser::feed(Stream stream, std::string_view bytes) { state_->feed(stream, bytes); }
void OutputParser::skip(Stream stream) { state_->skip(stream); }
const ParsedProgress& OutputParser::progress() const { return state_->progress(); }

}  // namespace trainingjob
