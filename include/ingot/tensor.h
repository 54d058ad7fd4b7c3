#pragma once

#include <ingot/dtype.h>
#include <ingot/layout.h>
#include <ingot/stream.h>

#include <iosfwd>

struct DLManagedTensor;

namespace ingot {

/// A strided view of a buffer. Operations queue their work on `stream`, which by default is the device's.
class INGOT_API Tensor {
public:
  Tensor() = default;
  /// Refuses a layout that reaches outside the buffer.
  Tensor(Buffer buffer, DType dtype, Layout layout);

  static Tensor empty(const Device& device, DType dtype, Shape shape,
                      MemoryFormat format = MemoryFormat::Contiguous);
  static Tensor zeros(const Device& device, DType dtype, Shape shape,
                      MemoryFormat format = MemoryFormat::Contiguous);
  /// From contiguous elements on the host.
  static Tensor copyOf(const Device& device, DType dtype, Shape shape, const void* data, uint64_t size);
  template <typename T>
  static Tensor copyOf(const Device& device, Shape shape, const std::vector<T>& values) {
    return copyOf(device, dtypeOf<T>(), std::move(shape), values.data(), values.size() * sizeof(T));
  }

  /// Shares the memory and takes over `tensor`, unless it throws. It waits for none of the producer's work.
  static Tensor fromDLPack(DLManagedTensor* tensor);
  /// Shares the memory until the consumer calls the deleter. It waits for no stream.
  DLManagedTensor* toDLPack() const;

  const Buffer& buffer() const { return buffer_; }
  Device device() const { return buffer_.device(); }
  DType dtype() const { return dtype_; }
  const Layout& layout() const { return layout_; }
  const Shape& shape() const { return layout_.shape; }
  const Shape& strides() const { return layout_.strides; }
  int64_t offset() const { return layout_.offset; }
  size_t rank() const { return layout_.shape.size(); }
  int64_t count() const { return layout_.count(); }
  bool isContiguous(MemoryFormat format = MemoryFormat::Contiguous) const { return layout_.isDense(format); }
  /// Whether the ranges of memory that the two span meet.
  bool overlaps(const Tensor& other) const;
  /// For a launch: a pointer to the first element. The kernel must apply the strides itself.
  Argument argument() const { return {buffer_, layout_.offset * sizeOf(dtype_)}; }

  // Views of the same memory; see Layout.
  Tensor slice(int64_t axis, std::optional<int64_t> start, std::optional<int64_t> stop,
               int64_t step = 1) const {
    return {buffer_, dtype_, layout_.slice(axis, start, stop, step)};
  }
  Tensor select(int64_t axis, int64_t index) const { return {buffer_, dtype_, layout_.select(axis, index)}; }
  Tensor permute(const Shape& axes) const { return {buffer_, dtype_, layout_.permute(axes)}; }
  Tensor transpose(int64_t first, int64_t second) const {
    return {buffer_, dtype_, layout_.transpose(first, second)};
  }
  Tensor expand(Shape shape) const { return {buffer_, dtype_, layout_.expand(std::move(shape))}; }
  /// Refuses a shape that needs a copy.
  Tensor view(const Shape& shape) const;

  // These give a view where they can, and otherwise a copy.
  Tensor reshape(const Shape& shape, const Stream& stream = {}) const;
  Tensor contiguous(MemoryFormat format = MemoryFormat::Contiguous, const Stream& stream = {}) const;
  Tensor to(DType dtype, const Stream& stream = {}) const;

  /// Writes `source`, broadcast and converted, through this view. The two may overlap.
  void copyFrom(const Tensor& source, const Stream& stream = {}) const;
  void fill(const Scalar& value, const Stream& stream = {}) const;

  // These wait for the stream, and bring elements to the host in row-major order.
  void read(DType dtype, void* destination, const Stream& stream = {}) const;
  template <typename T>
  std::vector<T> read(const Stream& stream = {}) const {
    std::vector<T> values(count());
    read(dtypeOf<T>(), values.data(), stream);
    return values;
  }
  /// The only element.
  Scalar item(const Stream& stream = {}) const;
  /// Of a large tensor, only the edges.
  std::string toString(const Stream& stream = {}) const;

  explicit operator bool() const { return bool(buffer_); }

private:
  Buffer buffer_;
  DType dtype_ = DType::Float32;
  Layout layout_;
};

INGOT_API std::ostream& operator<<(std::ostream& output, const Tensor& tensor);

} // namespace ingot
