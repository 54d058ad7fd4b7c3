// Writes a fusion as MSL. For `(a * b).sum(axis 1)` the body is, in essence:
//
//     const Index o0 = position.y;
//     float v0 = 0;
//     for (Index i0 = position.x; i0 < n[1]; i0 += 32)
//       v0 = v0 + view1[o0 * n[2] + i0] * view2[i0];
//     for (ushort mask = 16; mask > 0; mask /= 2)
//       v0 = v0 + exchange(v0, mask);
//     if (position.x == 0)
//       view0[o0] = v0;
#include "tensor/kernel_source.h"

#include "core/arithmetic.h"
#include "tensor/dtype.h"

#include <fmt/args.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

namespace ingot::tensor {
namespace {

using Schedule = LoopNest::Schedule;

constexpr int64_t threadgroupSize = 256;

std::string substitute(const std::string& pattern, const std::vector<std::string>& operands) {
  fmt::dynamic_format_arg_store<fmt::format_context> store;
  for (const std::string& operand : operands)
    store.push_back(operand);
  return fmt::vformat(pattern, store);
}

/// By its bits, which serves every type and value alike.
std::string spell(const Scalar& value) {
  uint64_t bits = 0;
  const size_t size = sizeOf(value.dtype());
  std::memcpy(&bits, value.data(), size);
  if (value.dtype() == DType::Bool)
    return value.toString();
  const char* carrier = size == 1 ? "uchar" : size == 2 ? "ushort" : size == 4 ? "uint" : "ulong";
  return fmt::format("as_type<{}>({}({:#x}ul)) /* {} */", metalNameOf(value.dtype()), carrier, bits,
                     value.toString());
}

class Writer {
public:
  Writer(const Fusion& fusion, const LoopNest& nest, const DeviceInfo& device, int64_t parts,
         int64_t partStride)
      : fusion_(fusion), nest_(nest), isCpu_(device.kind == DeviceInfo::Kind::Cpu), parts_(parts),
        partStride_(partStride), staged_(nest.views.size()) {
    for (const Term* term : termsOf({fusion.term})) {
      const auto* view = term->as<View>();
      const auto moves = [&](const LoopNest::Loop& loop) { return loop.strides[indexOf(*view)] != 0; };
      const auto varies = [&](const TermPtr& operand) { return variesInRow_[operand.get()]; };
      variesInRow_[term] = view ? std::ranges::any_of(nest.inner, moves)
                                : !term->as<Term::Fold>() && std::ranges::any_of(term->operands, varies);
    }
  }

  KernelSource write() {
    switch (nest_.schedule) {
    case Schedule::Lines:
      writeLines();
      break;
    case Schedule::Pixels:
      writePixels();
      break;
    case Schedule::Flat:
      writeFlat();
      break;
    case Schedule::Tiles:
      writeTiles();
      break;
    case Schedule::Rows:
      writeRows();
      break;
    }
    source_.name = kernelName();
    source_.text =
        fmt::format("#include \"operations.h\"\n\nusing Index = {};\n{}\nkernel void {}(\n{}) {{\n{}}}\n",
                    nest_.needsLongIndices ? "long" : "int", functions_, source_.name, parameters(), body_);
    return std::move(source_);
  }

private:
  template <typename... Values>
  void line(fmt::format_string<const Values&...> format, const Values&... values) {
    body_ += std::string(2 * scopes_.size(), ' ') + fmt::format(format, values...) + '\n';
  }
  template <typename... Values>
  void open(fmt::format_string<const Values&...> format, const Values&... values) {
    line("{} {{", fmt::format(format, values...));
    scopes_.push_back(scopes_.back());
  }
  void close(size_t count = 1) {
    for (; count > 0; --count) {
      scopes_.pop_back();
      line("}}");
    }
  }

