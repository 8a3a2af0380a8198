#include "supervisor/output/output_parser.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <sstream>

#include "base/json.h"

namespace trainingjob {
namespace {

using testing::ElementsAre;
using testing::Pair;

std::string fixture(const std::string& name) {
  std::ifstream file(std::string(TEST_DATA) + "/output/" + name + ".txt", std::ios::binary);
  EXPECT_TRUE(file) << name;
  return {std::istreambuf_iterator<char>(file), {}};
}

ParsedProgress parse(std::string_view bytes, const Pattern& custom = {}) {
  OutputParser parser(custom);
  parser.feed(Stream::Output, bytes);
  return parser.progress();
}

// Such as "10/100 x3 loss=0.3": the step, the total, how often training advanced, and the loss.
std::string summary(const ParsedProgress& progress) {
  std::ostringstream text;
  text << (progress.step ? std::to_string(*progress.step) : "-");
  if (progress.totalSteps) text << "/" << *progress.totalSteps;
  text << " x" << progress.steps;
  if (progress.metrics.contains("loss")) text << " loss=" << progress.metrics.at("loss");
  return text.str();
}

std::string everything(const ParsedProgress& progress) {
  return summary(progress) + testing::PrintToString(std::tuple(progress.moves, progress.metrics, progress.lastError));
}

std::string bar(const std::string& description, int done, int total, const std::string& postfix = "") {
  return "\r" + description + " 50%|#####     | " + std::to_string(done) + "/" + std::to_string(total) +
         (done == 0 ? " [00:00<?, ?it/s" : " [00:01<00:01, 2.00it/s") + postfix + "]";
}

std::string wholeBar(const std::string& description, int total) {
  return bar(description, 0, total) + bar(description, total / 2, total) + bar(description, total, total) + "\n";
}

struct Case {
  std::string input;
  std::string expected;
};

const Case kFixtures[] = {
    {"tqdm_epochs", "12/12 x12 loss=0.0833"},
    {"tqdm_nested", "12/12 x12"},
    {"tqdm_resumed", "10/10 x4"},
    {"tqdm_no_total", "5 x5"},
    {"tqdm_scaled", "1200/10000 x3"},
    {"keras3_verbose1", "12/12 x12 loss=1.9329"},
    {"keras3_verbose2", "12/12 x3 loss=1.1272"},
    {"transformers", "6/6 x6 loss=2.444"},
};

const Case kOutputs[] = {
    {"step=10 loss=0.3\n", "10 x1 loss=0.3"},
    {"step: 10, Loss: 3e-1\n", "10 x1 loss=0.3"},
    {"Step 1,000/10,000 | train_loss 0.3\n", "1000/10000 x1 loss=0.3"},
    {"iter 10: loss 0.3, time 12.1ms\n", "10 x1 loss=0.3"},
    {"step 10: train loss 0.3, val loss 0.4\n", "10 x1 loss=0.3"},
    {" iteration       10/    1000 | lm loss: 3.0E-01 |\n", "10/1000 x1 loss=0.3"},
    {"epoch=3 step=4 global_step=10 train/loss=0.3\n", "10 x1 loss=0.3"},
    {"[10/100] loss: 0.3\n", "10/100 x1 loss=0.3"},
    {"Epoch [2/5], Step [100/600], Loss: 0.3\n", "700/3000 x1 loss=0.3"},
    {"Train Epoch: 2 [640/60000 (1%)]\tLoss: 0.3\n", "60640 x1 loss=0.3"},
    {"Epoch: [0][10/100] Loss 0.3 (0.4)\nTest: [50/60] Loss 0.9\n", "10 x1 loss=0.3"},
    {"2025-01-02 10:11:12,345 INFO \x1b[32mstep\x1b[0m=10 loss=nan\n", "10 x1 loss=nan"},
    {"step=10 loss=-inf\r\n", "10 x1 loss=-inf"},
    {"{\"step\": 10, \"totalSteps\": 20, \"metrics\": {\"loss\": NaN}}\n", "10/20 x1 loss=nan"},
    {"[rank0]: step=9 loss=1\n[rank1]: step=1 loss=2\n[rank0]: step=10 loss=0.3\n", "10 x2 loss=0.3"},
    {"step=9\nstep=10\nstep=9\nstep=10\n", "10 x2"},
    {"step 1/9\nstep 9/9\nstep 1/9\n", "10 x3"},
    {"epoch 1 step 50/200\nepoch 2 step 150/200\n", "150/200 x2"},
    {"epoch 1 step 50\nepoch 2 step 50\n", "100 x2"},
    {"Epoch 1/5 loss=0.4\nEpoch 2/5 loss=0.3\n", "2/5 x2 loss=0.3"},
    {"{'loss': 0.4, 'epoch': 0.5}\n{'loss': 0.3, 'epoch': 1.0}\n", "- x2 loss=0.3"},
    {"Step 1/3: load the data\nstep=2 loss=0.3\n", "2 x1 loss=0.3"},
    {"step=5 loss=0.3\nEval step 9 loss=0.9\nSaving checkpoint at step 500\n", "5 x1 loss=0.3"},
    // Keras 2
    {"Epoch 2/3\n\r 1/10 [==>....] - ETA: 1s - loss: 0.4\b\b\b\r10/10 [=======] - 1s 5ms/step - loss: 0.3\n",
     "20/30 x2 loss=0.3"},
    {"Epoch 1/3\n10/10 - 1s - loss: 0.3 - 1s/epoch - 5ms/step\n10/10 - 0s - loss: 0.9\n", "10/30 x1 loss=0.3"},
    {"Epoch 1/2\n\r      1/Unknown - 0s - loss: 0.4\b\r4/4 [====] - 1s - loss: 0.3\n", "4/8 x2 loss=0.3"},
    // A resumed run whose epochs have no known length, counted by the epoch and over the whole run
    {"epoch 3 step 10 loss 0.3\nepoch 3 step 20 loss 0.3\n", "- x2 loss=0.3"},
    {"epoch 3 step 10 loss 0.3\nepoch 3 step 20 loss 0.3\nepoch 4 step 10 loss 0.3\n", "70 x3 loss=0.3"},
    {"epoch 3 step 410 loss 0.3\nepoch 3 step 420 loss 0.3\n", "420 x2 loss=0.3"},
    // A total beside a global step
    {"Training epoch 0, iteration 19/999 | global_step: 19 | reduced_train_loss: 0.3\n", "19/999 x1 loss=0.3"},
    {"epoch 2, iteration 19/50 | global_step: 119 | loss: 0.3\n", "119 x1 loss=0.3"},
    // Lightning, new and resumed
    {wholeBar("Sanity Checking DataLoader 0:", 2) + "\rTraining: |    | 0/? [00:00<?, ?it/s]" +
         bar("Training:", 0, 10) + bar("Epoch 0:", 0, 10) + bar("Epoch 0:", 10, 10, ", v_num=0") +
         wholeBar("Validation DataLoader 0:", 40) + bar("Epoch 0:", 0, 10) + bar("Epoch 1:", 0, 10) +
         bar("Epoch 1:", 4, 10, ", v_num=0, train_loss=0.300"),
     "14 x2 loss=0.3"},
    {"\rTraining: 0it [00:00, ?it/s]" + bar("Epoch 3:", 0, 10) + bar("Epoch 3:", 4, 10), "34 x1"},
    // tqdm
    {wholeBar("Map:", 500) + wholeBar("Generating train split:", 500) + wholeBar("my-file:", 8), "- x0"},
    {wholeBar("", 10) + wholeBar("", 4) + wholeBar("", 10), "20 x4"},
    {"Epoch 1/3\n" + wholeBar("", 10) + "Epoch 2/3\n" + wholeBar("", 10), "20/30 x4"},
    {wholeBar("", 500) + bar("", 0, 10) + bar("", 2, 10) + "{'loss': 0.3}\n" + bar("", 3, 10), "3/10 x4 loss=0.3"},
    {bar("", 5, 100) + "\nstep=5 loss=0.3\n" + bar("", 6, 100), "6/100 x2 loss=0.3"},
    {"step=50 loss=0.3\n" + wholeBar("", 10), "50 x1 loss=0.3"},
};

TEST(OutputParser, ReadsCapturedOutput) {
  for (const auto& [name, expected] : kFixtures) EXPECT_EQ(summary(parse(fixture(name))), expected) << name;
}

TEST(OutputParser, ReadsTheUsualSpellings) {
  for (const auto& [input, expected] : kOutputs) EXPECT_EQ(summary(parse(input)), expected) << input;
}

// The outputs and their labels are model-written, after public logs. A step may be off by one.
TEST(OutputParser, ReadsTheFormatsOfRealTrainersWithNoJunk) {
  std::ifstream file(TEST_DATA "/outputs.jsonl");
  ASSERT_TRUE(file);
  for (std::string line; std::getline(file, line);) {
    const Json sample = parseJson(line);
    const Json& expected = sample.at("expect");
    const ParsedProgress progress = parse(asText(sample.at("output")));
    SCOPED_TRACE(asText(sample.at("id")) + ": " + everything(progress));
    EXPECT_NEAR(progress.step.value_or(-9), expected.at("step").get<double>(), 1);
    EXPECT_EQ(progress.totalSteps,
              expected.contains("totalSteps") ? asInteger(expected["totalSteps"]) : progress.totalSteps);
    for (const auto& [name, value] : asObject(child(expected, "metrics")))
      EXPECT_THAT(progress.metrics, testing::Contains(Pair(name, value.get<double>())));
    EXPECT_THAT(progress.metrics,
                testing::Each(testing::Key(testing::Not(testing::ContainsRegex("\\.py|^main$|olmo|process")))));
  }
}

TEST(OutputParser, ReadsTheMetricsOnTheLinesBelowTheirStep) {
  const ParsedProgress progress =
      parse("Step 10\n  accuracy: 0.5\n  loss: 0.25\n  lr: 0.125\nDisk is fine\n  free: 9\n");
  EXPECT_EQ(progress.step, 10);
  EXPECT_THAT(progress.metrics, ElementsAre(Pair("accuracy", 0.5), Pair("loss", 0.25), Pair("lr", 0.125)));
}

TEST(OutputParser, TheStepNeverFallsInCapturedOutput) {
  for (const auto& [name, expected] : kFixtures) {
    OutputParser parser;
    for (const char byte : fixture(name)) {
      const auto before = parser.progress().step;
      parser.feed(Stream::Error, {&byte, 1});
      ASSERT_GE(parser.progress().step, before) << name;
    }
  }
}

TEST(OutputParser, IgnoresWhatIsNotProgress) {
  for (const std::string line : {
           "max_steps=1000",
           "save_steps: 500",
           "num_train_steps = 1000",
           "Namespace(iter=100, lr=0.1)",
           "Saving checkpoint at step 500",
           "Resuming from step 500",
           "wrote /data/epoch=3-step=500.ckpt",
           "[12/25 10:11:12] 12/25/2025 10:11:12 started",
           "Retrying 1/5\nRetrying 2/5",
           "  File \"train.py\", line 3, in main\n    log(step=10, loss=0.3)",
           "[rank0]:   File \"train.py\", line 3, in main\n[rank0]:     step = 10",
       }) {
    const ParsedProgress progress = parse(line + "\n");
    EXPECT_EQ(everything(progress), everything({})) << line;
  }
}

TEST(OutputParser, AGaugeAndTheFirstHeadingAreNoMoves) {
  EXPECT_EQ(parse("Epoch 1/10\n").moves, 0U);
  EXPECT_EQ(parse("Epoch 1/10\nEpoch 2/10\n").moves, 1U);
  EXPECT_EQ(parse("memory 1002/81920\nmemory 1000/81920\nmemory 1001/81920\nmemory 1002/81920\n").moves, 0U);
}

TEST(OutputParser, SideWorkMovesWithoutSteps) {
  for (const std::string& output :
       {wholeBar("Downloading:", 10), std::string("\r12.0MB [00:01, 12.0MB/s]"), std::string("shard 1/9\nshard 2/9\n"),
        std::string("Eval step 3\n"), std::string("Loading file 1/9\nLoading file 2/9\n"),
        std::string("Saving at step 5\nSaving at step 9\n")}) {
    EXPECT_GT(parse(output).moves, 0U) << output;
    EXPECT_EQ(summary(parse(output)), "- x0") << output;
  }
}

TEST(OutputParser, ARedrawIsNotAMove) {
  const std::string drawing = bar("", 3, 10) + "\n" + bar("Validation:", 1, 4) + "\nstep=3 loss=0.3\n";
  EXPECT_EQ(everything(parse(drawing + drawing + drawing)), everything(parse(drawing)));
}

TEST(OutputParser, AResumedBarHasNotAdvancedYet) {
  const ParsedProgress progress = parse("\r 60%|######    | 6/10 [00:00<?, ?it/s]");
  EXPECT_EQ(summary(progress), "6/10 x0");
  EXPECT_EQ(progress.moves, 0U);
}

TEST(OutputParser, TheCustomPatternAloneDecidesTheStep) {
  const Pattern custom(R"(^round (?P<step>\d+) of (?P<total>\d+) -> (?P<score>\S+))");
  const ParsedProgress progress = parse("step=70\nround 3 of 9 -> 0.5\nstep=80\n" + wholeBar("Training:", 10), custom);
  EXPECT_EQ(summary(progress), "3/9 x2");
  EXPECT_THAT(progress.metrics, ElementsAre(Pair("score", 0.5)));
  EXPECT_EQ(summary(parse("step=7\n", Pattern("("))), "7 x1");
}

TEST(OutputParser, KeepsTheLastErrorUntilTrainingAdvances) {
  const std::string output = "step=1\n[rank0]: BrokenPipeError: [Errno 32] Broken pipe\nstep=1\n";
  EXPECT_EQ(parse(output).lastError, "BrokenPipeError: [Errno 32] Broken pipe");
  EXPECT_EQ(parse(output + "step=2\n").lastError, "");
}

TEST(OutputParser, KeepsAPlaceForTheLossAmongManyMetrics) {
  std::string line = "step=1";
  for (int i = 0; i < 50; ++i) line += " m" + std::to_string(i) + "=1";
  const ParsedProgress progress = parse(line + " loss=0.3\n");
  EXPECT_EQ(progress.metrics.size(), 32U);
  EXPECT_EQ(summary(progress), "1 x1 loss=0.3");
}

TEST(OutputParser, KeepsStreamsApartAndDropsALineWithAGap) {
  OutputParser parser;
  parser.feed(Stream::Output, "step=1");
  parser.feed(Stream::Error, "7 step=9");
  parser.skip(Stream::Error);
  parser.feed(Stream::Error, "9 step=99\n");
  parser.feed(Stream::Output, "0\n");
  EXPECT_EQ(summary(parser.progress()), "10 x1");
}

TEST(OutputParser, RecoversFromHugeLinesAndBinaryBytes) {
  std::mt19937 random(1);
  std::string noise;
  while (noise.size() < 100'000) noise += static_cast<char>(random());
  for (const std::string& junk : {noise, std::string(1 << 20, ']'), std::string(1 << 20, '9'), std::string("\x1b]")}) {
    EXPECT_EQ(summary(parse(junk + "\nstep=10 loss=0.3\n")), "10 x1 loss=0.3");
  }
}

TEST(OutputParser, AnySplitGivesTheSameResult) {
  std::vector<std::string> samples;
  for (const Case& captured : kFixtures) samples.push_back(fixture(captured.input));
  for (const Case& written : kOutputs) samples.push_back(written.input);
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::string bytes = samples[seed % samples.size()] + samples[random() % samples.size()];
    for (unsigned i = 0; i < seed % 7; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());

    OutputParser parser;
    for (std::string_view rest = bytes; !rest.empty();) {
      const std::string_view piece = rest.substr(0, random() % (2 + seed % 50));
      parser.feed(Stream::Output, piece);
      rest.remove_prefix(piece.size());
    }
    ASSERT_EQ(everything(parser.progress()), everything(parse(bytes))) << "seed " << seed;
  }
}

}  // namespace
}  // namespace trainingjob
