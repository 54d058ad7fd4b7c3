// Drivers are opened without the ICD loader, so that one run can name several that are not installed.
#include "peer.h"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <fmt/format.h>

#include <vector>

namespace bench {
namespace {

class OpenClPeer : public Peer {
public:
  explicit OpenClPeer(const std::filesystem::path& icd) {
    std::string library = readFile(icd);
    library = library.substr(0, library.find('\n'));
    auto* extension =
        reinterpret_cast<void* (*)(const char*)>(findSymbol(library, "clGetExtensionFunctionAddress"));
    cl_platform_id platform = nullptr;
    check(reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(extension("clIcdGetPlatformIDsKHR"))(1, &platform,
                                                                                           nullptr));
    cl_ = *reinterpret_cast<cl_icd_dispatch**>(platform);
    check(cl_->clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device_, nullptr));
    context_ = create(cl_->clCreateContext, nullptr, 1, &device_, nullptr, nullptr);
    queue_ = create(cl_->clCreateCommandQueueWithProperties, context_, device_, nullptr);
  }

  void compile(const Source& source) override {
    for (cl_mem buffer : buffers_)
      check(cl_->clReleaseMemObject(buffer));
    buffers_.clear();
    std::string twin = twinOf(source, "opencl");
    const char* text = twin.c_str();
    cl_program program = create(cl_->clCreateProgramWithSource, context_, 1, &text, nullptr);
    if (cl_->clBuildProgram(program, 1, &device_, "-w -cl-std=CL3.0 -cl-fast-relaxed-math", nullptr,
                            nullptr)) {
      std::vector<char> log(1 << 16);
      cl_->clGetProgramBuildInfo(program, device_, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
      throw std::runtime_error(log.data());
    }
    kernel_ = create(cl_->clCreateKernel, program, twinName);
  }

  size_t upload(std::span<const std::byte> bytes) override {
    buffers_.push_back(create(cl_->clCreateBuffer, context_, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                              bytes.size(), const_cast<std::byte*>(bytes.data())));
    return buffers_.size() - 1;
  }

  void launch(std::span<const size_t> buffers, std::span<const uint32_t> scalars, ingot::Size threadgroups,
              ingot::Size threadgroupSize) override {
    cl_uint index = 0;
    for (size_t buffer : buffers)
      check(cl_->clSetKernelArg(kernel_, index++, sizeof(cl_mem), static_cast<void*>(&buffers_[buffer])));
    for (uint32_t scalar : scalars)
      check(cl_->clSetKernelArg(kernel_, index++, sizeof scalar, &scalar));
    size_t local[] = {threadgroupSize.x, threadgroupSize.y};
    size_t global[] = {threadgroups.x * local[0], threadgroups.y * local[1]};
    cl_uint dimensions = global[1] == 1 ? 1 : 2;
    check(cl_->clEnqueueNDRangeKernel(queue_, kernel_, dimensions, nullptr, global, local, 0, nullptr,
                                      nullptr));
  }

  void wait() override { check(cl_->clFinish(queue_)); }

  void download(size_t buffer, std::span<std::byte> bytes) override {
    check(cl_->clEnqueueReadBuffer(queue_, buffers_[buffer], CL_TRUE, 0, bytes.size(), bytes.data(), 0,
                                   nullptr, nullptr));
  }

private:
  static void check(cl_int status) {
    if (status != CL_SUCCESS)
      throw std::runtime_error(fmt::format("OpenCL error {}", status));
  }

  template <typename Handle, typename... Parameters, typename... Arguments>
  static Handle create(Handle (*function)(Parameters...), Arguments... arguments) {
    cl_int status = CL_SUCCESS;
    Handle handle = function(arguments..., &status);
    check(status);
    return handle;
  }

  cl_icd_dispatch* cl_ = nullptr;
  cl_device_id device_ = nullptr;
  cl_context context_ = nullptr;
  cl_command_queue queue_ = nullptr;
  cl_kernel kernel_ = nullptr;
  std::vector<cl_mem> buffers_;
};

} // namespace

std::unique_ptr<Peer> makeOpenClPeer(const std::filesystem::path& icd) {
  return std::make_unique<OpenClPeer>(icd);
}

} // namespace bench
