#include "compiler/cpu/loader.h"

#include <fmt/format.h>
#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/ExecutionEngine/SectionMemoryManager.h>
#include <llvm/Object/ObjectFile.h>

#include <dlfcn.h>

namespace ingot::cpu {
namespace {

using namespace llvm;

/// Sections lie in one reservation, so that they reach each other with 32-bit displacements.
class CodeMemory : public SectionMemoryManager {
public:
  CodeMemory() : SectionMemoryManager(nullptr, /*ReserveAlloc=*/true) {}

  // Old processors leave a few operations, such as fma, to the C library.
  uint64_t getSymbolAddress(const std::string& name) override {
    return reinterpret_cast<uint64_t>(dlsym(RTLD_DEFAULT, name.c_str()));
  }
};

bool hasLineTable(const object::ObjectFile& object) {
  return any_of(object.sections(),
                [](const object::SectionRef& section) { return section.isDebugSection(); });
}

} // namespace

struct LoadedCode::State {
  CodeMemory memory;
  JITEventListener* debugger = nullptr;

  JITEventListener::ObjectKey key() const { return reinterpret_cast<JITEventListener::ObjectKey>(this); }
};

LoadedCode::LoadedCode(const MachineCode& code) : state_(std::make_unique<State>()) {
  auto object = object::ObjectFile::createObjectFile(MemoryBufferRef(code.image, entryName));
  if (!object)
    throw DeviceError(fmt::format("cpu: cannot read machine code: {}", toString(object.takeError())));

  RuntimeDyld linker(state_->memory, state_->memory);
  const auto loaded = linker.loadObject(**object);
  if (loaded)
    linker.resolveRelocations();
  std::string problem = linker.getErrorString().str();
  if (linker.hasError() || state_->memory.finalizeMemory(&problem))
    throw DeviceError(fmt::format("cpu: cannot load machine code: {}", problem));
  entry_ = reinterpret_cast<Entry>(linker.getSymbol(entryName).getAddress());

  if (hasLineTable(**object)) {
    state_->debugger = JITEventListener::createGDBRegistrationListener();
    state_->debugger->notifyObjectLoaded(state_->key(), **object, *loaded);
  }
}

LoadedCode::~LoadedCode() {
  if (state_->debugger)
    state_->debugger->notifyFreeingObject(state_->key());
}

} // namespace ingot::cpu
