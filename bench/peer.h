// The runtimes that are compared, behind one interface.
#pragma once

#include <ingot/options.h>
#include <ingot/size.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>

namespace bench {

struct Source {
  std::filesystem::path file;
  std::map<std::string, std::string> defines;
};

/// A peer holds one kernel at a time, and the buffers made since it was compiled.
class Peer {
public:
  virtual ~Peer() = default;

  virtual void compile(const Source& source) = 0;
  /// Returns the new buffer's number.
  virtual size_t upload(std::span<const std::byte> bytes) = 0;
  /// Binds the buffers, then scalars of four bytes each, and does not wait.
  virtual void launch(std::span<const size_t> buffers, std::span<const uint32_t> scalars,
                      ingot::Size threadgroups, ingot::Size threadgroupSize) = 0;
  virtual void wait() = 0;
  virtual void download(size_t buffer, std::span<std::byte> bytes) = 0;
};

std::unique_ptr<Peer> makeIngotPeer(const std::string& device, const ingot::CompileOptions& options);

/// `icd` is an OpenCL driver's .icd file. Kernels are built with fast maths.
std::unique_ptr<Peer> makeOpenClPeer(const std::filesystem::path& icd);

enum class CudaCompiler { Nvcc, Nvrtc };
std::unique_ptr<Peer> makeCudaPeer(CudaCompiler compiler, bool fastMath);

/// Computes the product of two square float matrices, whatever kernel it is given.
std::unique_ptr<Peer> makeBlasPeer();

std::string readFile(const std::filesystem::path& path);

/// The kernel's twin in the language of twins/<dialect>.h: the same body under that language's signature.
std::string twinOf(const Source& source, const std::string& dialect);

/// The name of the one kernel in a twin.
inline constexpr const char* twinName = "twin";

/// A function of a shared library that the benchmarks can do without.
void* findSymbol(const std::string& library, const char* name);

} // namespace bench
