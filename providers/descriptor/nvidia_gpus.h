// The GPUs of the clouds' types, as NVIDIA's driver for dynamic resource allocation publishes them. Header only.
// docs/catalogs.md says where the figures come from.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "stowage/offering.h"
#include "support/text/strings.h"

namespace stowage::providers {

inline constexpr char kNvidiaDriver[] = "gpu.nvidia.com";
inline constexpr char kNvidiaResource[] = "nvidia.com/gpu";

struct GpuModel {
  std::string_view product_name;
  std::string_view brand;
  std::string_view architecture;
  std::string_view compute_capability;
  int64_t memory_mib;      // with error correction on, which takes some
  std::string_view label;  // its name in kGpuNameLabels; of the variants that share one, the smallest has it
  std::string_view types;  // between spaces, each with at most one * for any text
};

// clang-format off
inline constexpr GpuModel kGpuModels[] = {
    {"Tesla V100-SXM2-16GB",  "Tesla",  "Volta",        "7.0.0",   16384, "v100",  "p3.*"},
    {"Tesla V100-PCIE-16GB",  "Tesla",  "Volta",        "7.0.0",   16384, "",      "Standard_NC*s_v3"},
    {"Tesla V100-SXM2-32GB",  "Tesla",  "Volta",        "7.0.0",   32768, "",      "p3dn.* Standard_ND40rs_v2"},
    {"Tesla T4",              "Nvidia", "Turing",       "7.5.0",   15360, "t4",    "g4dn.* Standard_NC*_T4_v3"},
    {"NVIDIA T4G",            "Nvidia", "Turing",       "7.5.0",   15360, "t4g",   "g5g.*"},
    {"NVIDIA A100-SXM4-40GB", "Nvidia", "Ampere",       "8.0.0",   40960, "a100",  "p4d.* Standard_ND96asr_v4"},
    {"NVIDIA A100-SXM4-80GB", "Nvidia", "Ampere",       "8.0.0",   81920, "",      "p4de.* Standard_ND96ams*_A100_v4"},
    {"NVIDIA A100 80GB PCIe", "Nvidia", "Ampere",       "8.0.0",   81920, "",      "Standard_NC*_A100_v4"},
    {"NVIDIA A10G",           "Nvidia", "Ampere",       "8.6.0",   23028, "a10g",  "g5.*"},
    {"NVIDIA A10-24Q",     "NvidiaVWS", "Ampere",       "8.6.0",   24512, "",
     "Standard_NV36ad*_A10_v5 Standard_NV72ads_A10_v5"},  // the smaller sizes have a share of one
    {"NVIDIA L4",             "Nvidia", "Ada Lovelace", "8.9.0",   23034, "l4",    "g6.* gr6.*"},
    {"NVIDIA L40S",           "Nvidia", "Ada Lovelace", "8.9.0",   46068, "l40s",  "g6e.*"},
    {"NVIDIA H100 80GB HBM3", "Nvidia", "Hopper",       "9.0.0",   81559, "h100",  "p5.* Standard_ND*_H100_v5"},
    {"NVIDIA H100 NVL",       "Nvidia", "Hopper",       "9.0.0",   95830, "",      "Standard_NC*_H100_v5"},
    {"NVIDIA H200",           "Nvidia", "Hopper",       "9.0.0",  143771, "h200",  "p5e.* p5en.* Standard_ND*_H200_v5"},
    {"NVIDIA B200",           "Nvidia", "Blackwell",    "10.0.0", 183359, "b200",  "p6-b200.*"},
    {"NVIDIA GB200",          "Nvidia", "Blackwell",    "10.0.0", 189471, "gb200", "p6e-gb200.* Standard_ND*_GB200_v6"},
    {"NVIDIA B300 SXM6 AC",   "Nvidia", "Blackwell",    "10.3.0", 275040, "b300",  "p6-b300.*"},
    {"NVIDIA GB300",          "Nvidia", "Blackwell",    "10.3.0", 284208, "gb300", "p6e-gb300.* Standard_ND*_GB300_v6"},
    {"NVIDIA RTX PRO 6000 Blackwell Server Edition",
                              "Nvidia", "Blackwell",    "12.0.0",  97887, "rtx-pro-server-6000", "g7e.*"},
};
// clang-format on

// These have a share of a GPU, though their labels name a whole one.
inline constexpr std::string_view kFractionalGpuTypes = "g6f.* gr6f.*";
inline constexpr std::string_view kGpuNameLabels[] = {"karpenter.k8s.aws/instance-gpu-name",
                                                      "karpenter.azure.com/sku-gpu-name"};

inline bool IsAmongTypes(std::string_view name, std::string_view patterns) {
  return std::ranges::any_of(text::Split(patterns, ' '), [&](std::string_view pattern) {
    const size_t star = pattern.find('*');
    if (star == std::string_view::npos) return name == pattern;
    return name.starts_with(pattern.substr(0, star)) && name.substr(star).ends_with(pattern.substr(star + 1));
  });
}

// Null if it is not known. The name comes first, as a label does not tell a model's variants apart.
inline const GpuModel* GpuModelOf(const InstanceType& type) {
  if (IsAmongTypes(type.name, kFractionalGpuTypes)) return nullptr;
  // Another cloud's "g5.large" is another machine.
  if (text::IsOneOf(type.provider, {"aws", "azure", ""})) {
    for (const GpuModel& model : kGpuModels) {
      if (IsAmongTypes(type.name, model.types)) return &model;
    }
  }
  for (const std::string_view key : kGpuNameLabels) {
    const std::string* label = FindLabel(type.labels, key);
    if (label == nullptr || label->empty()) continue;
    for (const GpuModel& model : kGpuModels) {
      if (model.label == text::Lower(*label)) return &model;
    }
  }
  return nullptr;
}

// One slice, or none unless the type has whole GPUs of a known model.
inline std::vector<DeviceSlice> NvidiaDevicesOf(const InstanceType& type) {
  constexpr int64_t kMostInOneSlice = 128;
  const int64_t millis = type.capacity.Get(kNvidiaResource).millis();
  const int64_t count = millis / 1000;
  const GpuModel* model = count > 0 && count <= kMostInOneSlice && millis % 1000 == 0 ? GpuModelOf(type) : nullptr;
  if (model == nullptr) return {};

  Device gpu;
  gpu.attributes = {
      {"type", {"gpu"}},
      {"productName", {std::string(model->product_name)}},
      {"brand", {std::string(model->brand)}},
      {"architecture", {std::string(model->architecture)}},
      {"cudaComputeCapability", {std::string(model->compute_capability), DeviceAttribute::Kind::kVersion}}};
  gpu.capacity["memory"].value = Quantity::Mebibytes(model->memory_mib);
  DeviceSlice slice = {.driver = kNvidiaDriver, .counted_as = kNvidiaResource};
  for (int64_t i = 0; i < count; ++i) {
    const std::string number = std::to_string(i);
    gpu.name = "gpu-" + number;
    // No real GPU's, but each has its own, for claims that want distinct ones.
    gpu.attributes["uuid"].value = "GPU-00000000-0000-0000-0000-" + std::string(12 - number.size(), '0') + number;
    slice.devices.push_back(gpu);
  }
  return {std::move(slice)};
}

}  // namespace stowage::providers
