// Arithmetic on shapes. `operation` begins the message of any error.
#pragma once

#include <ingot/layout.h>

#include <string>
#include <string_view>

namespace ingot::tensor {

/// Such as "[2, 3]".
std::string describe(const Shape& shape);

/// Refuses negative sizes, too many axes and too many elements.
int64_t countOf(const Shape& shape);

size_t resolveAxis(std::string_view operation, int64_t axis, size_t rank);
/// Fills in a size of -1.
Shape resolveShape(const Shape& source, Shape target);
Shape broadcast(std::string_view operation, const Shape& first, const Shape& second);

/// Whether two elements may share a place, so that it cannot be written.
bool mayRepeatElements(const Layout& layout);

} // namespace ingot::tensor
