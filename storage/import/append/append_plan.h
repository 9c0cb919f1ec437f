// An append reads and numbers its input as an import does. One that fits the budget then becomes
// a commit of edits. A larger one is sorted on disk, and merged into the store's partitions.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "storage/compaction/draft.h"
#include "storage/delta/edge_reads.h"
#include "storage/delta/edit_request.h"
#include "storage/import/columns/feature_plan.h"
#include "storage/import/parse/parsed_input.h"

namespace edgeloam::storage {

/// One type's ids in the order of their numbers in the input, in a scratch file.
class SortedIds {
 public:
  explicit SortedIds(const Location& scratch_folder) : bytes_(scratch_folder) {}

  void add(const Id& id);
  std::uint64_t size() const { return size_; }
  void for_each_part(const std::function<void(std::span<const Id>)>& visit) const;

 private:
  Spool<char> bytes_;
  std::uint64_t size_ = 0;
};

/// What an append will do, by the store as it was when the reading began. Types go by their names,
/// since other commits may come between.
struct AppendPlan {
  /// Throws kBadInput or kInvalidArgument for what the store cannot take.
  AppendPlan(const ParsedInput& its_input, const ImportOptions& its_options);

  /// The numbers in a graph that has had the alterations.
  int vertex_type(const Graph& graph, int input_type) const;
  int edge_type(const Graph& graph, int input_type) const;
  /// Of the table with that key in the input.
  Column owner(const Graph& graph, std::pair<bool, int> table) const;
  /// Throws kConflict where it is gone.
  int column(const Graph& graph, std::pair<bool, int> table, const Feature& feature) const;

  const ParsedInput& input;
  const ImportOptions& options;
  EditRequest alterations;
  std::vector<std::string> edge_type_names;  ///< By the input's type.
  std::map<std::pair<bool, int>, std::vector<Feature>> features;
  std::deque<SortedIds> ids;  ///< By the input's type, once it is numbered.
};

/// Of a Reader or a Writer. A change of the schema may come between its two calls.
Destination destination_of(auto& store) {
  while (true) {
    Destination now{store.latest(), store.manifest()};
    if (now.graph->is_generation_of(now.manifest)) return now;
  }
}

/// The edits of the append. The summary gets what is new.
EditRequest edits_of_append(const AppendPlan& plan, EdgeReads& reads, ImportSummary& summary);
/// Requires a draft that has had the alterations, and has no pending edit.
void merge_append(const AppendPlan& plan, ParsedInput& input, Draft& draft, Reservation& memory,
                  Collective* ranks, ImportSummary& summary);

}  // namespace edgeloam::storage
