#pragma once

#include <numeric>
#include <vector>

#include "storage/base/shard.h"
#include "storage/runtime/message.h"

namespace edgeloam {

/// One call that all ranks make together, with the same steps. If one of them fails, the step that
/// the others wait in throws its error.
class Collective {
 public:
  virtual ~Collective() = default;

  /// This rank's.
  virtual storage::Shard shard() const = 0;
  /// Both are by rank.
  virtual std::vector<Message> all_to_all(std::vector<Message> parts) = 0;

  std::vector<Message> all_gather(const Message& own) {
    return all_to_all(std::vector(shard().count, own));
  }
  template <class T>
  std::vector<T> values_of_all(const T& own) {
    std::vector<T> all;
    for (const Message& one : all_gather(Packer().put(own).message()))
      all.push_back(Unpacker(one).get<T>());
    return all;
  }
  std::int64_t sum_of(std::int64_t own) {
    const std::vector<std::int64_t> all = values_of_all(own);
    return std::reduce(all.begin(), all.end());
  }
  bool holds_for_all(bool own) { return sum_of(own ? 0 : 1) == 0; }
  /// Throws kInvalidArgument on all ranks unless all give the same digest.
  void require_same(std::uint64_t digest, std::string_view what);
};

}  // namespace edgeloam
