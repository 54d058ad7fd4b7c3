#include "denoise/checks.h"

#include "runtime/refuse.h"
#include "tensor/shapes.h"

namespace ingot::denoise {

using runtime::refuse;
using tensor::describe;

void checkImage(const char* operation, const char* role, const Stream& stream, const Tensor& image,
                const Tensor& like) {
  if (!image)
    refuse("{}: the {} image is missing", operation, role);
  const Shape& shape = image.shape();
  if (shape.size() != 3 || shape[2] != 3)
    refuse("{}: the {} image must have the shape [height, width, 3], but has {}", operation, role,
           describe(shape));
  if (std::max(shape[0], shape[1]) > maxImageSide)
    refuse("{}: an image may be {} pixels wide and high, but the {} image is {} x {}", operation,
           maxImageSide, role, shape[1], shape[0]);
  if (image.dtype() != DType::Float32 && image.dtype() != DType::Float16)
    refuse("{}: the {} image must be float32 or float16, but is {}", operation, role, nameOf(image.dtype()));
  if (image.device() != stream.device())
    refuse("{}: the stream is on {}, but the {} image is on {}", operation, stream.device().name(), role,
           image.device().name());
  if (like && shape != like.shape())
    refuse("{}: the {} image must be {} x {} pixels like the color image, but is {} x {}", operation, role,
           like.shape()[1], like.shape()[0], shape[1], shape[0]);
}

void checkWritableImage(const char* operation, const Stream& stream, const Tensor& image,
                        const Tensor& like) {
  checkImage(operation, "output", stream, image, like);
  if (tensor::mayRepeatElements(image.layout()))
    refuse("{}: the output image has the strides {}, so its elements may share memory", operation,
           describe(image.strides()));
}

size_t checkImages(const char* operation, const Stream& stream, const Images& images) {
  checkImage(operation, "color", stream, images.color);
  if (images.albedo || images.normal)
    checkImage(operation, "albedo", stream, images.albedo, images.color);
  if (images.normal)
    checkImage(operation, "normal", stream, images.normal, images.color);
  return 1 + bool(images.albedo) + bool(images.normal);
}

void checkFeatures(const char* operation, const char* role, const Tensor& features, DType dtype,
                   const Shape& shape) {
  constexpr uint64_t alignment = 16;
  if (!features)
    refuse("{}: the {} is missing", operation, role);
  if (features.dtype() != dtype || features.shape() != shape)
    refuse("{}: the {} must be {} of {}, but is {} of {}", operation, role, nameOf(dtype), describe(shape),
           nameOf(features.dtype()), describe(features.shape()));
  if (!features.isContiguous() ||
      (features.buffer().address() + features.offset() * sizeOf(dtype)) % alignment != 0)
    refuse("{}: the {} must be contiguous and aligned to {} bytes, but has the strides {} and the offset {}",
           operation, role, alignment, describe(features.strides()), features.offset());
  if (features.count() > UINT32_MAX)
    refuse("{}: a feature map may have {} elements, but the {} has {}", operation, UINT32_MAX, role,
           features.count());
}

} // namespace ingot::denoise