  /// A small number is written out: it makes a shuffle of a gather, a shift of a division, or no loop at all.
  std::string number(int64_t value) {
    if (std::abs(value) <= 4)
      return fmt::format("Index({})", value);
    source_.numbers.push_back(value);
    return fmt::format("Index(n[{}])", source_.numbers.size() - 1);
  }

  size_t indexOf(const View& view) const {
    return std::find(nest_.views.begin() + 1, nest_.views.end(), view) - nest_.views.begin();
  }

  std::string element(size_t view) {
    const auto [known, isNew] = elements_.try_emplace(view);
    if (!isNew)
      return known->second;
    std::vector<std::string> steps;
    for (const auto& [prefix, loops] : {std::pair('o', &nest_.outer), std::pair('i', &nest_.inner)})
      for (size_t loop = loops->size(); loop-- > 0;)
        if (const int64_t stride = (*loops)[loop].strides[view])
          steps.push_back(fmt::format("{}{}{}", prefix, loop, stride == 1 ? "" : " * " + number(stride)));
    if (view == 0 && parts_ > 1)
      steps.push_back("Index(position.z) * " + number(partStride_));
    if (steps.empty())
      steps.emplace_back("0");
    return known->second = fmt::format("view{}[{}]", view, fmt::join(steps, " + "));
  }

  /// Defines the indices of the outer loops from `first` on.
  void decompose(const std::string& position, size_t first) {
    if (first < nest_.outer.size())
      line("Unsigned<Index> rest = {};", position);
    for (size_t loop = first; loop + 1 < nest_.outer.size(); ++loop) {
      const std::string size = number(nest_.outer[loop].size);
      line("const Index o{} = rest % {};", loop, size);
      line("rest /= {};", size);
    }
    if (first < nest_.outer.size())
      line("const Index o{} = rest;", nest_.outer.size() - 1);
  }

  void writeLines() {
    const int64_t width = nest_.outer[0].size;
    const int64_t height = nest_.outerCount() / width;
    decompose("position.y", 1);
    if (isCpu_ || !nest_.inner.empty() || width < threadgroupSize || width * height < 1 << 16) {
      line("const Index o0 = position.x;");
      writeResult();
      source_.grid = Grid(width, height, parts_);
      if (width >= threadgroupSize)
        source_.grid.threadgroup = threadgroupSize;
      return;
    }
    // A GPU reaches its bandwidth only with several loads in flight for each thread.
    const int64_t items = sizeOf(nest_.views.back().dtype) < 4 && width >= 2 * threadgroupSize ? 8 : 4;
    const int64_t threads = std::min(roundUp(divideRoundingUp(width, items), simdWidth), threadgroupSize);
    const std::string end = number(width);
    const auto forEachItem = [&](const auto& write) {
      openItems(items, true);
      line("const Index o0 = (Index(group.x) * {} + Index(item)) * {} + Index(local.x);", items, threads);
      open("if (o0 < {})", end);
      write();
      close(2);
    };
    stageInRegisters(items, forEachItem, unstagedViews());
    forEachItem([&] { writeResult(); });
    source_.grid = Grid::threadgroups(Size(divideRoundingUp(width, threads * items), height), threads);
  }

  void writePixels() {
    const int64_t items = nest_.outer[0].size;
    const int64_t width = nest_.outer[1].size;
    decompose("position.y", 2);
    line("const Index o1 = position.x;");
    const auto forEachItem = [&](const auto& write) {
      openItems(items, true);
      line("const Index o0 = item;");
      write();
      close();
    };
    stageInRegisters(items, forEachItem, unstagedViews());
    forEachItem([&] { writeResult(); });
    source_.grid = Grid(width, nest_.outerCount() / (items * width));
  }

  void writeFlat() {
    constexpr int64_t width = 1 << 20;
    const int64_t count = nest_.outerCount();
    line("const Index flat = Index(position.y) * {} + position.x;", width);
    open("if (flat < {})", number(count));
    decompose("flat", 0);
    writeResult();
    close();
    source_.grid =
        Grid::threads(Size(std::min(count, width), divideRoundingUp(count, width), parts_), threadgroupSize);
  }

