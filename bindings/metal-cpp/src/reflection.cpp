#include "objects.h"

#include <fmt/format.h>

using namespace ingot::mtl;

namespace ingot::mtl {
namespace {

/// Each is followed by its vectors of 2, 3 and 4; in the order of ScalarType.
constexpr MTL::DataType scalarTypes[] = {MTL::DataTypeBool,  MTL::DataTypeChar,   MTL::DataTypeUChar,
                                         MTL::DataTypeShort, MTL::DataTypeUShort, MTL::DataTypeInt,
                                         MTL::DataTypeUInt,  MTL::DataTypeLong,   MTL::DataTypeULong,
                                         MTL::DataTypeHalf,  MTL::DataTypeBFloat, MTL::DataTypeFloat};

/// An object that describes one piece of Ingot's reflection.
template <class Interface, class Info>
struct Describing : Interface {
  explicit Describing(Info info) : info(std::move(info)) {}

  static Interface* make(const Info& info) { return (new Describing(info))->autorelease(); }
  static const Info& by(const Interface* object) { return static_cast<const Describing*>(object)->info; }

  Info info;
};

using Struct = Describing<MTL::StructType, TypeInfo>;
using Array = Describing<MTL::ArrayType, TypeInfo>;
using Field = Describing<MTL::StructMember, Member>;
using Reflection = Describing<MTL::ComputePipelineReflection, KernelInfo>;

MTL::StructType* asStruct(const TypeInfo& type) {
  return type.kind == TypeInfo::Kind::Struct ? Struct::make(type) : nullptr;
}
MTL::ArrayType* asArray(const TypeInfo& type) {
  return type.kind == TypeInfo::Kind::Array ? Array::make(type) : nullptr;
}

/// Lets Binding find its argument, whichever class of binding it is.
struct HasArgument {
  ArgumentInfo argument;
};

template <class Interface>
struct BindingOf final : Interface, HasArgument {
  explicit BindingOf(const ArgumentInfo& info) : HasArgument{info} {}
};

const ArgumentInfo& argumentOf(const MTL::Binding* binding) {
  return dynamic_cast<const HasArgument*>(binding)->argument;
}

MTL::Binding* makeBinding(const ArgumentInfo& argument) {
  switch (argument.kind) {
  case ArgumentInfo::Kind::Buffer:
    return (new BindingOf<MTL::BufferBinding>(argument))->autorelease();
  case ArgumentInfo::Kind::ThreadgroupMemory:
    return (new BindingOf<MTL::ThreadgroupBinding>(argument))->autorelease();
  case ArgumentInfo::Kind::Texture:
    return (new BindingOf<MTL::TextureBinding>(argument))->autorelease();
  default:
    return (new BindingOf<MTL::Binding>(argument))->autorelease();
  }
}

} // namespace

MTL::ComputePipelineReflection* reflect(const KernelInfo& kernel) {
  KernelInfo shown = kernel;
  shown.arguments.clear();
  for (ArgumentInfo argument : kernel.arguments) {
    // Ingot has `layers[0]`, `layers[1]` and so on, where Metal has one binding for an array of textures.
    if (argument.kind == ArgumentInfo::Kind::Texture && argument.name.ends_with(']')) {
      const bool isFirst = argument.name.ends_with("[0]");
      argument.name.erase(argument.name.rfind('['));
      if (!isFirst) {
        ++shown.arguments.back().type.count;
        shown.arguments.back().isRead |= argument.isRead;
        continue;
      }
    }
    if (argument.kind != ArgumentInfo::Kind::Log)
      shown.arguments.push_back(std::move(argument));
  }
  return Reflection::make(shown);
}

MTL::DataType dataTypeOf(const TypeInfo& type) {
  const MTL::DataType scalar = scalarTypes[static_cast<size_t>(type.scalar)];
  switch (type.kind) {
  case TypeInfo::Kind::Scalar:
  case TypeInfo::Kind::Vector:
    return static_cast<MTL::DataType>(scalar + type.count - 1);
  case TypeInfo::Kind::Matrix:
    return static_cast<MTL::DataType>(scalar + 4 + (type.count - 2) * 3 + type.members.at(0).type.count - 2);
  case TypeInfo::Kind::Array:
    return MTL::DataTypeArray;
  case TypeInfo::Kind::Struct:
    return MTL::DataTypeStruct;
  case TypeInfo::Kind::Pointer:
    return MTL::DataTypePointer;
  case TypeInfo::Kind::Texture:
    return MTL::DataTypeTexture;
  case TypeInfo::Kind::Sampler:
    return MTL::DataTypeSampler;
  default:
    return MTL::DataTypeNone;
  }
}

std::pair<ScalarType, unsigned> componentsOf(MTL::DataType type) {
  for (const MTL::DataType& scalar : scalarTypes) {
    if (type >= scalar && type < scalar + 4)
      return {static_cast<ScalarType>(&scalar - scalarTypes), type - scalar + 1};
  }
  throw ArgumentError(
      fmt::format("a function constant must be a scalar or a vector, but has data type {}", +type));
}

} // namespace ingot::mtl

