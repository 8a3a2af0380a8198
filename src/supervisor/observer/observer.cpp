#include "supervisor/observer/observer.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <set>
#include <thread>

#include "api/names.h"
#include "api/timing.h"
#include "base/paths.h"
#include "base/text.h"
#include "supervisor/hosts_file.h"
#include "supervisor/mirroring/own_disk.h"
#include "supervisor/observer/checkpoint_scanner.h"
#include "supervisor/observer/log_keeper.h"
#include "supervisor/observer/open_saves.h"
#include "supervisor/observer/output_reader.h"
#include "supervisor/observer/record_reader.h"
#include "supervisor/observer/report_sender.h"
#include "supervisor/observer/save_wait.h"
#include "supervisor/stacks/process_notes.h"
#include "supervisor/termination_message.h"
#include "supervisor/warm/cache_carrier.h"
#include "supervisor/warm/read_ahead.h"

namespace trainingjob {
namespace {

constexpr Duration kSaveInterval = 10ms;
constexpr Duration kLongestLastScan = 1s;
// No other scan follows a stop, so this one gets longer.
constexpr Duration kLongestScanAfterStop = 3s;
constexpr Duration kLongestLastProgress = 500ms;

ReportClient clientFor(const std::string& url) {
  return {url, variable("TRAINING_REPORT_TOKEN_FILE"), variable("TRAINING_REPORT_CA_FILE")};
}

std::optional<MeetingPlace> meetingPlaceOf(const Assignment& assignment) {
  if (assignment.options.meetingPort == 0 || assignment.chiefHost.empty()) return std::nullopt;
  return MeetingPlace{assignment.chiefHost, assignment.options.meetingPort};
}

// Nothing of ours may end up in the command's output, not even a crash. Nor may we hold its pipes open.
void detachFromKeeper(const std::set<int>& kept) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setsid();
  // OpenSSL writes to sockets without MSG_NOSIGNAL.
  std::signal(SIGPIPE, SIG_IGN);
  const int nowhere = open("/dev/null", O_RDWR);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, standard);
  std::vector<int> inherited;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end; entry != end; entry.increment(error))
    inherited.push_back(parseNumber<int>(entry->path().filename().native()).value_or(0));
  for (const int descriptor : inherited) {
    if (descriptor > STDERR_FILENO && !kept.contains(descriptor)) close(descriptor);
  }
}

// Never destroyed: its threads run until the process exits.
class Observer {
 public:
  explicit Observer(const Assignment& assignment)
      : assignment_(assignment),
        options_(assignment.options),
        shared_(assignment.shared),
        client_(clientFor(options_.settings ? options_.settings->identity.jobUrl : variable("TRAINING_REPORT_URL"))),
        inbox_(assignment.directives, assignment.news, shared_.attempt, assignment.startedBy),
        sender_(options_.settings ? client_.below(reportRoute()) : client_, options_.settings ? &inbox_ : nullptr,
                shared_, VitalsMeter(meetingPlaceOf(assignment), options_.saveSignal())),
        records_(options_.recordDirectories, shared_.startedAt, sender_),
        output_(shared_, options_.pattern.empty() ? Pattern() : Pattern(options_.pattern), options_.secrets),
        mirror_(options_, shared_, sender_, assignment.news),
        scanner_(options_, shared_, sender_, mirror_),
        saveWait_(options_.settings ? options_.settings->saveGrace : 0s, scanner_),
        log_(options_, shared_),
        caches_(options_, shared_) {}

