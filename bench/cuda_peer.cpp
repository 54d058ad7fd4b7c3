// The few CUDA calls in use are looked up by name, so that the benchmarks build and start without the
// toolkit.
#include "peer.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <vector>

namespace bench {
namespace {

/// A function that returns 0 on success. Arguments must have exactly the types that it declares.
struct Function {
  Function(const char* name, const char* library = "libcuda.so.1")
      : name(name), address(findSymbol(library, name)) {}

  template <typename... Arguments>
  void operator()(Arguments... arguments) const {
    if (int status = reinterpret_cast<int (*)(Arguments...)>(address)(arguments...))
      throw std::runtime_error(fmt::format("{}: error {}", name, status));
  }

  const char* name;
  void* address;
};

std::string compileWithNvcc(const std::string& twin, const std::string& architecture, bool fastMath) {
  auto source = std::filesystem::temp_directory_path() / fmt::format("ingot-twin-{}.cu", getpid());
  auto binary = std::filesystem::path(source).replace_extension("cubin");
  std::ofstream(source) << twin;
  std::string command = fmt::format("nvcc -cubin -O3 {} {} '{}' -o '{}'", architecture,
                                    fastMath ? "--use_fast_math" : "", source.string(), binary.string());
  int status = std::system(command.c_str()); // NOLINT(bugprone-command-processor)
  std::filesystem::remove(source);
  if (status != 0)
    throw std::runtime_error("failed: " + command);
  std::string image = readFile(binary);
  std::filesystem::remove(binary);
  return image;
}

std::string compileWithNvrtc(const std::string& twin, const std::string& architecture, bool fastMath) {
  auto nvrtc = [](const char* name) { return Function(name, "libnvrtc.so.13"); };
  void* program = nullptr;
  nvrtc("nvrtcCreateProgram")(&program, twin.c_str(), "twin.cu", 0, nullptr, nullptr);
  const char* options[] = {architecture.c_str(), "--use_fast_math"};
  nvrtc("nvrtcCompileProgram")(program, fastMath ? 2 : 1, options);
  size_t size = 0;
  nvrtc("nvrtcGetCUBINSize")(program, &size);
  std::string image(size, '\0');
  nvrtc("nvrtcGetCUBIN")(program, image.data());
  nvrtc("nvrtcDestroyProgram")(&program);
  return image;
}

class CudaPeer : public Peer {
public:
  CudaPeer(CudaCompiler compiler, bool fastMath) : compiler_(compiler), fastMath_(fastMath) {
    constexpr int capabilityMajor = 75, capabilityMinor = 76;
    constexpr unsigned nonBlocking = 1;
    Function{"cuInit"}(0u);
    void* context = nullptr;
    Function{"cuDevicePrimaryCtxRetain"}(&context, 0);
    Function{"cuCtxSetCurrent"}(context);
    Function{"cuStreamCreate"}(&stream_, nonBlocking);
    int major = 0, minor = 0;
    Function{"cuDeviceGetAttribute"}(&major, capabilityMajor, 0);
    Function{"cuDeviceGetAttribute"}(&minor, capabilityMinor, 0);
    architecture_ = fmt::format("-arch=sm_{}{}", major, minor);
  }

  void compile(const Source& source) override {
    for (uint64_t buffer : buffers_)
      Function{"cuMemFree_v2"}(buffer);
    buffers_.clear();
    std::string twin = twinOf(source, "cuda");
    std::string& image = images_[twin];
    if (image.empty())
      image = (compiler_ == CudaCompiler::Nvcc ? compileWithNvcc : compileWithNvrtc)(twin, architecture_,
                                                                                     fastMath_);
    void* module = nullptr;
    Function{"cuModuleLoadData"}(&module, image.data());
    Function{"cuModuleGetFunction"}(&kernel_, module, twinName);
  }

  size_t upload(std::span<const std::byte> bytes) override {
    Function{"cuMemAlloc_v2"}(&buffers_.emplace_back(), bytes.size());
    Function{"cuMemcpyHtoDAsync_v2"}(buffers_.back(), bytes.data(), bytes.size(), stream_);
    wait();
    return buffers_.size() - 1;
  }

  void launch(std::span<const size_t> buffers, std::span<const uint32_t> scalars, ingot::Size threadgroups,
              ingot::Size threadgroupSize) override {
    std::array<const void*, 31> arguments;
    size_t count = 0;
    for (size_t buffer : buffers)
      arguments[count++] = &buffers_[buffer];
    for (const uint32_t& scalar : scalars)
      arguments[count++] = &scalar;
    launch_(kernel_, unsigned(threadgroups.x), unsigned(threadgroups.y), unsigned(threadgroups.z),
            unsigned(threadgroupSize.x), unsigned(threadgroupSize.y), unsigned(threadgroupSize.z), 0u,
            stream_, arguments.data(), nullptr);
  }

  void wait() override { synchronize_(stream_); }

  void download(size_t buffer, std::span<std::byte> bytes) override {
    Function{"cuMemcpyDtoHAsync_v2"}(bytes.data(), buffers_[buffer], bytes.size(), stream_);
    wait();
  }

private:
  CudaCompiler compiler_;
  bool fastMath_;
  Function launch_{"cuLaunchKernel"};
  Function synchronize_{"cuStreamSynchronize"};
  std::string architecture_;
  void* stream_ = nullptr;
  void* kernel_ = nullptr;
  std::vector<uint64_t> buffers_;
  std::map<std::string, std::string> images_;
};

} // namespace

std::unique_ptr<Peer> makeCudaPeer(CudaCompiler compiler, bool fastMath) {
  return std::make_unique<CudaPeer>(compiler, fastMath);
}

} // namespace bench
