#pragma once

#include <cmath>
#include <cstring>
#include <random>
#include <string>
#include <vector>

namespace ingot::test {

inline std::vector<float> randomFloats(size_t count, float least, float most, unsigned seed) {
  std::mt19937 generator(seed);
  std::vector<float> values(count);
  for (float& value : values)
    value = std::uniform_real_distribution(least, most)(generator);
  return values;
}

/// A .tza file of the base model, with 8 channels in each hidden layer.
inline std::string randomWeights(uint32_t inputs) {
  std::string data(12, '\0'), table;
  const auto append = [](std::string& bytes, auto value) {
    bytes.append(reinterpret_cast<char*>(&value), sizeof value);
  };
  const auto add = [&](const std::string& name, const std::vector<uint32_t>& shape,
                       const std::vector<float>& values) {
    append(table, uint16_t(name.size()));
    table += name + char(shape.size());
    for (const uint32_t size : shape)
      append(table, size);
    table += shape.size() == 4 ? "oihwf" : "xf";
    append(table, uint64_t(data.size()));
    for (const float value : values)
      append(data, value);
  };
  append(table, uint32_t{32});
  for (const std::string name :
       {"enc_conv0", "enc_conv1", "enc_conv2", "enc_conv3", "enc_conv4", "enc_conv5a", "enc_conv5b",
        "dec_conv4a", "dec_conv4b", "dec_conv3a", "dec_conv3b", "dec_conv2a", "dec_conv2b", "dec_conv1a",
        "dec_conv1b", "dec_conv0"}) {
    const bool joins = name[0] == 'd' && name.back() == 'a';
    const uint32_t channels = name == "enc_conv0"    ? inputs
                              : name == "dec_conv1a" ? 8 + inputs
                              : joins                ? 16
                                                     : 8;
    const uint32_t outputs = name == "dec_conv0" ? 3 : 8;
    const float scale = std::sqrt(0.4f / float(channels));
    add(name + ".weight", {outputs, channels, 3, 3},
        randomFloats(outputs * channels * 9, -scale, scale, data.size()));
    add(name + ".bias", {outputs}, randomFloats(outputs, 0.1f, 0.3f, data.size()));
  }
  const uint64_t tableOffset = data.size();
  std::memcpy(data.data(), "\xd7\x41\x02", 4);
  std::memcpy(&data[4], &tableOffset, sizeof tableOffset);
  return data + table;
}

} // namespace ingot::test
