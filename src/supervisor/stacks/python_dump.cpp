#include "supervisor/stacks/python_dump.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/text.h"
#include "protocol/stacks.h"

namespace trainingjob {
namespace {

constexpr std::size_t kInnermostFramesShown = 5;

// Empty for the user's own.
std::string pathInLibrary(const std::string& file) {
  static const RE2 kLibrary(R"(^(?:.*/(?:site|dist)-packages/|.*/lib(?:64)?/python\d[\d.]*t?/)(.*)|^(<frozen .*))");
  std::string installed, frozen;
  RE2::PartialMatch(file, kLibrary, &installed, &frozen);
  return installed + frozen;
}

bool isIn(const PythonThread& thread, std::string_view file, std::string_view function) {
  return std::ranges::any_of(thread.frames, [&](const PythonFrame& frame) {
    return frame.function == function && frame.file.ends_with(file);
  });
}

std::string describeFrame(const PythonFrame& frame, std::string_view file) {
  return printable(frame.function + " (" + std::string(lastBytes(file, 100)) + ":" + frame.line + ")", kMaxPlaceBytes);
}

std::optional<PythonFrame> frameIn(std::string_view line) {
  static const RE2 kFrame(R"re(\s+File "(.*)", line (\d+|\?+) in (.*))re");
  PythonFrame frame;
  if (!RE2::FullMatch(std::string(line), kFrame, &frame.file, &frame.line, &frame.function)) return std::nullopt;
  return frame;
}

}  // namespace

bool PythonFrame::isUsers() const { return pathInLibrary(file).empty(); }

bool PythonThread::hasUserFrame() const { return std::ranges::any_of(frames, &PythonFrame::isUsers); }

bool PythonThread::isDataWorker() const { return isIn(*this, "torch/utils/data/_utils/worker.py", "_worker_loop"); }

bool PythonThread::awaitsData() const { return isIn(*this, "torch/utils/data/dataloader.py", "_get_data"); }

std::string PythonThread::place() const {
  if (frames.empty()) return "";
  auto frame = std::ranges::find_if(frames, &PythonFrame::isUsers);
  // The user's code may be installed, and be started by a script of a few lines or by `python -m`.
  if (frame == frames.end() || contains(frame->file, "/bin/")) {
    frame = std::ranges::find_if(frames, [](const PythonFrame& each) {
      return contains(each.file, "-packages/") && !contains(each.file, "-packages/torch/");
    });
  }
  if (frame == frames.end()) frame = frames.begin();
  return describeFrame(*frame, std::string_view(frame->file).substr(frame->file.rfind('/') + 1));
}

std::string PythonThread::text() const {
  const auto write = [&](bool all) {
    std::string lines;
    for (std::size_t i = 0; i < frames.size(); ++i) {
      const std::string inLibrary = pathInLibrary(frames[i].file);
      if (all || i < kInnermostFramesShown || inLibrary.empty()) {
        lines += describeFrame(frames[i], inLibrary.empty() ? frames[i].file : inLibrary) + "\n";
      } else if (!lines.ends_with("...\n")) {
        lines += "...\n";
      }
    }
    return lines;
  };
  std::string lines = write(true);
  if (lines.size() >= kMaxFramesBytes) lines = write(false);
  if (lines.size() >= kMaxFramesBytes) lines.resize(lines.rfind('\n', kMaxFramesBytes - 2) + 1);
  return lines;
}

std::vector<PythonThread> parsePythonDump(std::string_view dump) {
  std::vector<PythonThread> threads;
  bool inherited = false;
  for (const std::string_view line : split(dump, '\n')) {
    if (line.starts_with("Thread 0x") || line.starts_with("Current thread 0x") || line.starts_with("Stack (")) {
      threads.emplace_back();
      inherited = false;
    }
    if (line.starts_with("Dead end: ") && !threads.empty()) threads.back().deadEnd = line.substr(line.find(':') + 2);
    const auto frame = frameIn(line);
    if (!frame || threads.empty()) continue;
    inherited |= frame->function == "_bootstrap" && frame->file.ends_with("multiprocessing/process.py");
    if (!inherited) threads.back().frames.push_back(*frame);
  }
  std::erase_if(threads, [](const PythonThread& thread) {
    return thread.frames.empty() || isIn(thread, "/python/sitecustomize.py", "serve");
  });
  return threads;
}

}  // namespace trainingjob
