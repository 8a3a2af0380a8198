#pragma once

#include <cstdint>
#include <string_view>

namespace trainingjob::output {

enum class Word {
  Other,
  Step,
  GlobalStep,
  TotalSteps,
  Epoch,
  Epochs,
  Training,
  Validation,
  SideWork,
  Checkpointing,
  Waiting,
  Preposition,
  Setting,
  MainLoss,
  UsualMetric,
  NotAMetric,
  TrainerSummary,
  LightningVersion,
};

// Takes the word's hashOf().
Word classify(std::uint64_t hash);

// Such as "val_loss" or "eval/accuracy".
bool isValidationMetric(std::string_view name);

}  // namespace trainingjob::output
