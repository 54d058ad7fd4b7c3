#pragma once

#include "npy.h"

#include <string_view>

namespace ingot::cli {

bool isPng(std::string_view bytes);

/// Height x width x 4 bytes of sRGB and alpha, whatever the file holds. Throws ArgumentError.
NpyArray parsePng(std::string_view bytes);

/// From height x width, with 1 to 4 channels or none, of uint8, or of float32 from 0 to 1. Throws
/// ArgumentError.
std::string formatPng(const NpyArray& image);

} // namespace ingot::cli
