#include "supervisor/output/vocabulary.h"

#include <array>

#include "supervisor/output/scanning.h"

namespace trainingjob::output {
namespace {

struct Spellings {
  Word word;
  std::string_view words;
};

constexpr Spellings kSpellings[] = {
    {Word::Step, "step iter iteration itr it train_step train/step training_step current_step train_iter batch_idx"},
    {Word::GlobalStep, "global_step globalstep global-step train/global_step trainer/global_step num_updates"},
    {Word::TotalSteps, "total_steps totalsteps max_steps max_iters total_iters num_steps num_train_steps"},
    {Word::Epoch, "epoch ep train/epoch current_epoch"},
    {Word::Epochs, "epochs"},
    {Word::Training, "train training pretrain pretraining finetune finetuning fine-tuning fitting steps iterations"},
    {Word::Validation,
     "val valid validate validating validation eval evaluate evaluating evaluation test testing sanity predict "
     "predicting prediction inference"},
    {Word::SideWork,
     "download downloading upload uploading fetching extracting map filter generating tokenizing preprocessing "
     "preparing writing reading caching sampling"},
    {Word::Checkpointing,
     "save saved saving checkpoint checkpoints checkpointing ckpt resume resumed resuming restore restored restoring "
     "load loaded loading continuing skipping"},
    {Word::Waiting, "wait waiting retry retrying retries attempt"},
    {Word::Preposition, "at from to until after before every per for since"},
    {Word::Setting,
     "namespace config configuration args arguments trainingarguments hyperparameters hparams save_steps "
     "logging_steps eval_steps warmup_steps num_epochs log_interval output_dir"},
    {Word::MainLoss,
     "loss train_loss train/loss train-loss train.loss trainloss training_loss training/loss loss/train loss_train "
     "train_loss_step train/loss_step loss_step total_loss avg_loss mean_loss running_loss lm_loss"},
    {Word::UsualMetric, "lr acc accuracy ppl perplexity grad_norm reward val_loss val_acc eval_loss test_loss"},
    {Word::NotAMetric, "rank local_rank pid timestamp ts eta line lineno level info debug warning"},
    {Word::TrainerSummary, "train_runtime"},
    {Word::LightningVersion, "v_num"},
};

struct Slot {
  std::uint64_t hash = 0;
  Word word = Word::Other;
};
using Table = std::array<Slot, 1024>;

constexpr std::size_t slotOf(const Table& table, std::uint64_t hash) {
  std::size_t slot = hash % table.size();
  while (table[slot].word != Word::Other && table[slot].hash != hash) slot = (slot + 1) % table.size();
  return slot;
}

constexpr Table kTable = [] {
  Table table{};
  for (auto [word, words] : kSpellings) {
    while (!words.empty()) {
      std::size_t length = 0;
      while (length < words.size() && words[length] != ' ') ++length;
      const std::uint64_t hash = hashOf(words.substr(0, length));
      table[slotOf(table, hash)] = {hash, word};
      words.remove_prefix(std::min(length + 1, words.size()));
    }
  }
  return table;
}();

}  // namespace

Word classify(std::uint64_t hash) { return kTable[slotOf(kTable, hash)].word; }

bool isValidationMetric(std::string_view name) {
  const std::size_t length = std::ranges::find_if_not(name, isLetter) - name.begin();
  return length < name.size() && classify(hashOf(name.substr(0, length))) == Word::Validation;
}

}  // namespace trainingjob::output
