#pragma once

#include "engine/python/native/binding.h"

namespace edgeloam::python {

/// Ranks on an exchange that Python makes. The library copies and drops functions without the GIL,
/// so the callables belong to this.
class PythonRanks {
 public:
  /// transfer(sends, receives) takes two lists of (rank, memoryview), and all_gather_on_gpu, which
  /// may be None, an address and a size.
  PythonRanks(int rank, int ranks, double timeout_seconds, nb::object transfer,
              nb::object all_gather_on_gpu);
  ~PythonRanks();

  const Ranks& ranks() const { return *ranks_; }

 private:
  nb::object transfer_;
  nb::object all_gather_on_gpu_;
  std::unique_ptr<Ranks> ranks_;
};

void bind_ranks(nb::module_& module);

}  // namespace edgeloam::python
