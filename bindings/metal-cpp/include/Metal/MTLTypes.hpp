#pragma once

#include <Foundation/Foundation.hpp>

#include <functional>
#include <optional> // Programs count on getting it from Apple's headers.

// A descriptor's value, or retained object, with its getter and setter.
#define INGOT_MTL_VALUE(Type, name, setter, initial)                                                         \
public:                                                                                                      \
  Type name() const {                                                                                        \
    return name##_;                                                                                          \
  }                                                                                                          \
  void setter(Type value) {                                                                                  \
    name##_ = value;                                                                                         \
  }                                                                                                          \
                                                                                                             \
private:                                                                                                     \
  Type name##_ = initial;                                                                                    \
                                                                                                             \
public:
#define INGOT_MTL_OBJECT(Class, name, setter)                                                                \
public:                                                                                                      \
  Class* name() const {                                                                                      \
    return name##_.get();                                                                                    \
  }                                                                                                          \
  void setter(const Class* object) {                                                                         \
    name##_ = NS::RetainPtr(const_cast<Class*>(object));                                                     \
  }                                                                                                          \
                                                                                                             \
private:                                                                                                     \
  NS::SharedPtr<Class> name##_;                                                                              \
                                                                                                             \
public:

#pragma GCC visibility push(default)
namespace MTL {

class Device;

struct Size {
  Size() = default;
  Size(NS::UInteger width, NS::UInteger height, NS::UInteger depth)
      : width(width), height(height), depth(depth) {}
  static Size Make(NS::UInteger width, NS::UInteger height, NS::UInteger depth) {
    return {width, height, depth};
  }

  NS::UInteger width;
  NS::UInteger height;
  NS::UInteger depth;
};

struct Origin {
  Origin() = default;
  Origin(NS::UInteger x, NS::UInteger y, NS::UInteger z) : x(x), y(y), z(z) {}
  static Origin Make(NS::UInteger x, NS::UInteger y, NS::UInteger z) { return {x, y, z}; }

  NS::UInteger x;
  NS::UInteger y;
  NS::UInteger z;
};

struct Region {
  Region() = default;
  Region(NS::UInteger x, NS::UInteger width) : Region(x, 0, width, 1) {}
  Region(NS::UInteger x, NS::UInteger y, NS::UInteger width, NS::UInteger height)
      : Region(x, y, 0, width, height, 1) {}
  Region(NS::UInteger x, NS::UInteger y, NS::UInteger z, NS::UInteger width, NS::UInteger height,
         NS::UInteger depth)
      : origin(x, y, z), size(width, height, depth) {}
  static Region Make1D(NS::UInteger x, NS::UInteger width) { return {x, width}; }
  static Region Make2D(NS::UInteger x, NS::UInteger y, NS::UInteger width, NS::UInteger height) {
    return {x, y, width, height};
  }
  static Region Make3D(NS::UInteger x, NS::UInteger y, NS::UInteger z, NS::UInteger width,
                       NS::UInteger height, NS::UInteger depth) {
    return {x, y, z, width, height, depth};
  }

  Origin origin;
  Size size;
};

struct SizeAndAlign {
  NS::UInteger size;
  NS::UInteger align;
};

struct ResourceID {
  uint64_t _impl;
};

using GPUAddress = uint64_t;

#define INGOT_MTL_VECTORS(Name, first)                                                                       \
  DataType##Name = (first), DataType##Name##2, DataType##Name##3, DataType##Name##4
#define INGOT_MTL_MATRICES(Name)                                                                             \
  DataType##Name##2x2, DataType##Name##2x3, DataType##Name##2x4, DataType##Name##3x2, DataType##Name##3x3,   \
      DataType##Name##3x4, DataType##Name##4x2, DataType##Name##4x3, DataType##Name##4x4
enum DataType : NS::UInteger {
  DataTypeNone,
  DataTypeStruct,
  DataTypeArray,
  INGOT_MTL_VECTORS(Float, 3),
  INGOT_MTL_MATRICES(Float),
  INGOT_MTL_VECTORS(Half, 16),
  INGOT_MTL_MATRICES(Half),
  INGOT_MTL_VECTORS(Int, 29),
  INGOT_MTL_VECTORS(UInt, 33),
  INGOT_MTL_VECTORS(Short, 37),
  INGOT_MTL_VECTORS(UShort, 41),
  INGOT_MTL_VECTORS(Char, 45),
  INGOT_MTL_VECTORS(UChar, 49),
  INGOT_MTL_VECTORS(Bool, 53),
  DataTypeTexture = 58,
  DataTypeSampler,
  DataTypePointer,
  INGOT_MTL_VECTORS(Long, 81),
  INGOT_MTL_VECTORS(ULong, 85),
  INGOT_MTL_VECTORS(BFloat, 121),
};
#undef INGOT_MTL_VECTORS
#undef INGOT_MTL_MATRICES

/// What every object that a device makes has.
class DeviceObject : public NS::Object {
public:
  Device* device() const { return device_; }
  INGOT_MTL_OBJECT(NS::String, label, setLabel)

protected:
  Device* device_ = nullptr;
};

} // namespace MTL
#pragma GCC visibility pop