  /// The transposed operands whose tiles fit in threadgroup memory.
  std::vector<size_t> tiledViews(int64_t side) const {
    std::vector<size_t> views;
    size_t size = 0;
    for (size_t view = 1; view < nest_.views.size(); ++view)
      if (nest_.isTransposed(view) &&
          (size += side * (side + 1) * sizeOf(nest_.views[view].dtype)) <= maxThreadgroupMemory)
        views.push_back(view);
    return views;
  }

  void writeTiles() {
    // The CPU's prefetcher needs longer runs.
    const int64_t side = isCpu_ && tiledViews(64) == tiledViews(32) ? 64 : 32;
    const int64_t rows = isCpu_ ? 1 : threadgroupSize / simdWidth;
    const int64_t across = side / simdWidth;
    const int64_t items = side / rows * across;
    const int64_t width = nest_.outer[0].size;
    const int64_t height = nest_.outer[1].size;
    const std::string right = number(width), bottom = number(height);
    const auto writeLoop = [&](const auto& write, bool isTransposed, bool isWhole) {
      openItems(items, !isCpu_);
      line("const Index row = item / {0} * {1} + local.y, column = item % {0} * {2} + local.x;", across, rows,
           simdWidth);
      line("const Index o0 = left + {}, o1 = top + {};", isTransposed ? "row" : "column",
           isTransposed ? "column" : "row");
      if (!isWhole)
        open("if (o0 < {} && o1 < {})", right, bottom);
      write();
      close(isWhole ? 1 : 2);
    };
    // Masked loads that miss the cache are several times slower on the CPU.
    const auto forEachItem = [&](const auto& write, bool isTransposed = false) {
      if (isCpu_) {
        open("if (left + {0} <= {1} && top + {0} <= {2})", side, right, bottom);
        writeLoop(write, isTransposed, true);
        close();
        open("else");
      }
      writeLoop(write, isTransposed, false);
      close(isCpu_);
    };
    line("const Index left = Index(group.x) * {0}, top = Index(group.y) * {0};", side);
    decompose("group.z", 2);

    // On a GPU all loads go to registers first, since a store to a tile would wait for its load.
    const std::vector<size_t> tiled = tiledViews(side);
    if (!isCpu_) {
      stageInRegisters(items, [&](const auto& write) { forEachItem(write, true); }, tiled);
      stageInRegisters(items, forEachItem, unstagedViews());
    }
    for (const size_t view : tiled) {
      // The extra column keeps a column's elements in different banks.
      line("threadgroup {} tile{}[{}][{}];", metalNameOf(nest_.views[view].dtype), view, side, side + 1);
      forEachItem([&] { line("tile{}[row][column] = {};", view, loaded(view)); }, true);
      staged_[view] = fmt::format("tile{}[column][row]", view);
    }
    line("threadgroup_barrier(mem_flags::mem_threadgroup);");
    forEachItem([&] { writeResult(); });
    const Size tiles(divideRoundingUp(width, side), divideRoundingUp(height, side),
                     nest_.outerCount() / (width * height));
    source_.grid = Grid::threadgroups(tiles, Size(simdWidth, rows));
  }

  void writeRows() {
    decompose("position.y", 0);
    writeResult();
    source_.grid = Grid::threads(Size(simdWidth, nest_.outerCount(), parts_),
                                 Size(simdWidth, isCpu_ || nest_.outerCount() < 4 ? 1 : 4));
  }

  void openItems(int64_t items, bool unrolls) {
    line("#pragma clang loop unroll{}", unrolls ? "(full)" : "_count(2)");
    open("for (uint item = 0; item < {}; ++item)", items);
  }

  std::vector<size_t> unstagedViews() const {
    std::vector<size_t> views;
    for (size_t view = 1; view < nest_.views.size(); ++view)
      if (staged_[view].empty())
        views.push_back(view);
    return views;
  }

