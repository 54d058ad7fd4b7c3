#include "commands.h"

namespace ingot::cli {
namespace {

/// Describing a kernel compiles it, so a library with more than this gets only their names listed.
constexpr size_t mostDescribed = 16;

void printMembers(const TypeInfo& type, size_t indent) {
  if (type.kind != TypeInfo::Kind::Struct)
    return;
  for (const Member& member : type.members) {
    fmt::print("{:{}}+{:<5} {} {}\n", "", indent, member.offset, member.type.name, member.name);
    printMembers(member.type, indent + 2);
  }
}

void printArgument(const ArgumentInfo& argument) {
  constexpr const char* attributes[] = {"buffer", "threadgroup", "texture", "sampler", "log"};
  constexpr const char* uses[] = {"unused", "read", "written", "read, written"};
  std::string type = argument.type.name;
  if (argument.kind == ArgumentInfo::Kind::Buffer || argument.kind == ArgumentInfo::Kind::ThreadgroupMemory) {
    const char* space = argument.kind == ArgumentInfo::Kind::ThreadgroupMemory ? "threadgroup"
                        : argument.isConstant                                  ? "constant"
                                                                               : "device";
    type = fmt::format("{} {}{}", space, type, argument.isReference ? '&' : '*');
  }
  fmt::print("  {:<15} {:<40} {}\n", fmt::format("{}({})", attributes[size_t(argument.kind)], argument.index),
             type + ' ' + argument.name,
             argument.isTextureOrSampler() ? "" : uses[argument.isRead + 2 * argument.isWritten]);
  printMembers(argument.type, 20);
}

void printKernel(const KernelInfo& kernel) {
  fmt::print("kernel {}\n", kernel.name);
  for (const ArgumentInfo& argument : kernel.arguments)
    printArgument(argument);
  if (const std::optional<Size>& size = kernel.requiredThreadsPerThreadgroup)
    fmt::print("  threadgroup: exactly {} x {} x {} threads", size->x, size->y, size->z);
  else
    fmt::print("  threadgroup: at most {} threads", kernel.maxThreadsPerThreadgroup);
  fmt::print(", {} of {} bytes declared\n", kernel.staticThreadgroupMemory, maxThreadgroupMemory);
}

} // namespace

int inspect(const InspectSettings& settings) {
  const Library library = settings.compile.load(Device::compileOnly(settings.device), settings.file);
  const FunctionConstants constants = settings.compile.completedConstants(library);
  const std::vector<std::string> names =
      settings.kernel.empty() ? library.kernelNames() : std::vector{settings.kernel};

  if (settings.code) {
    if (names.size() != 1)
      fail("'{}' has {} kernels, so name the one to show", settings.file, names.size());
    const std::optional<Size> groupSize = parseSize("--group-size", settings.groupSize);
    fmt::print("{}", library.kernel(names[0], constants).list(*settings.code, groupSize));
    return 0;
  }

  for (const FunctionConstantInfo& constant : library.constants())
    fmt::print("function_constant({}) {} {}\n", constant.index, constant.type.name, constant.name);
  for (const std::string& name : names) {
    if (names.size() > mostDescribed)
      fmt::print("kernel {}\n", name);
    else
      printKernel(library.kernel(name, constants).info());
  }
  return 0;
}

} // namespace ingot::cli
