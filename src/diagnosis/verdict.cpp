#include "diagnosis/verdict.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "diagnosis/pattern_set.h"

namespace trainingjob {
namespace {

bool mentions(const Lines& lines, const RE2& pattern) {
  return std::ranges::any_of(lines, [&](const LogLine* line) { return RE2::PartialMatch(line->text, pattern); });
}

// A connection with one of these in sight did not lead to another replica.
const RE2& clientNames() {
  static const RE2 names(
      R"(boto|s3fs|s3transfer|gcsfs|fsspec|google[./](cloud|api_core|auth)|googleapis|azure|huggingface|datasets/|)"
      R"(urllib|urlopen|requests[./]|aiohttp|http[x./]|httpcore|pyarrow|tensorstore|wandb|mlflow|redis|psycopg|)"
      R"(pymongo|sqlalchemy|webdataset|file_io|multiprocessing/(connection|managers)|(s3|gs|https?|hdfs)://\w+[^ ]*$|)"
      R"((s3|gs|hdfs)://|:443\b|\[Errno \d+\] [\w ]+: '/|^(curl|wget|fatal):)",
      byteOptions());
  return names;
}

Verdict verdictOf(const SignatureGroup& group, const LogLine& line, bool clientInSight) {
  Verdict verdict{.cause = group.cause, .evidence = group.evidence, .line = &line};
  if (group.evidence == Evidence::Connection)
    verdict.evidence = clientInSight ? Evidence::Specific : Evidence::LostPeer;
  return verdict;
}

// Ranks generate code into a cache while others import it, and start the helper services of their loggers at once. An
// error there is not the script's, whatever its type.
bool aroseInSharedCode(const Verdict& verdict, const RaisedError& error) {
  static const RE2 generated(R"(transformers_modules|torchinductor_|/\.triton/|)"
                             R"(/(triton/runtime/cache|_inductor/codecache|dynamic_module_utils|filelock/\w+)\.py|)"
                             R"([./]jit[./](module_|core\.py|cpp_ext)|/wandb/sdk/(lib/)?service/)",
                             byteOptions());
  if (verdict.evidence != Evidence::Certain && verdict.evidence != Evidence::TypeOnly) return false;
  const auto innermost = std::find_if(error.frames.rbegin(), error.frames.rend(),
                                      [](const LogLine* line) { return contains(line->text, "File \""); });
  return RE2::PartialMatch(verdict.line->text, generated) ||
         (innermost != error.frames.rend() && RE2::PartialMatch((*innermost)->text, generated));
}

// The same words mean something else in some places.
Verdict inLightOfFrames(Verdict verdict, const RaisedError& error, const SignatureGroup& group) {
  static const RE2 sharesMemory(R"(multiprocessing/(synchronize|shared_memory|heap)\.py|_share_(fd|filename))",
                                byteOptions());
  static const RE2 receivesBatch(R"(resource_sharer\.py|in rebuild_(storage|ndarray))", byteOptions());
  static const RE2 network(R"(/(ssl|socket|http/client)\.py|/(urllib3|aiohttp|httpcore)/|elastic/rendezvous/)",
                           byteOptions());
  if (verdict.cause == Cause::Permanent && aroseInSharedCode(verdict, error)) return {.line = verdict.line};
  if (verdict.evidence == Evidence::Certain || error.frames.empty()) return verdict;
  const std::string& text = verdict.line->text;
  const bool refused = group.evidence == Evidence::Connection;
  if (contains(text, "No space left") && mentions(error.frames, sharesMemory)) {
    return {Cause::SharedMemory, Evidence::Specific, verdict.line};
  }
  // The worker that made the batch is dead, most often of a full /dev/shm.
  if ((refused || text.starts_with("FileNotFoundError")) && mentions(error.frames, receivesBatch)) {
    return {refused ? Cause::SharedMemory : Cause::Unknown, Evidence::Symptom, verdict.line};
  }
  if (verdict.evidence == Evidence::TypeOnly && RE2::PartialMatch(error.frames.back()->text, network)) {
    return {.line = verdict.line};
  }
  return verdict;
}

Verdict judgeError(const RaisedError& error, bool clientInSight) {
  if (error.message.empty()) return {};
  const SignatureGroup* best = nullptr;
  const LogLine* bestLine = error.message.front();
  for (const LogLine* line : error.message) {
    const SignatureGroup* group = findSignature(line->text);
    if (best == nullptr && line->text.starts_with("what():")) bestLine = line;
    if (group == nullptr || (best != nullptr && group >= best)) continue;
    // What follows a message may be no part of it, so it cannot make a passing failure a lasting one.
    const bool namesMistake = group->cause == Cause::Permanent && best != nullptr;
    if (namesMistake && best->cause == Cause::Transient && best->evidence != Evidence::Symptom) continue;
    best = group;
    bestLine = line;
  }
  if (best == nullptr) return {.line = bestLine};
  return inLightOfFrames(verdictOf(*best, *bestLine, clientInSight), error, *best);
}

bool explains(const Verdict& earlier, const Verdict& later, bool wrapped) {
  if (later.blamesResource()) return false;
  if (earlier.blamesResource()) return !earlier.recurs() || later.cause != Cause::Transient;
  if (earlier.cause == Cause::Unknown) {
    return earlier.evidence == Evidence::Symptom && later.evidence == Evidence::TypeOnly;
  }
  // A handler that trips over a passing failure is not reached the next time.
  if (!earlier.recurs()) return later.recurs() || later.cause == Cause::Unknown;
  // Programs catch errors on purpose, so one that was merely being handled proves little.
  return later.cause == Cause::Unknown &&
         ((wrapped && later.evidence == Evidence::None) || earlier.evidence == Evidence::Specific);
}

}  // namespace

Verdict judgeLine(const LogLine& line) {
  const SignatureGroup* group = findSignature(line.text);
  if (group == nullptr) return {.line = &line};
  return verdictOf(*group, line, RE2::PartialMatch(line.text, clientNames()));
}

Verdict judgeReport(const ErrorReport& report) {
  const bool clientInSight = std::ranges::any_of(report.chain, [](const RaisedError& error) {
    return mentions(error.frames, clientNames()) || mentions(error.message, clientNames());
  });
  Verdict verdict;
  for (const RaisedError& error : report.chain) {
    const Verdict later = judgeError(error, clientInSight);
    if (!explains(verdict, later, error.wrapsPrevious)) verdict = later;
  }
  const RaisedError& first = report.chain.front();
  const bool startIsCutOff = first.message.empty() || (first.frames.empty() && report.chain.size() > 1 &&
                                                       !first.message.front()->is(Shape::Exception));
  if (startIsCutOff && verdict.evidence == Evidence::TypeOnly) return {.line = verdict.line};
  return verdict;
}

}  // namespace trainingjob