  [[noreturn]] void run() {
    if (assignment_.skipsEarlierOutput) output_.skipToEnd();
    if (shared_.hasCommand && !options_.recordDirectories.empty()) records_.start();
    log_.start();
    requestFirstScan();
    caches_.start(Descriptor(dup(assignment_.ready)), !assignment_.resumeFrom.empty());
    startReadingAhead();
    scanner_.start(Descriptor(assignment_.ready), assignment_.takesOver, assignment_.resumeFrom);
    if (client_.usable() && options_.settings)
      std::thread(&DirectiveInbox::pollForEver, &inbox_, client_.below(kDirectiveRoute)).detach();
    // Before the first report, or an observer that takes over would call an ended command running.
    bool leaving = catchUp();
    if (client_.usable()) std::thread(&ReportSender::run, &sender_).detach();
    while (!leaving) {
      if (awaitReadable(assignment_.news.descriptor(), waitsForSave_ ? kSaveInterval : kQuickCheckInterval))
        assignment_.news.clear();
      leaving = catchUp();
      if (client_.usable() && shared_.hasCommand && !sawEnd_ && sender_.takeCutOffNotice())
        assignment_.cutOffNotice.ring();
    }
    deliverLastNews();
    log_.flush(longestLogFlush());
    _exit(0);
  }

 private:
  Duration longestLogFlush() const { return isInBucket(options_.keptLogsFolder) ? kTimeToAnswer : 250ms; }

  // What the mirror brings is in the cache anyway. In a large job, perhaps only the chief loads the save, and the
  // others' reading would hold it up.
  void startReadingAhead() {
    constexpr int kMostPodsThatRead = 8;
    if (!options_.settings || memberOf(options_, shared_.attempt).rank >= kMostPodsThatRead) return;
    if (!assignment_.resumeFrom.starts_with('/') || shared_.awaitsFiles || assignment_.takesOver) return;
    std::thread(readAhead, assignment_.resumeFrom, [this] {
      return shared_.lastStepNotBefore.load() == Time() && shared_.outcome.get() == nullptr;
    }).detach();
  }

  // A new pod scans without being told, since it may not reach the controller.
  void requestFirstScan() {
    if (!options_.settings || options_.settings->identity.spare) return;
    const PodSettings& settings = *options_.settings;
    const bool startsAtOnce = !settings.standsBy && shared_.attempt == settings.firstAttempt && !assignment_.takesOver;
    if (startsAtOnce || !shared_.hasCommand)
      scanner_.requestScan(settings.firstAttempt, settings.saveMemory.value_or(SaveMemory()));
  }

  // Returns whether the supervisor is leaving, and nothing holds it any more.
  bool catchUp() {
    if (!sender_.isStuck()) shared_.pulse = true;
    // In the reverse of the keeper's order, and before the output, so that each finds all that preceded it.
    const int saveStep = shared_.saveStep;
    const bool leaving = shared_.leaving;
    const int stoppedThrough = shared_.stoppedThrough;
    const Outcome* outcome = shared_.outcome.get();
    if (output_.catchUp())
      sender_.noteOutput(output_.progress(), output_.lastStepNotBefore(), output_.lastFiniteNotBefore());
    followRanks(/*atOnce=*/outcome != nullptr);

    const bool stopped = stoppedThrough != SharedState::kNotStopped;
    followDirective(outcome != nullptr);
    answerAboutSave();
    if (shared_.hasCommand) noteEnd(outcome, stopped, leaving);
    if (shared_.hasCommand && (stopped || leaving)) mirror_.end(*outcome);
    const bool isHeld = shared_.mirrorHoldsPod = mirror_.holdsPod();
    if (!shared_.hasCommand && leaving) composeExitReport(*outcome);
    // After the last scan, so that the save is known by then.
    if (saveStep != SharedState::kNoPlannedSave) sender_.noteSaveStep(static_cast<SaveStep>(saveStep));
    shared_.scanAdvances = scanner_.advances();
    sender_.noteStorage(scanner_.trouble(), shared_.scanAdvances);
    // The next attempt starts from what has arrived, so this one is not over before that.
    if (options_.settings)
      sender_.noteProcess(processReport(outcome, stopped && !isHeld),
                          isHeld ? SharedState::kNotStopped : stoppedThrough);
    return leaving && !isHeld;
  }