namespace MTL {

NS::Array* StructType::members() const {
  return makeArray(Struct::by(this).members, Field::make);
}

NS::String* StructMember::name() const {
  return makeString(Field::by(this).name);
}
NS::UInteger StructMember::offset() const {
  return Field::by(this).offset;
}
DataType StructMember::dataType() const {
  return dataTypeOf(Field::by(this).type);
}
StructType* StructMember::structType() {
  return asStruct(Field::by(this).type);
}
ArrayType* StructMember::arrayType() {
  return asArray(Field::by(this).type);
}

NS::UInteger ArrayType::arrayLength() const {
  return Array::by(this).count;
}
NS::UInteger ArrayType::stride() const {
  return Array::by(this).members.at(0).type.size;
}
DataType ArrayType::elementType() const {
  return dataTypeOf(Array::by(this).members.at(0).type);
}
StructType* ArrayType::elementStructType() {
  return asStruct(Array::by(this).members.at(0).type);
}
ArrayType* ArrayType::elementArrayType() {
  return asArray(Array::by(this).members.at(0).type);
}

NS::String* Binding::name() const {
  return makeString(argumentOf(this).name);
}
BindingType Binding::type() const {
  return static_cast<BindingType>(argumentOf(this).kind);
}
NS::UInteger Binding::index() const {
  return argumentOf(this).index;
}
bool Binding::isUsed() const {
  return argumentOf(this).isRead || argumentOf(this).isWritten;
}

BindingAccess Binding::access() const {
  const ingot::ArgumentInfo& argument = argumentOf(this);
  if (!argument.isOutput())
    return BindingAccessReadOnly;
  return argument.isInput() ? BindingAccessReadWrite : BindingAccessWriteOnly;
}

NS::UInteger BufferBinding::bufferAlignment() const {
  return argumentOf(this).type.alignment;
}
NS::UInteger BufferBinding::bufferDataSize() const {
  return argumentOf(this).type.size;
}
DataType BufferBinding::bufferDataType() const {
  return dataTypeOf(argumentOf(this).type);
}
StructType* BufferBinding::bufferStructType() const {
  return asStruct(argumentOf(this).type);
}

NS::UInteger ThreadgroupBinding::threadgroupMemoryAlignment() const {
  return argumentOf(this).type.alignment;
}
NS::UInteger ThreadgroupBinding::threadgroupMemoryDataSize() const {
  return argumentOf(this).type.size;
}

TextureType TextureBinding::textureType() const {
  return static_cast<TextureType>(ingot::textureTypeNamed(argumentOf(this).type.name));
}
DataType TextureBinding::textureDataType() const {
  return scalarTypes[static_cast<size_t>(argumentOf(this).type.scalar)];
}
bool TextureBinding::isDepthTexture() const {
  return argumentOf(this).type.name.starts_with("depth");
}
NS::UInteger TextureBinding::arrayLength() const {
  return argumentOf(this).type.count;
}

NS::Array* ComputePipelineReflection::bindings() const {
  return makeArray(Reflection::by(this).arguments, makeBinding);
}

} // namespace MTL
