// The part of the CUDA driver API that is in use, declared here so that building needs no SDK and running
// needs no GPU.
#pragma once

#include <cstddef>
#include <cstdint>

// As in cuda.h, so that the two can meet in one file.
using CUcontext = struct CUctx_st*;
using CUevent = struct CUevent_st*;
using CUfunction = struct CUfunc_st*;
using CUgraph = struct CUgraph_st*;
using CUgraphExec = struct CUgraphExec_st*;
using CUgraphNode = struct CUgraphNode_st*;
using CUlinkState = struct CUlinkState_st*;
using CUmodule = struct CUmod_st*;
using CUstream = struct CUstream_st*;

namespace ingot::cuda {

enum class Status : int { Success = 0, OutOfMemory = 2 };
enum class Attribute : int { Multiprocessors = 16, MajorVersion = 75, MinorVersion = 76 };
enum class CaptureMode : int { Relaxed = 2 };
enum class JitOption : int { ErrorLog = 5, ErrorLogSize = 6 };
enum class JitInput : int { Ptx = 1 };

inline constexpr unsigned nonBlockingStream = 1;
inline constexpr unsigned untimedEvent = 2;
inline constexpr unsigned portableAndMapped = 3;

/// CUDA_KERNEL_NODE_PARAMS_v2
struct KernelNode {
  CUfunction function;
  unsigned grid[3];
  unsigned block[3];
  unsigned sharedBytes;
  void** parameters;
  void** extra;
  void* kernel;
  CUcontext context;
};

/// CUgraphEdgeData
struct GraphEdge {
  uint8_t fromPort;
  uint8_t toPort;
  uint8_t type;
  uint8_t reserved[5];
};
inline constexpr GraphEdge programmaticEdge{.fromPort = 1, .type = 1};

/// Throws OutOfMemoryError or DeviceError.
[[noreturn]] void fail(const char* call, Status status);

void* findSymbol(const char* name);

template <typename... Parameters>
class Call {
public:
  Call(const char* symbol)
      : symbol_(symbol), function_(reinterpret_cast<Status (*)(Parameters...)>(findSymbol(symbol))) {}

  void operator()(Parameters... arguments) const {
    if (const Status status = function_(arguments...); status != Status::Success) [[unlikely]]
      fail(symbol_, status);
  }
  Status attempt(Parameters... arguments) const { return function_(arguments...); }

private:
  const char* symbol_;
  Status (*function_)(Parameters...);
};

/// Device addresses are pointers here, which the ABI passes as it does a CUdeviceptr.
struct Driver {
  Call<unsigned> init = "cuInit";
  Call<int*> version = "cuDriverGetVersion";
  Call<Status, const char**> errorString = "cuGetErrorString";

  Call<int*> deviceCount = "cuDeviceGetCount";
  Call<int*, int> device = "cuDeviceGet";
  Call<char*, int, int> deviceName = "cuDeviceGetName";
  Call<int*, Attribute, int> deviceAttribute = "cuDeviceGetAttribute";
  Call<size_t*, int> deviceMemory = "cuDeviceTotalMem_v2";

  Call<CUcontext*, int> retainPrimaryContext = "cuDevicePrimaryCtxRetain";
  Call<CUcontext*> currentContext = "cuCtxGetCurrent";
  Call<CUcontext> pushContext = "cuCtxPushCurrent_v2";
  Call<CUcontext*> popContext = "cuCtxPopCurrent_v2";
  Call<CaptureMode*> exchangeCaptureMode = "cuThreadExchangeStreamCaptureMode";

  Call<std::byte**, size_t> allocate = "cuMemAlloc_v2";
  Call<std::byte*> free = "cuMemFree_v2";
  Call<void**, size_t, unsigned> allocateHost = "cuMemHostAlloc";
  Call<void*, size_t, unsigned> registerHost = "cuMemHostRegister_v2";
  Call<void*> unregisterHost = "cuMemHostUnregister";
  Call<std::byte**, void*, unsigned> mappedAddress = "cuMemHostGetDevicePointer_v2";
  Call<void*, const void*, size_t, CUstream> copy = "cuMemcpyAsync";
  Call<void*, unsigned char, size_t, CUstream> fill = "cuMemsetD8Async";

  Call<CUstream*, unsigned, int> createStream = "cuStreamCreateWithPriority";
  Call<CUstream> destroyStream = "cuStreamDestroy_v2";
  Call<CUstream> synchronizeStream = "cuStreamSynchronize";
  Call<CUstream, int*> isCapturing = "cuStreamIsCapturing";

  Call<CUevent*, unsigned> createEvent = "cuEventCreate";
  Call<CUevent> destroyEvent = "cuEventDestroy_v2";
  Call<CUevent, CUstream> recordEvent = "cuEventRecord";
  Call<CUevent> queryEvent = "cuEventQuery";
  Call<CUevent> synchronizeEvent = "cuEventSynchronize";
  Call<float*, CUevent, CUevent> elapsedMilliseconds = "cuEventElapsedTime";

  Call<unsigned, JitOption*, void**, CUlinkState*> createLink = "cuLinkCreate_v2";
  Call<CUlinkState, JitInput, const void*, size_t, const char*, unsigned, JitOption*, void**> addToLink =
      "cuLinkAddData_v2";
  Call<CUlinkState, void**, size_t*> completeLink = "cuLinkComplete";
  Call<CUlinkState> destroyLink = "cuLinkDestroy";
  Call<CUmodule*, const void*> loadModule = "cuModuleLoadData";
  Call<CUmodule> unloadModule = "cuModuleUnload";
  Call<CUfunction*, CUmodule, const char*> moduleFunction = "cuModuleGetFunction";
  Call<CUfunction, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, CUstream, void**,
       void**>
      launch = "cuLaunchKernel";

  Call<CUgraph*, unsigned> createGraph = "cuGraphCreate";
  Call<CUgraph> destroyGraph = "cuGraphDestroy";
  Call<CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const KernelNode*> addKernelNode =
      "cuGraphAddKernelNode_v2";
  /// From firstOverlappingDriver on.
  Call<CUgraph, const CUgraphNode*, const CUgraphNode*, const GraphEdge*, size_t> addEdges =
      "cuGraphAddDependencies_v2";
  Call<CUgraphExec*, CUgraph, unsigned long long> instantiateGraph = "cuGraphInstantiateWithFlags";
  Call<CUgraphExec, CUgraphNode, const KernelNode*> updateKernelNode = "cuGraphExecKernelNodeSetParams_v2";
  Call<CUgraphExec, CUstream> launchGraph = "cuGraphLaunch";
  Call<CUgraphExec> destroyGraphInstance = "cuGraphExecDestroy";
};

// As cuDriverGetVersion spells them.
inline constexpr int oldestDriver = 12010;
inline constexpr int firstOverlappingDriver = 12030;

/// Throws DeviceError if no driver is installed.
const Driver& driver();

} // namespace ingot::cuda