  // A torchrun whose rank has exited 0 waits for the other pods, so nothing else would show that.
  void followRanks(bool atOnce) {
    if (!atOnce && since(notesReadAt_) < kCheckInterval) return;
    notesReadAt_ = steadyNow();
    std::error_code none;
    const std::uintmax_t size = std::filesystem::file_size(shared_.hook.of(HookFile::Notes), none);
    if (std::exchange(notesSize_, size) != size)
      sender_.noteLeftRank(rankThatLeft(parseNotes(shared_.hook.read(HookFile::Notes))));
  }

  void followDirective(bool hasEnded) {
    const auto directive = inbox_.lastSeen();
    if (!directive) return;
    mirror_.hear(*directive);
    // The first call also drops what an earlier observer has left.
    if (options_.settings->showsAddresses && std::exchange(addresses_, directive->newAddresses) != addresses_)
      showAddresses(*addresses_, options_.settings->identity.service);
    if (directive->order == Directive::Order::Run && directive->attempt == shared_.attempt) {
      // The first that this process sees is from before it.
      const auto before = std::exchange(saveRequest_, directive->saveRequest);
      if (before && before != saveRequest_ && !saveRequest_->empty()) askToSave(supervisedProcesses());
    }
    const SaveMemory memory = directive->memory.value_or(SaveMemory());
    if (directive->fence) {
      scanner_.requestScan(directive->attempt, memory,
                           Fence(options_.watchedDirectory, options_.settings->identity.jobUid));
    } else if (directive->order == Directive::Order::Scan) {
      scanner_.requestScan(directive->attempt, memory);
    }
    // The controller deletes the pod once it hears that no save is under way.
    const bool isToldToExit = directive->order == Directive::Order::Exit && options_.settings->saveGrace > 0s;
    if (isToldToExit && !hasEnded && !std::exchange(wasToldToExit_, true)) awaitSave();
  }

  void awaitSave() {
    saveWait_.begin(mirror_.otherSaveFolder().value_or(options_.settings ? options_.settings->checkpointDir : ""));
  }

  void answerAboutSave() {
    using enum SaveWait::State;
    const int question = shared_.saveQuestions;
    if (std::exchange(lastQuestion_, question) != question && shared_.saveAnswers != question) awaitSave();
    const SaveWait::State state = saveWait_.update(shared_.lastStepNotBefore);
    shared_.groupIsSaving = sender_.noteSavesBeforeStop(saveWait_.seesSave());
    waitsForSave_ = state == Unsure || state == Saving;
    if (state == NotAsked || state == Unsure) return;
    if (wasToldToExit_) sender_.noteSaving(state == Saving);
    shared_.isSaving = state == Saving;
    shared_.saveWasCutShort = state == CutShort;
    if (state != Saving) shared_.saveAnswers = question;
  }

  void noteEnd(const Outcome* outcome, bool stopped, bool leaving) {
    const bool hasJustEnded = outcome != nullptr && !std::exchange(sawEnd_, true);
    const bool hasJustStopped = stopped && !std::exchange(sawStop_, true);
    if (!hasJustEnded && !hasJustStopped) return;
    const CheckpointScanner::Writer writer = writerAfter(*outcome);
    if (writer == CheckpointScanner::Writer::Finished && !options_.watchedDirectory.empty())
      sender_.noteWriterFinished();
    if (hasJustEnded) records_.finish();
    const bool hasSucceeded = outcome->exitCode == 0 && !outcome->toldToStop;
    scanner_.requestLastScan(writer, hasSucceeded);
    if (hasSucceeded) caches_.removeCopies();
    shared_.pulse = true;
    scanner_.awaitLastScan(stopped || leaving ? kLongestScanAfterStop : kLongestLastScan);
    sender_.countUnsavedSteps();
    if (hasJustEnded) composeExitReport(*outcome);
    // Once it has said that the attempt is stopped, this process can be ended at any moment.
    log_.flush(hasJustStopped ? longestLogFlush() : 0ms);
    writeSmallFile(options_.terminationLog, stopped ? "" : exitReport());
  }