  std::string loaded(size_t view) { return staged_[view].empty() ? element(view) : staged_[view]; }

  /// Puts the loads before the first store, which might otherwise alias them.
  void stageInRegisters(int64_t items, const auto& forEachItem, const std::vector<size_t>& views) {
    for (const size_t view : views) {
      line("{} items{}[{}];", metalNameOf(nest_.views[view].dtype), view, items);
      staged_[view] = fmt::format("items{}[item]", view);
    }
    forEachItem([&] {
      for (const size_t view : views)
        line("{} = {};", staged_[view], element(view));
    });
  }

  void writeResult() {
    const Term& term = *fusion_.term;
    const auto store = [&] { line("{} = {};", element(0), valueOf(term)); };
    if (!fusion_.isPerRow)
      return overRow(term, store);
    valueOf(term);
    const bool isShared = nest_.schedule == Schedule::Rows;
    if (isShared)
      open("if (position.x == 0)");
    store();
    close(isShared);
  }

  /// Calls `write` inside the inner loops, with the parts of `term` that do not change in them computed
  /// before.
  void overRow(const Term& term, const std::function<void()>& write) {
    std::set<const Term*> seen;
    const auto hoist = [&](const auto& self, const Term& part) -> void {
      if (!variesInRow_[&part])
        valueOf(part);
      else if (seen.insert(&part).second)
        for (const TermPtr& operand : part.operands)
          self(self, *operand);
    };
    hoist(hoist, term);

    const auto longest = std::ranges::max_element(nest_.inner, {}, &LoopNest::Loop::size);
    for (size_t loop = nest_.inner.size(); loop-- > 0;) {
      const bool hasLanes = loop == 0 && nest_.schedule == Schedule::Rows;
      const int64_t step = hasLanes ? simdWidth : 1;
      std::string begin = "0";
      std::string end = number(nest_.inner[loop].size);
      if (parts_ > 1 && &nest_.inner[loop] == &*longest) {
        const std::string length = number(roundUp(divideRoundingUp(longest->size, parts_), step));
        begin = fmt::format("Index(position.z) * {}", length);
        end = fmt::format("min({} + {}, {})", begin, length, end);
      }
      open("for (Index i{0} = {1}{2}; i{0} < {3}; i{0} += {4})", loop, begin,
           hasLanes ? " + Index(position.x)" : "", end, step);
    }
    write();
    close(nest_.inner.size());
  }

  std::string fold(const Term& term, const Term::Fold& fold) {
    const std::vector types(2, OperandType{term.dtype, false});
    const std::string pattern = signatureOf(fold.operation, types).pattern;
    std::string total = fmt::format("v{}", variableCount_++);
    line("{} {} = {};", metalNameOf(term.dtype), total, spell(fold.identity));
    overRow(*term.operands[0],
            [&] { line("{} = {};", total, substitute(pattern, {total, valueOf(*term.operands[0])})); });
    if (nest_.schedule == Schedule::Rows) {
      line("#pragma clang loop unroll(full)");
      open("for (ushort mask = {}; mask > 0; mask /= 2)", simdWidth / 2);
      line("{} = {};", total, substitute(pattern, {total, fmt::format("exchange({}, mask)", total)}));
      close();
    }
    return total;
  }

  std::string call(const Term& term, const Term::Function& function,
                   const std::vector<std::string>& operands) {
    std::vector<std::string> declarations;
    for (size_t index = 0; index < operands.size(); ++index)
      declarations.push_back(
          fmt::format("const {} {}", metalNameOf(term.operands[index]->dtype), function.names[index]));
    const std::string name = fmt::format("expression{}", variableCount_++);
    functions_ += fmt::format("\nstatic auto {}({}) {{\n  return (\n#line 1 \"expression\"\n{}\n  );\n}}\n",
                              name, fmt::join(declarations, ", "), function.expression);
    source_.hasUserCode = true;
    return fmt::format("{}({}({}))", metalNameOf(arithmeticTypeOf(term.dtype)), name,
                       fmt::join(operands, ", "));
  }

