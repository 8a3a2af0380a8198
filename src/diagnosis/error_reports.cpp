#include "diagnosis/error_reports.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "base/text.h"

namespace trainingjob {
namespace {

using Kind = ErrorReport::Kind;

// Other local ranks may take a few more steps before their launcher stops them.
constexpr int kStepsThatOutliveARank = 4;

bool isLauncher(const LogLine& line) {
  return line.is(Shape::Launcher) || line.is(Shape::ChildExit) || line.is(Shape::ChildSignal);
}

// A bar is drawn once more when its program dies, so it proves nothing.
bool isStep(const LogLine& line) {
  return line.is(Shape::Progress) && !contains(line.text, "%|") && !contains(line.text, "it/s") &&
         !contains(line.text, "s/it") && !line.text.starts_with("wandb") && !contains(line.text, "rror") &&
         !contains(line.text, "ERROR") && !contains(line.text, "fail");
}

// Reads the lines of one local rank.
class RankReader {
 public:
  explicit RankReader(bool launched) : stepsToOutlive_(launched ? kStepsThatOutliveARank : 1) {}

  void read(const LogLine& line) {
    if (line.is(Shape::CauseLink) || line.is(Shape::ContextLink)) {
      link(line.is(Shape::CauseLink));
    } else if (line.is(Shape::TracebackStart) && !line.is(Shape::Exception)) {
      if (state_ != State::Frames || !error().frames.empty()) open(announcedKind(line), State::Frames);
    } else if (line.is(Shape::Frame)) {
      if (state_ == State::Outside) open(announcedKind(line), State::Frames);
      if (line.text.ends_with(" in __del__") && state_ == State::Frames) reports_.back().kind = Kind::Dismissed;
      error().frames.push_back(&line);
    } else if (line.is(Shape::NativeFrame) || isSourceCode(line)) {
      return;
    } else if (isLauncher(line)) {
      state_ = State::Outside;
      if (contains(line.text, "Out Of Memory")) loose_.push_back(&line);
    } else if (state_ == State::Frames && (line.is(Shape::Exception) || line.is(Shape::NameAndText))) {
      state_ = State::Message;
      error().message.push_back(&line);
    } else if (line.is(Shape::Exception) || line.is(Shape::Abort)) {
      open(line.is(Shape::Abort) ? Kind::Abort : announcedKind(line), State::Message);
      error().message.push_back(&line);
    } else if (state_ == State::Message && continuesMessage(line)) {
      error().message.push_back(&line);
    } else {
      readLoose(line);
    }
    previous_ = &line;
  }

  void addTo(ErrorReports& found) {
    for (ErrorReport& report : reports_) {
      while (!report.chain.empty() && report.chain.back().message.empty()) report.chain.pop_back();
      if (!report.chain.empty()) found.reports.push_back(std::move(report));
    }
    found.loose.insert(found.loose.end(), loose_.begin(), loose_.end());
  }

 private:
  enum class State { Outside, Frames, Message };

  RaisedError& error() { return reports_.back().chain.back(); }

  void open(Kind kind, State state) {
    // An error that follows word of a retry was logged by that retry, unless it is the last.
    if (followsRetry_ && kind == Kind::Exception && steps_ == 0) reports_.back().kind = Kind::Background;
    followsRetry_ =
        kind == Kind::Exception && state_ == State::Outside && previous_ != nullptr && previous_->is(Shape::CarriesOn);
    reports_.push_back({.kind = kind, .chain = {RaisedError{}}});
    state_ = state;
    steps_ = 0;
  }

  void link(bool wraps) {
    if (reports_.empty()) {
      open(Kind::Exception, State::Message);
      error().message = loose_;
    }
    reports_.back().chain.push_back({.wrapsPrevious = wraps});
    state_ = State::Frames;
  }

  Kind announcedKind(const LogLine& line) const {
    if (line.is(Shape::TracebackStart) && line.is(Shape::Harmless)) return Kind::Dismissed;
    if (line.text.starts_with("Original Traceback") && state_ == State::Message) return reports_.back().kind;
    if (previous_ == nullptr) return Kind::Exception;
    if (previous_->is(Shape::IgnoredNext)) return Kind::Dismissed;
    if (previous_->is(Shape::ThreadNext)) return Kind::Background;
    return Kind::Exception;
  }

  bool isSourceCode(const LogLine& line) {
    return state_ != State::Outside && previous_->is(Shape::Frame) && line.indent > previous_->indent &&
           !line.is(Shape::Exception);
  }

  static bool continuesMessage(const LogLine& line) {
    return !line.is(Shape::Record) && !line.is(Shape::IgnoredNext) && !line.is(Shape::ThreadNext) && !isStep(line) &&
           !(line.is(Shape::CarriesOn) && line.text.size() < 100);
  }

  void readLoose(const LogLine& line) {
    if (state_ == State::Frames && !isStep(line)) {
      if (line.indent == 0) loose_.push_back(&line);
      return;
    }
    if (state_ == State::Message && line.is(Shape::CarriesOn)) reports_.back().kind = Kind::Background;
    state_ = State::Outside;
    if (!isStep(line)) {
      loose_.push_back(&line);
    } else if (++steps_ >= stepsToOutlive_) {
      loose_.clear();
      for (; outlived_ < reports_.size(); ++outlived_) {
        if (reports_[outlived_].kind != Kind::Abort) reports_[outlived_].kind = Kind::Dismissed;
      }
    }
  }

  int stepsToOutlive_;
  int steps_ = 0;
  bool followsRetry_ = false;
  std::size_t outlived_ = 0;
  State state_ = State::Outside;
  const LogLine* previous_ = nullptr;
  std::vector<ErrorReport> reports_;
  Lines loose_;
};

}  // namespace

ErrorReports findErrorReports(const std::vector<LogLine>& lines) {
  ErrorReports found;
  for (const LogLine& line : lines) {
    found.launched = found.launched || (isLauncher(line) && !line.text.starts_with("--") && line.text[0] != '=');
    // torchrun lists the first failure last.
    if (line.is(Shape::ChildExit)) found.childSignal = nullptr;
    if (line.is(Shape::ChildSignal)) found.childSignal = &line;
  }
  std::map<std::string_view, RankReader> ranks;
  const LogLine* lastStep = nullptr;
  for (const LogLine& line : lines) {
    ranks.try_emplace(line.source, found.launched).first->second.read(line);
    if (isStep(line)) lastStep = &line;
  }
  for (auto& [source, reader] : ranks) reader.addTo(found);

  const auto position = [](const ErrorReport& report) { return report.chain.back().message.front(); };
  std::ranges::sort(found.reports, {}, position);
  std::ranges::sort(found.loose);
  // PyTorch prefixes a rank's errors but not its steps.
  if (lastStep != nullptr && !found.launched) {
    std::erase_if(found.loose, [&](const LogLine* line) { return line < lastStep; });
  }
  return found;
}

}  // namespace trainingjob
