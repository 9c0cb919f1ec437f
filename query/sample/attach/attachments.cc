#include "query/sample/attach/attachments.h"

#include <deque>

#include "query/gather/gather.h"
#include "storage/read/table_reader.h"
#include "storage/runtime/prefetcher.h"

namespace edgeloam::query {
namespace {

std::span<const Index> rows_wanted(const SampleJob& job, Attachment attached,
                                   const Subgraph& subgraph) {
  const auto [first, count] = rows_attached(job, attached, subgraph);
  const bool of_edges = job.graph().schema().columns[attached.column].of_edges;
  return std::span(of_edges ? subgraph.edge_ids : subgraph.vertices).subspan(first, count);
}

// gather(number of the attachment, table, rows, into)
template <class Gather>
void attach_with(const SampleJob& job, Subgraph& subgraph, Gather gather) {
  const storage::Graph& graph = job.graph();
  subgraph.vertex_ids.clear();
  subgraph.vertex_ids.reserve(job.options().vertex_ids ? subgraph.vertices.size() : 0);
  for (int type = 0; job.options().vertex_ids && type < std::ssize(graph.vertex_sets()); ++type) {
    for (auto row = subgraph.vertex_type_starts[type]; row < subgraph.vertex_type_starts[type + 1];
         ++row)
      subgraph.vertex_ids.push_back(
          graph.vertices(type).id_of(static_cast<Vertex>(subgraph.vertices[row])));
  }
  subgraph.columns.resize(job.rule().attachments.size());
  for (std::size_t i = 0; i < subgraph.columns.size(); ++i) {
    const Attachment attached = job.rule().attachments[i];
    const std::span<const Index> rows = rows_wanted(job, attached, subgraph);
    Rows& into = subgraph.columns[i];
    into.column = graph.schema().columns[attached.column];
    resize_to_overwrite(into.bytes, rows.size() * into.column.row_bytes());
    gather(i, graph.table(attached.column), rows, into.bytes.data());
  }
}

class AttachingSource : public BatchSource {
 public:
  AttachingSource(const SampleJob& job, const SamplePlan& plan, std::size_t first_batch,
                  RowTraffic& traffic, std::unique_ptr<BatchSource> inner)
      : job_(job),
        plan_(plan),
        traffic_(traffic),
        inner_(std::move(inner)),
        left_(job.batch_count() - first_batch),
        reader_(plan.window_bytes) {
    const auto& attachments = job.rule().attachments;
    const auto slot_bytes = [&](Attachment one) {
      return job.graph().table(one.column).row_bytes() + storage::RowCache::kBytesPerKey;
    };
    std::uint64_t all = 0;
    for (const Attachment one : attachments) all += slot_bytes(one);
    for (const Attachment one : attachments) {
      if (!plan.columns_mapped)
        caches_.emplace_back(job.graph().table(one.column).row_bytes(),
                             plan.row_cache_bytes / all * slot_bytes(one));
    }
    attached_.emplace(*plan.scheduler, first_batch, job.batch_count(), 1, plan.threads == 0 ? 0 : 2,
                      [this](std::size_t /*number*/, Batch& batch) { attach_next(batch); });
  }

  void next(Batch& batch) override { attached_->next(batch); }

 private:
  void attach_next(Batch& subgraph) {
    // The reader's old rows are written over, and the rest of its batch goes back to be filled.
    std::vector<Rows> columns = std::exchange(subgraph.columns, {});
    std::vector<Id> ids = std::exchange(subgraph.vertex_ids, {});
    for (; left_ > 0 && ahead_.size() <= plan_.batches_ahead; --left_) {
      inner_->next(ahead_.emplace_back(std::exchange(subgraph, {})));
      for (std::size_t i = 0; i < caches_.size() && plan_.batches_ahead > 0; ++i)
        caches_[i].announce(rows_wanted(job_, job_.rule().attachments[i], ahead_.back()));
    }
    subgraph = std::move(ahead_.front());
    ahead_.pop_front();
    subgraph.columns = std::move(columns);
    subgraph.vertex_ids = std::move(ids);
    if (plan_.columns_mapped) return attach(job_, subgraph);
    attach_with(job_, subgraph,
                [&](std::size_t i, const storage::Table& table, std::span<const Index> rows,
                    std::byte* into) {
                  if (plan_.batches_ahead > 0) caches_[i].begin(rows);
                  const std::uint64_t before = reader_.bytes_read();
                  reader_.gather(table, rows, into, &caches_[i]);
                  traffic_.bytes_read += reader_.bytes_read() - before;
                  caches_[i].report_to(traffic_.counters);
                });
  }

  const SampleJob& job_;
  const SamplePlan& plan_;
  RowTraffic& traffic_;
  std::unique_ptr<BatchSource> inner_;
  std::size_t left_;
  std::deque<Batch> ahead_;
  storage::TableReader reader_;
  std::deque<storage::RowCache> caches_;
  std::optional<Prefetcher<Batch>> attached_;  // last, so that it stops before the rest goes
};

}  // namespace

std::pair<std::size_t, std::size_t> rows_attached(const SampleJob& job, Attachment attached,
                                                  const Subgraph& subgraph) {
  const Column& column = job.graph().schema().columns[attached.column];
  const auto& starts = column.of_edges ? subgraph.edge_type_starts : subgraph.vertex_type_starts;
  return {starts[column.type], attached.seeds_only
                                   ? subgraph.vertices_per_hop[column.type * (job.rule().hops + 1)]
                                   : starts[column.type + 1] - starts[column.type]};
}

void attach(const SampleJob& job, Subgraph& subgraph, const Runtime& runtime) {
  attach_with(job, subgraph,
              [&](std::size_t number, const storage::Table& table, std::span<const Index> rows,
                  std::byte* into) {
                gather_on_host(job.graph(), job.rule().attachments[number].column, rows,
                               {into, rows.size() * table.row_bytes()}, runtime);
              });
}

void attach(const SampleJob& job, Subgraph& subgraph) {
  attach_with(job, subgraph,
              [](std::size_t /*number*/, const storage::Table& table, std::span<const Index> rows,
                 std::byte* into) { gather_mapped(table, rows, into, Workers()); });
}

std::unique_ptr<BatchSource> attaching_source(const SampleJob& job, const SamplePlan& plan,
                                              std::size_t first_batch, RowTraffic& traffic,
                                              std::unique_ptr<BatchSource> inner) {
  return std::make_unique<AttachingSource>(job, plan, first_batch, traffic, std::move(inner));
}

}  // namespace edgeloam::query
