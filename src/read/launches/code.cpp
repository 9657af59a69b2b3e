// Decodes a function, and finds the ways from each of its steps to the next: jumps, jump tables and
// exceptions.
#include "read/launches/program.hpp"

#include <algorithm>

namespace warpfit::detail::launches {
namespace {

bool is_jump(const Step& step) { return step.op == Op::jump || step.op == Op::jump_if; }
bool is_direct(const Step& step) { return step.from.kind == Operand::Kind::constant; }

class CodeReader {
public:
  CodeReader(const Program& program, Allowance& allowance)
      : program_(&program), image_(&program.image()), allowance_(&allowance) {}

  Code read(const Function& function) {
    const std::uint64_t before = allowance_->steps;
    code_.steps.reserve(std::min<Address>((function.end - function.start) / 3, 4096));
    include(&function);
    // Decoding one can add more.
    for (std::size_t next = 0; next < code_.functions.size();) {
      decode(*code_.functions[next++]);
    }
    connect();
    find_what_matters(put_in_order());
    // Compilers leave no dead code, so it shows that some way was missed.
    code_.is_complete = std::ranges::all_of(
        code_.steps, [](const Step& step) { return step.order != 0 || step.op == Op::stop; });
    code_.work = before - allowance_->steps;
    return std::move(code_);
  }

private:
  void include(const Function* function) {
    if (function != nullptr && ranges_.try_emplace(function).second) {
      code_.functions.push_back(function);
    }
  }

  void decode(const Function& function) {
    allowance_->spend(8 * std::uint64_t{function.end - function.start});
    Buffer buffer;
    const std::size_t first = code_.steps.size();
    machine::decode(image_->read(function.start, function.end - function.start, buffer),
                    function.start, *image_, code_.steps);
    code_.steps.push_back({.op = Op::stop, .address = function.end});
    ranges_[&function] = {first, code_.steps.size()};
    code_.pushes_arguments |= function.pushes_arguments;
    std::vector<Address> constants;
    bool has_table = false;
    for (Step& step : std::span(code_.steps).subspan(first)) {
      // A jump within the function is never a tail call, even if it leads to the start. One to
      // another function is followed too, unless that is a stub or is known by its name.
      const bool jumps = is_jump(step) && is_direct(step);
      const Function* to = jumps ? image_->function_at(step.reference) : nullptr;
      step.watch = to == &function ? Watch::none : program_->watch_at(step.reference);
      if (to == &function || (to != nullptr && step.watch == Watch::none &&
                              image_->known_at(step.reference).role == Role::none)) {
        include(to);
        step.target = 0; // For `connect` to fill in.
      }
      has_table |= is_jump(step) && !is_direct(step);
      if (step.reference != 0 && image_->lies_in(step.reference, Section::Kind::constant)) {
        constants.push_back(step.reference);
      }
    }
    std::ranges::sort(constants);
    for (std::size_t index = 0; index < constants.size() && has_table; ++index) {
      read_table(constants[index],
                 index + 1 < constants.size() ? constants[index + 1] : UINT32_MAX);
    }
    for (const LandingPad& pad : read_landing_pads(*image_, function)) {
      allowance_->spend(1);
      include(image_->function_at(pad.pad));
      pads_[pad.start] = pad;
    }
  }

  /// A table's length is not recorded, and the code need not test it. So the table is taken to go
  /// on for as long as its entries lead into this function. That can only add ways.
  void read_table(Address table, Address end) {
    const Section& section = *image_->section_at(table);
    BlobWindow data(section.data, 256);
    end = std::min(end, section.start + section.size);
    const auto entry = [&](Address at, Address bytes) {
      return data.read(at - section.start, bytes, "a jump table");
    };
    const bool is_absolute = image_->is_fixed() && end - table >= 8 &&
                             image_->lies_in(entry(table, 8).u64(0), Section::Kind::code);
    const Address width = is_absolute ? 8 : 4;
    for (Address at = table; end - at >= width; at += width) {
      allowance_->spend(1);
      const Address target = entry(at, 4).u32(0) + (is_absolute ? 0 : table);
      const Function* function = image_->function_at(target);
      if (function != nullptr && (function->is_part || ranges_.contains(function))) {
        include(function);
        cases_.emplace_back(table, target);
        code_.tables[table].entry_bytes = width;
      } else if (!ranges_.contains(image_->function_at(target - 1))) {
        return; // A case that cannot happen may point just past the function.
      }
    }
  }

