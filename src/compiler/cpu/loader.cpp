#include "compiler/cpu/loader.h"

#include <fmt/format.h>
#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/RuntimeDyld.h>
#include <llvm/ExecutionEngine/SectionMemoryManager.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/DataExtractor.h>

#include <dlfcn.h>
#include <ucontext.h>

namespace ingot::cpu {
namespace {

using namespace llvm;

constexpr uint64_t mostBorrowedStack = 64 << 10;
/// For hooks and signal handlers.
constexpr uint64_t stackMargin = 256 << 10;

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

/// The frames of all functions together, which is enough since none is recursive.
uint64_t stackSizeOf(const object::ObjectFile& object) {
  uint64_t total = 0;
  for (const object::SectionRef& section : object.sections()) {
    if (expectedToOptional(section.getName()) != ".stack_sizes")
      continue;
    const DataExtractor entries(cantFail(section.getContents()), true, object.getBytesInAddress());
    for (uint64_t offset = 0; (offset += entries.getAddressSize()) < entries.size();)
      total += entries.getULEB128(&offset);
  }
  return total;
}

} // namespace

struct LoadedCode::State {
  CodeMemory memory;
  JITEventListener* debugger = nullptr;

  JITEventListener::ObjectKey key() const { return reinterpret_cast<JITEventListener::ObjectKey>(this); }
};

LoadedCode::LoadedCode(const MachineCode& code)
    : state_(std::make_unique<State>()), variablesSize_(code.scratchSize) {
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
  if (const uint64_t stackSize = stackSizeOf(**object); stackSize > mostBorrowedStack)
    ownStackSize_ = stackSize + stackMargin;

  if (hasLineTable(**object)) {
    state_->debugger = JITEventListener::createGDBRegistrationListener();
    state_->debugger->notifyObjectLoaded(state_->key(), **object, *loaded);
  }
}

void LoadedCode::runOnOwnStack(const std::byte* launchBlock, Worker* worker, uint64_t first,
                               uint64_t last) const {
  const auto call = [&] { entry_(launchBlock, worker, first, last); };
  // makecontext passes on nothing but ints.
  thread_local const decltype(call)* pending = nullptr;
  pending = &call;
  ucontext_t caller;
  ucontext_t callee;
  getcontext(&callee);
  callee.uc_stack = {.ss_sp = worker->scratch + variablesSize_, .ss_size = ownStackSize_};
  callee.uc_link = &caller;
  makecontext(&callee, [] { (*pending)(); }, 0);
  swapcontext(&caller, &callee);
  pending = nullptr;
}

LoadedCode::~LoadedCode() {
  if (state_->debugger)
    state_->debugger->notifyFreeingObject(state_->key());
}

} // namespace ingot::cpu
