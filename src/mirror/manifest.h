#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/attempt.h"

// The mirror copies what a job writes on its pods' own disks to the job's folder, on a claim or in a store. Until the
// job ends, all of it lies in a hidden folder there, and each name is written once:
//
//   fence-JOB-ATTEMPT-UID                       the chief of that attempt has taken the folder over
//   files-UID-ATTEMPT/ROUND-RANK-NUMBER-NAME    the bytes of one file
//   part-ATTEMPT-ROUND-RANKofPODS-UID[.last]    what one pod has changed, written after its files
//   image-JOB-ATTEMPT-ROUND-UID                 the whole folder, once every pod's part of that round is there
//   closed-JOB-ATTEMPT-UID                      that attempt has ended the job, and left plain files
//
// JOB counts the jobs that have used the folder. This file holds the forms of those records. Pure.
namespace trainingjob::mirror {

struct File {
  FIELD(std::int64_t, size) = 0;
  FIELD(Time, modified);
  FIELD(std::string, object);  // where its bytes lie, below the job's folder
  FIELD(int, era) = 0;         // Term::era() of the attempt that wrote it, or 0 for a plain file
  FIELD(int, ranks) = 0;       // of that attempt
  bool operator==(const File&) const = default;
};

// By their paths below the job's folder.
using Files = ByName<File>;

struct Part {
  FIELD(Files, files);
  FIELD(std::vector<std::string>, removed);  // files, and folders with all that any pod had in them
  FIELD(std::optional<Checkpoint>, save);    // the chief's own share of that save was whole
  FIELD(bool, isSpoilt) = false;             // the script wrote over the round's save before it was copied
};

struct Image {
  FIELD(Files, files);
  FIELD(std::optional<Checkpoint>, save);  // that has arrived whole with this image
  FIELD(int, doubtfulSince) = 0;           // the era in which a share of its newest save went missing, or was mixed up

  bool isDoubtful() const { return doubtfulSince != 0; }
  void doubt(int era) {
    save.reset();
    if (!isDoubtful()) doubtfulSince = era;
  }
};

// An attempt, among those of all the jobs that have used the folder.
struct Term {
  static constexpr int kMostAttempts = 100'000;

  int job = 0;
  int attempt = 0;
  std::string jobUid;

  int era() const { return job * kMostAttempts + attempt % kMostAttempts; }
  auto operator<=>(const Term&) const = default;
};

struct ImageName {
  Term term;
  int round = 0;  // 0 for what the attempt started from
  auto operator<=>(const ImageName&) const = default;
};

struct PartName {
  std::string jobUid;
  int attempt = 0;
  int round = 0;
  int rank = 0;  // among the pods that train; the chief's is 0
  int pods = 1;
  bool isLast = false;  // its command has ended, so it answers all later rounds too

  bool isOf(const Term& term) const { return jobUid == term.jobUid && attempt == term.attempt; }
  auto operator<=>(const PartName&) const = default;
};

inline constexpr const char* kHiddenFolder = ".trainingjob-mirror";

// Each of these is a path below the job's folder.
std::string pathOf(const ImageName& name);
std::string pathOf(const PartName& name);
std::string fencePathOf(const Term& term);
std::string closedPathOf(const Term& term);
std::string filesFolderOf(const std::string& jobUid, int attempt);
std::string objectPrefixOf(const PartName& part);
std::string objectPathOf(const PartName& part, std::size_t number, std::string_view fileName);

// What the hidden folder holds, each kind in order.
struct Index {
  std::vector<Term> fences;  // with those that are closed
  std::vector<Term> closed;
  std::vector<ImageName> images;
  std::vector<PartName> parts;
  std::vector<std::string> filesFolders;

  Index() = default;
  explicit Index(const std::vector<std::string>& names);

  // The job's number here, which is a new one if it has left no mark yet.
  Term termOf(const std::string& jobUid, int attempt) const;
  bool isFenced(const Term& term) const { return !fences.empty() && fences.back() > term; }
  std::vector<PartName> partsOf(const Term& term, int round) const;
  bool isComplete(const Term& term, int round) const;
  // Whether every pod's command had ended by that round.
  bool isFinal(const Term& term, int round) const;
};

// Whether a file's path can be kept, and can lead nowhere but below the folder.
bool isSafeName(const std::string& name);

// The parts are those of one round, the chief's first. Where several pods have written a file, the first one's counts.
// After the final round, the image holds all that this attempt has written, as a shared disk would.
Image applyRound(Image image, const Term& term, const std::vector<Part>& parts, bool isFinal);

std::string format(const Part& part);
std::string format(const Image& image);
// These are empty for a text that is cut short, or that names a path outside the folder.
std::optional<Part> parsePart(std::string_view text);
std::optional<Image> parseImage(std::string_view text);

}  // namespace trainingjob::mirror
