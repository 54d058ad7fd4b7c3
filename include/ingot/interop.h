// What every binding to an array library needs, so that they all behave alike.
#pragma once

#include <ingot/reflection.h>
#include <ingot/stream.h>

namespace ingot {

/// The scalar that a type is made of, through vectors, matrices and arrays. Absent for void, structs and
/// addresses.
INGOT_API std::optional<ScalarType> elementScalar(const TypeInfo& type);

/// Whether memory that holds `elements` (absent for a type that MSL lacks) may be bound where `declared` is
/// expected. Bytes, void and structs take anything, and integers of one width differ only in name.
INGOT_API bool acceptsElements(const TypeInfo& declared, std::optional<ScalarType> elements);

/// Stream::wrapNative(), made once for each handle and kept for the life of the process.
INGOT_API const Stream& sharedNativeStream(const Device& device, void* handle);
/// Stream::check() and Stream::wait() on all of those.
INGOT_API void checkNativeStreams();
INGOT_API void waitForNativeStreams();

} // namespace ingot
