#pragma once

#include "array.h"

namespace ingot::cli {

/// One of a kernel's parameters, and what the command line makes of it.
class Parameter {
public:
  explicit Parameter(const ArgumentInfo& info) : info(info) {}

  bool isTexture() const { return info.kind == ArgumentInfo::Kind::Texture; }
  bool isOutput() const;
  /// What it holds beforehand cannot matter.
  bool isOnlyOutput() const;

  /// Reads what `text` stands for.
  void load();
  /// Of the array that was given, in elements or pixels; nothing for a single value.
  std::optional<std::vector<uint64_t>> givenShape() const;

  /// An output that was not given becomes zeros of `outputShape`. The result refers to this object.
  std::optional<Argument> bind(const Device& device, const std::vector<uint64_t>& outputShape);
  /// Undoes what a launch wrote, if the next would notice.
  void restore() const;
  /// Prints or saves an output.
  void report() const;

  const ArgumentInfo& info;
  std::optional<std::string> text;
  std::string outputPath;

private:
  Array zeros(std::vector<uint64_t> shape);

  std::optional<Array> array_;
  TextureDescriptor descriptor_;
  Buffer buffer_;
  Texture texture_;
  Sampler sampler_;
};

} // namespace ingot::cli
