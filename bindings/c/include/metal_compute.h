/* Ingot's C API. A program written for llm.metal's header of this name builds and links against it unchanged.
 *
 * It uses the device that INGOT_DEVICE names, or else a GPU if there is one. Launches and products are
 * recorded, start at the next commit, and run in order. Every function may be called from any thread. */
#ifndef metal_h
#define metal_h

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Errors */

typedef enum MetalErrorCode {
  MetalSuccess,
  MetalErrorMallocInvalidOutPtr,
  MetalErrorMallocFailed,
  MetalErrorDeviceNotFound,
  MetalErrorQueueCreationFailed,
  MetalErrorCommandBufferCreationFailed,
  MetalErrorEncoderCreationFailed,
  MetalErrorLibraryCreationFailed,
  MetalErrorPipelineStateCreationFailed,
  MetalErrorFailedToLocateBuffer,
  MetalErrorInvalidFunctionName,
  MetalErrorMPSMatrixCreationFailed,
  MetalErrorMPSMatrixMultiplicationCreationFailed,
  MetalErrorSetPipelineFailed,
  MetalErrorNotInitialized,
  MetalErrorBindArgFailed,
  MetalErrorCount
} MetalErrorCode;

/** Committed work failed, as by a store out of bounds. It shares a value, since programs have tables of
 * MetalErrorCount entries compiled in. */
#define MetalErrorExecutionFailed MetalErrorCommandBufferCreationFailed

/** A few words for each code. */
__attribute__((unused)) static const char* const MetalErrorStrings[MetalErrorCount] = {
    "no error",
    "there is nowhere to put the pointer",
    "the memory could not be allocated",
    "the device is missing",
    "the stream could not be made",
    "committed work failed",
    "the command could not be recorded",
    "the library could not be loaded",
    "the kernel could not be compiled",
    "the pointer is not from metalMalloc",
    "there is no such kernel",
    "a matrix is not valid",
    "the matrices cannot be multiplied",
    "the kernel could not be selected",
    "the API is not ready",
    "the grid or an argument does not suit the kernel",
};

/** The code of the last call that failed on this thread. A call that succeeds leaves it as it is. */
MetalErrorCode metalGetLastError(void);
/** All that is known of that failure. The text lives until the next failure on this thread. */
const char* metalGetLastErrorMessage(void);
/** The last error as a variable, which may be assigned MetalSuccess. */
#define gLastError (*__metalLastError())
MetalErrorCode* __metalLastError(void);

/** Unless `error` is MetalSuccess, prints the message and the place, and exits with status 1. */
#define metalCheck(error) (__metalCheck(error, __FILE__, __LINE__))
void __metalCheck(MetalErrorCode error, const char* file, int line);

/* Memory */

/** Allocates zeros that both the host and kernels can use. Wherever this API takes a buffer, any address
 * inside the allocation will do, and a kernel may reach all of the allocation from there. */
MetalErrorCode metalMalloc(void** out, size_t sizeBytes);
/** Work that has been recorded keeps the memory until it has finished. */
MetalErrorCode metalFree(void* buffer);

/* Libraries and kernels
 *
 * A kernel is looked for in the loaded libraries, the latest first, and then in default.metallib beside the
 * executable. */

/** From a file of MSL source, or one that `ingot metallib` wrote. */
MetalErrorCode metalLoadLibrary(const char* path);
/** From the contents of such a file. */
MetalErrorCode metalLoadLibraryData(const void* data, size_t sizeBytes);
/** From MSL source. */
MetalErrorCode metalLoadLibrarySource(const char* source);

/** Finds and checks a kernel now, which otherwise its first launch does. */
MetalErrorCode metalInitKernel(const char* name);
/** The same for a list of names. It is a whole statement. */
#define initKernels(...) __initKernels(0, __VA_ARGS__, (const char*)0);
/** The names follow `unused`, and end with a null pointer. */
MetalErrorCode __initKernels(int unused, ...);

/* Commands */

typedef enum {
  /** An address in memory from metalMalloc. */
  Buffer,
  /** The address of a value of the type that the kernel declares, such as a number or a struct. The call
   * copies it. */
  Scalar
} MetalArgType;

/** Records a launch of `threadCount` threads in threadgroups of `threadgroupSize`, with `threadgroupMemory`
 * bytes for `[[threadgroup(0)]]`. Each of the `argumentCount` arguments, for `[[buffer(0)]]` onwards, is a
 * MetalArgType and then a pointer. It fails as metalCheck does.
 *
 *     launchKernel("scale", count, 256, 0, 2, Buffer, values, Scalar, &factor); */
void launchKernel(const char* name, size_t threadCount, size_t threadgroupSize, size_t threadgroupMemory,
                  int argumentCount, ...);

typedef struct MetalSize {
  size_t x, y, z;
} MetalSize;

typedef struct MetalArgument {
  MetalArgType type;
  const void* pointer;
  /** Of a Scalar, such as a short array. If it is 0, it is the size of the kernel's type. */
  size_t sizeBytes;
} MetalArgument;

/** launchKernel in three dimensions, without variadic arguments, and returning its error. If
 * `threadgroupSize` is all zeros, Ingot chooses. */
MetalErrorCode metalLaunchKernel(const char* name, MetalSize threadCount, MetalSize threadgroupSize,
                                 size_t threadgroupMemory, const MetalArgument* arguments,
                                 size_t argumentCount);

/** Records `result = alpha * left * right + beta * result` for `batchCount` matrices that are packed one
 * after another, row by row. The sizes are those in memory, before transposing. */
MetalErrorCode metalSgemmBatched(bool transposeLeft, bool transposeRight, size_t leftRows, size_t leftColumns,
                                 size_t rightRows, size_t rightColumns, float* left, float* right,
                                 float* result, size_t batchCount, float alpha, float beta);

/** Starts what has been recorded. It sees what the host has written up to now. */
MetalErrorCode metalCommitCommands(void);
/** Also waits for all work, so that the host sees its results, and reports the first failure in it. */
MetalErrorCode metalCommitCommandsAndWait(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
