#pragma once

#include <ingot/denoise_operations.h>

namespace ingot::denoise {

/// Along each axis. It keeps the kernels' products of coordinates within 32 bits.
inline constexpr int64_t maxImageSide = 65536;

/// Refuses what is not an image on the stream's device, or, if `like` is given, not of its size.
void checkImage(const char* operation, const char* role, const Stream& stream, const Tensor& image,
                const Tensor& like = {});
/// Also refuses an image whose elements share memory.
void checkWritableImage(const char* operation, const Stream& stream, const Tensor& image,
                        const Tensor& like = {});
/// Gives the number of images.
size_t checkImages(const char* operation, const Stream& stream, const Images& images);
void checkFeatures(const char* operation, const char* role, const Tensor& features, DType dtype,
                   const Shape& shape);

} // namespace ingot::denoise