  /// The variable that holds the term.
  std::string valueOf(const Term& term) {
    if (const auto known = scopes_.back().find(&term); known != scopes_.back().end())
      return known->second;
    if (const auto* form = term.as<Term::Fold>()) {
      std::string total = fold(term, *form);
      return scopes_.back()[&term] = std::move(total);
    }
    std::vector<std::string> operands;
    operands.reserve(term.operands.size());
    for (const TermPtr& operand : term.operands)
      operands.push_back(valueOf(*operand));

    std::string text;
    if (const auto* view = term.as<View>()) {
      text = loaded(indexOf(*view));
    } else if (const auto* value = term.as<Scalar>()) {
      text = spell(*value);
    } else if (const auto* parameter = term.as<Term::Parameter>()) {
      if (parameterTypes_.emplace(parameter->slot, term.dtype).second)
        source_.parameters.push_back(parameter->slot);
      text = fmt::format("scalar{}", parameter->slot);
    } else if (const auto* function = term.as<Term::Function>()) {
      text = call(term, *function, operands);
    } else {
      text = substitute(term.as<Term::Formula>()->pattern, operands);
    }
    const std::string name = fmt::format("v{}", variableCount_++);
    line("const auto {} = {}({});", name, metalNameOf(term.dtype), text);
    return scopes_.back()[&term] = name;
  }

  std::string parameters() const {
    std::string text;
    for (size_t view = 0; view < nest_.views.size(); ++view)
      text += fmt::format("    {}device {}* view{},\n", view ? "const " : "",
                          metalNameOf(nest_.views[view].dtype), view);
    for (const size_t slot : source_.parameters)
      text += fmt::format("    constant {}& scalar{},\n", metalNameOf(parameterTypes_.at(slot)), slot);
    return text + "    constant long* n,\n" +
           (body_.find("local.") == std::string::npos ? "    uint3 position [[thread_position_in_grid]]"
                                                      : "    uint3 position [[thread_position_in_grid]], "
                                                        "uint3 group [[threadgroup_position_in_grid]],\n"
                                                        "    uint3 local [[thread_position_in_threadgroup]]");
  }

  /// Such as "fused_multiply_add_relu".
  std::string kernelName() const {
    constexpr size_t mostNames = 6;
    std::vector<std::string> names;
    for (const Term* term : termsOf({fusion_.term})) {
      const auto* formula = term->as<Term::Formula>();
      const std::string name = formula                      ? formula->name
                               : term->as<Term::Fold>()     ? "reduce"
                               : term->as<Term::Function>() ? "map"
                                                            : "";
      if (!name.empty() && names.size() < mostNames && std::ranges::count(names, name) == 0)
        names.push_back(name);
    }
    return names.empty() ? "fused_copy" : fmt::format("fused_{}", fmt::join(names, "_"));
  }

  const Fusion& fusion_;
  const LoopNest& nest_;
  const bool isCpu_;
  const int64_t parts_;
  const int64_t partStride_;

  KernelSource source_;
  std::string functions_;
  std::string body_;
  /// For each open block, the variables that it can see.
  std::vector<std::map<const Term*, std::string>> scopes_{1};
  size_t variableCount_ = 0;
  std::map<const Term*, bool> variesInRow_;
  std::map<size_t, std::string> elements_;
  std::map<size_t, DType> parameterTypes_;
  /// For each view, where its element waits, if it was loaded ahead.
  std::vector<std::string> staged_;
};

} // namespace

KernelSource writeKernel(const Fusion& fusion, const LoopNest& nest, const DeviceInfo& device, int64_t parts,
                         int64_t partStride) {
  return Writer(fusion, nest, device, parts, partStride).write();
}

} // namespace ingot::tensor
