// Libraries, functions and pipelines.
#pragma once

#include "MTLTypes.hpp"

#pragma GCC visibility push(default)
namespace MTL {

enum LanguageVersion : NS::UInteger {
  LanguageVersion2_0 = 2 << 16,
  LanguageVersion2_1,
  LanguageVersion2_2,
  LanguageVersion2_3,
  LanguageVersion2_4,
  LanguageVersion3_0 = 3 << 16,
  LanguageVersion3_1,
  LanguageVersion3_2,
  /// Compiled as 3.2, which is what `__METAL_VERSION__` then says.
  LanguageVersion4_0 = 4 << 16,
};

enum MathMode : NS::Integer { MathModeSafe, MathModeRelaxed, MathModeFast };
enum MathFloatingPointFunctions : NS::Integer {
  MathFloatingPointFunctionsFast,
  MathFloatingPointFunctionsPrecise
};
enum FunctionType : NS::UInteger { FunctionTypeKernel = 3 };
enum LibraryError : NS::UInteger {
  LibraryErrorUnsupported = 1,
  LibraryErrorCompileFailure = 3,
  LibraryErrorFunctionNotFound = 5,
  LibraryErrorFileNotFound,
};

/// Unlike Apple's, these honour NaN and infinity until MathModeFast is asked for.
class CompileOptions : public NS::Allocating<CompileOptions> {
public:
  bool fastMathEnabled() const { return mathMode() == MathModeFast; }
  void setFastMathEnabled(bool enabled) { setMathMode(enabled ? MathModeFast : MathModeSafe); }
  /// Has no effect: the maths mode alone chooses the functions.
  void setMathFloatingPointFunctions(MathFloatingPointFunctions) {}

  INGOT_MTL_VALUE(MathMode, mathMode, setMathMode, MathModeSafe)
  INGOT_MTL_VALUE(LanguageVersion, languageVersion, setLanguageVersion, LanguageVersion3_2)
  INGOT_MTL_VALUE(bool, enableLogging, setEnableLogging, false)
  INGOT_MTL_OBJECT(NS::Dictionary, preprocessorMacros, setPreprocessorMacros)
};

class FunctionConstantValues : public NS::Referencing<FunctionConstantValues> {
public:
  static FunctionConstantValues* alloc();
  FunctionConstantValues* init() { return this; }

  void setConstantValue(const void* value, DataType type, NS::UInteger index);
  void setConstantValue(const void* value, DataType type, const NS::String* name);
  void setConstantValues(const void* values, DataType type, NS::Range range);
  void reset();
};

class FunctionDescriptor : public NS::Allocating<FunctionDescriptor> {
public:
  static FunctionDescriptor* functionDescriptor() { return alloc()->autorelease(); }

  INGOT_MTL_OBJECT(NS::String, name, setName)
  INGOT_MTL_OBJECT(NS::String, specializedName, setSpecializedName)
  INGOT_MTL_OBJECT(FunctionConstantValues, constantValues, setConstantValues)
};

class FunctionConstant : public NS::Referencing<FunctionConstant> {
public:
  NS::String* name() const;
  DataType type() const;
  NS::UInteger index() const;
};

class Function : public NS::Referencing<Function, DeviceObject> {
public:
  NS::String* name() const;
  FunctionType functionType() const { return FunctionTypeKernel; }
  /// Those of the whole library that have no value yet.
  NS::Dictionary* functionConstantsDictionary() const;
};

class Library : public NS::Referencing<Library, DeviceObject> {
public:
  NS::Array* functionNames() const;

  Function* newFunction(const NS::String* name) { return newFunction(name, nullptr, nullptr); }
  Function* newFunction(const NS::String* name, const FunctionConstantValues* constants, NS::Error** error);
  Function* newFunction(const FunctionDescriptor* descriptor, NS::Error** error);
};

/// A pipeline that names any is refused.
class LinkedFunctions : public NS::Allocating<LinkedFunctions> {
public:
  static LinkedFunctions* linkedFunctions() { return alloc()->autorelease(); }

  INGOT_MTL_OBJECT(NS::Array, functions, setFunctions)
  INGOT_MTL_OBJECT(NS::Array, privateFunctions, setPrivateFunctions)
};

using PipelineOption = NS::UInteger;
enum : PipelineOption {
  PipelineOptionNone = 0,
  PipelineOptionArgumentInfo = 1,
  PipelineOptionBindingInfo = 1,
  PipelineOptionBufferTypeInfo = 2,
};

class ComputePipelineDescriptor : public NS::Allocating<ComputePipelineDescriptor> {
  INGOT_MTL_OBJECT(Function, computeFunction, setComputeFunction)
  INGOT_MTL_OBJECT(LinkedFunctions, linkedFunctions, setLinkedFunctions)
  INGOT_MTL_OBJECT(NS::String, label, setLabel)
  INGOT_MTL_VALUE(NS::UInteger, maxTotalThreadsPerThreadgroup, setMaxTotalThreadsPerThreadgroup, 0)
  INGOT_MTL_VALUE(bool, threadGroupSizeIsMultipleOfThreadExecutionWidth,
                  setThreadGroupSizeIsMultipleOfThreadExecutionWidth, false)
};

class ComputePipelineState : public NS::Referencing<ComputePipelineState, DeviceObject> {
public:
  NS::UInteger maxTotalThreadsPerThreadgroup() const;
  NS::UInteger threadExecutionWidth() const;
  NS::UInteger staticThreadgroupMemoryLength() const;
};

} // namespace MTL
#pragma GCC visibility pop
