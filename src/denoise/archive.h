// Open Image Denoise's tensor archives (.tza).
#pragma once

#include <ingot/dtype.h>
#include <ingot/layout.h>

#include <map>

namespace ingot::denoise {

/// Refers to the caller's bytes. Whatever is damaged gives an ArgumentError.
class Archive {
public:
  explicit Archive(std::string_view bytes);

  bool contains(const std::string& name) const { return entries_.contains(name); }
  const Shape& shapeOf(const std::string& name) const { return find(name).shape; }
  /// Refuses another shape, and values that are not finite.
  std::vector<float> read(const std::string& name, const Shape& shape) const;

private:
  struct Entry {
    Shape shape;
    DType dtype;
    std::string_view bytes;
  };

  const Entry& find(const std::string& name) const;

  std::map<std::string, Entry> entries_;
};

} // namespace ingot::denoise