  std::uint32_t step_at(Address address) {
    const auto range = ranges_.find(image_->function_at(address));
    if (range == ranges_.end()) {
      throw Error("a landing pad is in no function");
    }
    const auto steps = code_.steps.begin();
    const auto found = std::ranges::lower_bound(
        steps + range->second.first, steps + range->second.second, address, {}, &Step::address);
    return static_cast<std::uint32_t>(found - steps);
  }

  void connect() {
    std::vector<Step>& steps = code_.steps;
    for (const auto& [table, target] : cases_) {
      code_.tables[table].cases.push_back(step_at(target));
      steps[step_at(target)].joins_paths = true;
    }
    for (Step& step : steps) {
      const bool is_call = step.op == Op::call;
      if (step.target != Step::none) {
        step.target = step_at(step.reference);
        // The call before may never return. Then what follows it must not count as a path of its
        // own.
        steps[step.target].joins_paths |= step.target > 0 && steps[step.target - 1].op == Op::call;
      } else if (is_call || is_jump(step) || step.op == Op::leave) {
        code_.returns |= !is_call;
        code_.is_leaf &= step.op == Op::leave;
      }
      step.joins_paths |= step.op == Op::jump_if || (step.op == Op::jump && !is_direct(step));
      const auto after = is_call ? pads_.upper_bound(step.address) : pads_.begin();
      if (after != pads_.begin() && step.address < std::prev(after)->second.end) {
        step.landing_pad = step_at(std::prev(after)->second.pad);
        steps[step.landing_pad].joins_paths = true;
      }
    }
  }

  template <class Visit>
  void for_each_next(std::uint32_t index, Visit visit) {
    const Step& step = code_.steps[index];
    const bool goes_on = step.op != Op::jump && step.op != Op::leave && step.op != Op::stop;
    for (const std::uint32_t next :
         {goes_on ? index + 1 : Step::none, step.target, step.landing_pad}) {
      if (next != Step::none) {
        visit(next);
      }
    }
    if (step.op == Op::jump && !is_direct(step)) {
      allowance_->spend(cases_.size());
      for (const auto& [address, table] : code_.tables) {
        std::ranges::for_each(table.cases, visit);
      }
    }
  }

  /// Searches depth first. Returns the steps that can be reached, each after those it leads to.
  std::vector<std::uint32_t> put_in_order() {
    enum class Mark : std::uint8_t { unseen, open, done };
    std::vector<Mark> marks(code_.steps.size());
    std::vector<std::uint32_t> finished;
    for (std::vector<std::uint32_t> stack = {0}; !stack.empty();) {
      const std::uint32_t index = stack.back();
      if (marks[index] == Mark::unseen) {
        marks[index] = Mark::open;
        for_each_next(index, [&](std::uint32_t next) {
          code_.steps[next].joins_paths |= marks[next] == Mark::open; // A loop starts there.
          if (marks[next] == Mark::unseen) {
            stack.push_back(next);
          }
        });
        continue;
      }
      stack.pop_back();
      if (std::exchange(marks[index], Mark::done) == Mark::open) {
        code_.steps[index].order = static_cast<std::uint32_t>(marks.size() - finished.size());
        finished.push_back(index);
      }
    }
    return finished;
  }

  void find_what_matters(std::span<const std::uint32_t> backwards) {
    for (Step& step : code_.steps) {
      step.matters = step.watch != Watch::none || !program_->is_watching();
    }
    for (bool changed = true; std::exchange(changed, false);) {
      allowance_->spend(backwards.size());
      for (const std::uint32_t index : backwards) {
        for_each_next(index, [&](std::uint32_t next) {
          changed |= code_.steps[next].matters && !std::exchange(code_.steps[index].matters, true);
        });
      }
    }
  }

  const Program* program_;
  const Image* image_;
  Allowance* allowance_;
  Code code_;
  std::map<const Function*, std::pair<std::ptrdiff_t, std::ptrdiff_t>> ranges_; ///< Of their steps.
  std::map<Address, LandingPad> pads_;
  std::vector<std::pair<Address, Address>> cases_; ///< A table, and where an entry of it leads.
};

} // namespace

Code Program::code_of(const Function& function, Allowance& allowance) const {
  return CodeReader(*this, allowance).read(function);
}

} // namespace warpfit::detail::launches