  CheckpointScanner::Writer writerAfter(const Outcome& outcome) {
    constexpr int kBySignal = 128;
    const bool diedOfSignal = outcome.exitCode > kBySignal && outcome.exitCode <= kBySignal + SIGRTMAX;
    const bool sigtermWaited = shared_.saveQuestions > 0 && shared_.saveAnswers == shared_.saveQuestions;
    const bool wasKilled = (diedOfSignal && !(outcome.exitCode == kBySignal + SIGTERM && sigtermWaited)) ||
                           outcome.oomKilled || shared_.graceRanOut || shared_.saveWasCutShort;
    leftSaveOpen_ |= !options_.watchedDirectory.empty() && !findOpenSaves(options_.watchedDirectory).paths.empty();
    return wasKilled || (leftSaveOpen_ && !sigtermWaited) ? CheckpointScanner::Writer::Killed
                                                          : CheckpointScanner::Writer::Finished;
  }

  void composeExitReport(const Outcome& outcome) {
    const bool areWanted = !options_.terminationLog.empty() || outcome.awaitsRestart;
    if (!areWanted || shared_.terminationMessage.get() != nullptr) return;
    const std::string message =
        composeTerminationMessage(options_, shared_, output_.tail(), sender_.cpuCores(),
                                  sender_.unreportedSaves(shared_.attempt), sender_.divergence());
    shared_.terminationMessage.publish([&](auto& text) { text.at(message.copy(text.data(), text.size() - 1)) = '\0'; });
  }

  const char* exitReport() const {
    const auto* message = shared_.terminationMessage.get();
    return message != nullptr ? message->data() : "";
  }

  ProcessReport processReport(const Outcome* outcome, bool stopped) const {
    ProcessReport process{.attempt = shared_.attempt};
    if (outcome != nullptr && outcome->awaitsRestart) {
      process.state = ProcessReport::State::Ended;
      process.exitCode = outcome->exitCode;
      process.terminationMessage = exitReport();
    }
    if (stopped) process.state = ProcessReport::State::Stopped;
    return process;
  }

  void deliverLastNews() {
    const SteadyTime startedAt = steadyNow();
    constexpr Duration kLongest = keeper::kLongestFarewell - kLongestLastScan;
    // On slow storage, the last save or the removal of the kept copy may still be to come.
    while (scanner_.trouble().empty() && !scanner_.awaitLastScan(kQuickCheckInterval) &&
           since(startedAt) < kLongest / 2)
      shared_.pulse = true;
    const Duration limit = sender_.holdsCheckpoint() ? kLongest : since(startedAt) + kLongestLastProgress;
    while (client_.usable() && !sender_.flush(kQuickCheckInterval) && since(startedAt) < limit) shared_.pulse = true;
  }

  const Assignment& assignment_;
  const SupervisorOptions& options_;
  SharedState& shared_;
  ReportClient client_;
  DirectiveInbox inbox_;
  ReportSender sender_;
  RecordReader records_;
  OutputReader output_;
  MirrorRunner mirror_;
  CheckpointScanner scanner_;
  SaveWait saveWait_;
  LogKeeper log_;
  CacheCarrier caches_;
  SteadyTime notesReadAt_;
  std::uintmax_t notesSize_ = 0;
  int lastQuestion_ = 0;
  std::optional<std::string> saveRequest_;
  std::optional<ByName<std::string>> addresses_;
  bool wasToldToExit_ = false;
  bool waitsForSave_ = false;
  bool leftSaveOpen_ = false;
  bool sawEnd_ = false;
  bool sawStop_ = false;
};

}  // namespace

void observe(const Assignment& assignment) {
  detachFromKeeper(
      {assignment.news.descriptor(), assignment.cutOffNotice.descriptor(), assignment.ready, assignment.directives});
  Observer(assignment).run();
}

}  // namespace trainingjob
