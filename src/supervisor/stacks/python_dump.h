#pragma once

#include <string>
#include <string_view>
#include <vector>

// Reads what Python's faulthandler writes. Pure.
namespace trainingjob {

struct PythonFrame {
  std::string file;
  std::string line;
  std::string function;

  // Neither of the standard library nor of an installed package.
  bool isUsers() const;
};

struct PythonThread {
  std::vector<PythonFrame> frames;  // the innermost first, without those that a forked process has inherited
  std::string deadEnd;              // why no thread can end the main thread's wait, if the hook has proven that

  bool hasUserFrame() const;
  bool isDataWorker() const;
  bool awaitsData() const;
  // Such as "load_batch (data.py:41)": the innermost frame of the user's, or else of a package other than torch.
  std::string place() const;
  // One frame on each line, in at most kMaxFramesBytes. A deep stack loses frames of libraries first.
  std::string text() const;
};

// The main thread is the last. The hook's own is left out.
std::vector<PythonThread> parsePythonDump(std::string_view dump);

}  // namespace trainingjob
