#pragma once

#include <cstdint>
#include <string>
#include <vector>

// The least that each format and layout of a save must hold.
namespace trainingjob {

using Files = std::vector<std::pair<std::string, std::string>>;

inline std::string littleEndian(std::uint64_t number, int length) {
  std::string bytes;
  for (int i = 0; i < length; ++i, number >>= 8) bytes += static_cast<char>(number & 0xff);
  return bytes;
}

inline std::string zip(const std::string& payload = std::string(40, 'w')) {
  const std::string body = "PK\3\4" + payload;
  return body + "PK\1\2PK\5\6" + littleEndian(0, 8) + littleEndian(4, 4) + littleEndian(body.size(), 4) +
         littleEndian(0, 2);
}

inline std::string safetensors(std::size_t dataBytes = 24) {
  const std::string header =
      R"({"a":{"data_offsets":[8,)" + std::to_string(dataBytes) + R"(]},"b":{"data_offsets":[0,8]}})";
  return littleEndian(header.size(), 8) + header + std::string(dataBytes, 'w');
}

inline std::string hdf5() {
  return "\x89HDF\r\n\x1a\n" + littleEndian(0, 5) + "\x08" + std::string(26, '\0') + littleEndian(96, 8) +
         std::string(48, 'w');
}

struct Layout {
  std::string offer;  // path@step
  Files files;        // in the order of writing
};

inline std::vector<Layout> layouts() {
  return {
      {"step-100.pt@100", {{"step-100.pt", zip(zip())}}},
      {"model_7.safetensors@7", {{"model_7.safetensors", safetensors()}}},
      {"cp-0003.weights.h5@3", {{"cp-0003.weights.h5", hdf5()}}},
      {"ckpt-4@4",
       {{"ckpt-4.data-00000-of-00002", "tensors"},
        {"ckpt-4.data-00001-of-00002", "tensors"},
        {"ckpt-4.index", "table\x57\xfb\x80\x8b\x24\x75\x47\xdb"}}},
      {"run1/checkpoint-20@20",
       {{"run1/checkpoint-20/model.safetensors", safetensors()},
        {"run1/checkpoint-20/optimizer.pt", zip()},
        {"run1/checkpoint-20/trainer_state.json", R"({"log": [{"a": "}]}\""}]})"}}},
      {"step_5@5", {{"step_5/__0_0.distcp", zip()}, {"step_5/__1_0.distcp", zip()}, {"step_5/.metadata", "pickle b."}}},
      {"30@30", {{"30/default/d/0a", "tensors"}, {"30/_CHECKPOINT_METADATA", R"({"commit_timestamp_nsecs": 17})"}}},
      {"global_step9@9", {{"global_step9/mp_rank_00_model_states.pt", zip()}, {"latest", "global_step9"}}},
      {"iter_0000008@8",
       {{"iter_0000008/mp_rank_00/model_optim_rng.pt", zip()}, {"latest_checkpointed_iteration.txt", "8"}}},
  };
}

}  // namespace trainingjob
