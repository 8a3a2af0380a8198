#include "diagnosis/log_lines.h"

#include <algorithm>

#include "base/text.h"
#include "diagnosis/pattern_set.h"

namespace trainingjob {
namespace {

struct ShapePattern {
  Shape shape;
  std::string_view pattern;
};

constexpr ShapePattern kShapePatterns[] = {
    {Shape::TracebackStart, R"(Traceback \(most recent call last\):?[^\w]*$)"},
    {Shape::Frame, R"(^File "[^"]*", line \d+)"},
    {Shape::NativeFrame, R"(^(frame #\d+|@ +0x|\[bt\] |#\d+ +0x|Exception raised from |\[Previous line rep|[~^]+$))"},
    {Shape::Exception, R"(^([\w<>]+\.)*_?[A-Z]\w*(Error|Exception|Interrupt)(\([\w.]+\))?(:|$)|^Exception:)"},
    {Shape::NameAndText, R"(^([\w<>]+\.)+\w+(:|$)|^_?[A-Z]\w*[a-z]\w*(:|$))"},
    {Shape::CauseLink, "was the direct cause of the following exception"},
    {Shape::ContextLink, "another exception occurred:"},

    {Shape::Abort, R"(terminate called |^libc\+\+abi.*terminating|^Fatal Python error|^panic: |' panicked at)"},
    {Shape::Abort, R"(^F\d{4} |^\[F\d* |^[\d :.-]*: F \S+:\d+\]|\] (assertion|Check) failed)"},
    {Shape::IgnoredNext, "Exception ignored |^Error in (atexit|sys.excepthook)|^--- Logging error ---"},
    {Shape::ThreadNext, R"(Exception in (thread|callback) |exception was never retrieved|^Process [\w-]+-[\d:]+:$)"},

    {Shape::Record, R"(^\[?(\d{4}[-/]\d\d[-/]\d\d|\d\d/\d\d/\d{4}|\d\d:\d\d:\d\d|[DIWEF]\d{3,4} |[IWE] ))"},
    {Shape::Record, R"(^\[?(DEBUG|INFO|WARNING|WARN|ERROR|CRITICAL)\b|^wandb: |NCCL (INFO|WARN)|\w+Warning: |^\++ )"},
    {Shape::Harmless, R"(\b(DEBUG|INFO|WARNING|WARN)\b|Warning: |^(?i:warn(ing)?)\b|^\[?[DIW]\d{3,4} |^\[[IW] )"},
    {Shape::Harmless, R"(: [IW] \S+:\d+\]|^wandb: |^\++ |^warnings\.warn|^(Hint|Tip|Note):)"},
    {Shape::CarriesOn, R"((?i)\b(retrying|will retry|retry (in|loop|\d+)|falling back|skipping|continuing)\b)"},
    {Shape::CarriesOn, R"((?i)\b(ignoring|non-fatal|reconnected|recovered|(reducing|halving) (the )?batch)\b)"},
    {Shape::Progress, R"((?i)\b(step|epoch|iter|iteration|batch)[ =:\[]+\d+|\bloss'?[ =:]+\d)"},

    // torchrun, DeepSpeed, accelerate, mp.spawn, Open MPI, MPICH, Horovod and Slurm.
    {Shape::Launcher, R"(ChildFailedError|^Root Cause \(first|^\S+ FAILED$|^error_file *:|^traceback *: (To|Signal))"},
    {Shape::Launcher, R"(^(time|host|rank) +: |^Failures:$|^<NO_OTHER_FAILURES>|^\[\d+\]:$|^[=-]{20,}$)"},
    {Shape::Launcher,
     R"(Sending process \d+ closing signal|sigkill_handler|Killing subprocess \d|Terminating process \d)"},
    {Shape::Launcher, R"(CalledProcessError: Command .*(python|torchrun|deepspeed|mpirun)|ProcessRaisedException)"},
    {Shape::Launcher, R"((mpirun|mpiexec|[op]rterun|Horovod) (detected|noticed)|^(thus causing )?the job to be term)"},
    {Shape::Launcher, R"(Primary job +terminated|^a non-zero exit code|^Process name: |MPI_ABORT was)"},
    {Shape::Launcher, R"(^srun: |BAD TERMINATION OF ONE)"},
    {Shape::Launcher,
     R"(^Proc: \[\[|^Errorcode: |^NOTE: invoking MPI_ABORT|^You may or may not see|^exactly when Open MPI)"},
    {Shape::Launcher,
     R"(has exited due to process rank|This may have caused other processes|^terminated by signals sent)"},
    {Shape::Launcher,
     R"(\] \*\*\* +(An error occurred in Socket closed|reported by process|on a NULL comm|Unknown error))"},
    {Shape::Launcher, R"(\] \*\*\* +(MPI_ERRORS_ARE_FATAL|and MPI will try|and potentially your))"},
    {Shape::Launcher,
     R"(^\[(proxy:[\d:]+|mpiexec)@|^= +(PID|RANK|EXIT CODE|CLEANING UP|YOU CAN IGNORE)|called MPI_Abort)"},
    {Shape::Launcher, R"(^YOUR APPLICATION TERMINATED|^This typically refers to a problem|^Please see the FAQ page)"},
    {Shape::ChildExit,
     R"(^exitcode *: |failed \(exitcode: |exits with return code|ProcessExitedException|^Exit code: )"},
    {Shape::ChildSignal, R"(^exitcode *: -(4|7|8|9|11)\b|failed \(exitcode: -(4|7|8|9|11)\)|code = -(4|7|8|9|11)\b)"},
    {Shape::ChildSignal, R"((terminated with signal |died with <Signals\.)SIG(KILL|SEGV|BUS|ILL|FPE))"},
    {Shape::ChildSignal, R"(^traceback *: Signal (4|7|8|9|11) |exited on signal (4|7|8|9|11)\b)"},
    // Open MPI 5 breaks the line after "exited on".
    {Shape::ChildSignal, R"(^signal (4|7|8|9|11)( \(.*\))?\.$)"},
    {Shape::ChildSignal, R"(^srun: error: .*: (Killed|Segmentation fault|Bus error))"},
};

const PatternSet& shapePatterns() {
  static const PatternSet patterns = [] {
    std::vector<std::string_view> all;
    for (const ShapePattern& each : kShapePatterns) all.push_back(each.pattern);
    return PatternSet(all);
  }();
  return patterns;
}

std::string_view takePrefix(std::string_view& text, const RE2& prefix) {
  re2::StringPiece found;
  if (!prefix.Match(text, 0, text.size(), RE2::ANCHOR_START, &found, 1)) return {};
  text.remove_prefix(found.size());
  return {found.data(), found.size()};
}

LogLine readLine(std::string_view text) {
  static const RE2 timestamp(R"(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d) (?:std(?:out|err) [FP] )?)", byteOptions());
  // Of PyTorch, torchrun --tee, mpirun --tag-output, srun --label, pdsh and Ray.
  static const RE2 rank(R"((?:(?:\[[a-z_]+ ?\d+\]:|\[\d+(?:,\d+)?\]<std(?:out|err)>:| {0,3}\d{1,4}: |)"
                        R"([\w.-]*(?:worker|node|host|gpu|master)[\w.-]*\d: |\d+\.\d+\.\d+\.\d+: |)"
                        R"(\([\w ]*pid=\d+[^)]*\) ) ?)+)",
                        byteOptions());
  takePrefix(text, timestamp);
  const std::string_view prefix = trim(takePrefix(text, rank));
  LogLine line{.source = std::string(prefix)};
  // An exception group draws a margin of bars.
  line.indent = std::min(text.find_first_not_of(" \t|"), text.size());
  // Ray ends a line so when several actors have printed it.
  line.text = trim(text.substr(0, text.find(" [repeated ", line.indent)).substr(line.indent));
  if (line.text.empty()) return line;
  for (const int index : shapePatterns().matches(line.text)) {
    line.shapes.set(static_cast<std::size_t>(kShapePatterns[index].shape));
  }
  return line;
}

}  // namespace

std::vector<LogLine> readLines(std::string_view log) {
  std::string plain = withoutEscapes(log);
  std::ranges::replace(plain, '\r', '\n');
  std::vector<LogLine> lines;
  for (const std::string_view text : split(plain, '\n')) {
    if (text.empty()) continue;
    LogLine line = readLine(text);
    if (!line.text.empty()) lines.push_back(std::move(line));
  }
  return lines;
}

}  // namespace trainingjob
