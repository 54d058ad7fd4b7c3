// The C API has one device in a process, so these tests use that which INGOT_DEVICE names, or the default.
#pragma once

#include "testKernels.h"

#include <metal_compute.h>

#include <gmock/gmock.h>

#include <algorithm>

#define ASSERT_OK(call) ASSERT_EQ(call, MetalSuccess) << metalGetLastErrorMessage()

class CApi : public testing::Test {
protected:
  void SetUp() override {
    gLastError = MetalSuccess;
    ASSERT_OK(metalLoadLibraryData(testKernels, testKernelsSize));
  }

  void TearDown() override {
    ASSERT_OK(metalCommitCommandsAndWait());
    for (void* allocation : allocations_)
      ASSERT_OK(metalFree(allocation));
  }

  template <typename T>
  T* allocate(size_t count) {
    metalCheck(metalMalloc(&allocations_.emplace_back(), count * sizeof(T)));
    return static_cast<T*>(allocations_.back());
  }

  template <typename T>
  T* allocate(std::initializer_list<T> values) {
    T* memory = allocate<T>(values.size());
    std::ranges::copy(values, memory);
    return memory;
  }

  /// Commits and waits first.
  template <typename T>
  static std::vector<T> read(const T* values, size_t count) {
    EXPECT_EQ(metalCommitCommandsAndWait(), MetalSuccess) << metalGetLastErrorMessage();
    return {values, values + count};
  }

  static void store(int* values, int index, int value) {
    launchKernel("store", 1, 1, 0, 3, Buffer, values, Scalar, &index, Scalar, &value);
  }

private:
  std::vector<void*> allocations_;
};
