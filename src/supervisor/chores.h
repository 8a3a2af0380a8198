#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "base/times.h"

// What the program does when it supervises nothing.
namespace trainingjob {

// Copies the program there, and what it needs beside it. Prints why if it cannot.
bool installSelf(const std::filesystem::path& destination);

// Makes each missing folder of the path with the mode of the one above, as a kubelet does for a subPath. A failure is
// only printed, since the kubelet then makes the folder.
void makeFolder(const std::filesystem::path& folder);

// Unpacks the code whose parts are the files 0, 1 and so on of a folder. Prints why if it cannot.
bool unpackCode(const std::filesystem::path& parts, const std::filesystem::path& destination);

// Prints a job's kept logs for the plugin. The words are those of a logs::LogQuery in order, "-" where one is not set.
bool printKeptLogs(const std::string& folder, std::span<const std::string_view, 4> query);

// These write a file stream for the plugin: of a job's folder, and of what the chief in this container has made.
bool printFolder(const std::string& folder, bool onlyNewestSave);
bool printResults();

// Copies a save from a bucket into the folder, under its own name. Prints why if it cannot.
bool fetchSave(const std::string& uri, const std::string& folder);

// Prints the save that a process of the present attempt should resume from, if that attempt has written one. Returns
// false if the folder cannot be read.
bool printNewestSave(const std::string& folder);

// Returns the exit code of the container that guards a job's folder, and prints why if it is not 0.
int refuseSavesFromBefore(const std::string& folder, Time start);

// Returns after that long, or on SIGTERM.
void idleFor(unsigned seconds);

}  // namespace trainingjob
