#pragma once

#include "api/spec.h"
#include "universe.h"

namespace trainingjob::simulation {

enum class SaveForm { Shards, OneFile, Uncheckable };

// What holds for every job of one seed.
struct Habits {
  explicit Habits(Universe& universe)
      : stormy(universe.chance(15)),
        elastic(universe.chance(8)),
        diesInSaves(universe.chance(20)),
        lastStep(elastic                 ? 9
                 : stormy || diesInSaves ? 4 + universe.upTo(4)
                                         : universe.upTo(3)),
        limitsStalls(universe.chance(35) && !elastic),
        slowSteps(elastic || (limitsStalls && universe.chance(30))),
        reportsItself(universe.chance(40)),
        everyRankPrints(universe.chance(50)),
        neverReachesController(universe.chance(3)),
        nodes(2 + universe.upTo(10)),
        savesKept(universe.upTo(2)),
        saveForm(universe.chance(55)   ? SaveForm::Shards
                 : universe.chance(40) ? SaveForm::OneFile
                                       : SaveForm::Uncheckable),
        deletesBeforeWriting(savesCanBeChecked() && universe.chance(20)),
        clocksDiffer(universe.chance(20)),
        diskIsSlow(universe.chance(10)),
        diskHasLinks(universe.chance(80)),
        diskIsFull(universe.chance(10)),
        evictsFromLostNodesAfter(universe.chance(50) ? 300s : 30s),
        existing(universe.chance(45)                          ? std::nullopt
                 : savesCanBeChecked() && universe.chance(40) ? std::optional(ExistingSaves::Resume)
                                                              : std::optional(ExistingSaves::Ignore)) {}

  // Whether their format tells a torn one from a whole one.
  bool savesCanBeChecked() const { return saveForm != SaveForm::Uncheckable; }
  // Whether the script destroys its last save before the next is whole.
  bool destroysItsSave() const { return saveForm == SaveForm::OneFile || deletesBeforeWriting; }
  bool needsSupervisor() const {
    return stormy || diesInSaves || existing == ExistingSaves::Resume || destroysItsSave() || clocksDiffer;
  }

  bool stormy;       // a longer job meets more mishaps, so that one restart runs into the next
  bool elastic;      // a job has 2 to 4 workers and lists sizes, the room for them changes, and its user scales it
  bool diesInSaves;  // the chief is often killed while it writes
  int lastStep;
  bool limitsStalls;            // a supervised job sets stallTimeoutSeconds and firstStepTimeoutSeconds
  bool slowSteps;               // a step can take nearly that long
  bool reportsItself;           // a supervised chief reports its own checkpoints, as an unsupervised one does
  bool everyRankPrints;         // otherwise only the chief's supervisor sees the job move
  bool neverReachesController;  // as under a network policy
  int nodes;                    // that the scheduler prefers; with few, pods share them
  int savesKept;                // 0 for all
  SaveForm saveForm;
  bool deletesBeforeWriting;
  bool clocksDiffer;  // about half of the nodes date their files ten minutes back
  bool diskIsSlow;    // a scan can take minutes
  bool diskHasLinks;
  bool diskIsFull;  // there is room for the script's saves, and none for a kept copy
  Duration evictsFromLostNodesAfter;
  std::optional<ExistingSaves> existing;
};

}  // namespace trainingjob::simulation
