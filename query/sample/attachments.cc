#include "query/sample/attachments.h"

#include <atomic>
#include <deque>
#include <utility>

#include "query/gather/gather.h"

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
                  CacheCounters& counters, std::unique_ptr<BatchSource> inner)
      : job_(job),
        plan_(plan),
        counters_(counters),
        inner_(std::move(inner)),
        left_(job.batch_count() - first_batch),
        reader_(plan.window_bytes) {
    if (plan.columns_mapped) return;
    const auto& attachments = job.rule().attachments;
    const auto slot_bytes = [&](Attachment one) {
      return job.graph().table(one.column).row_bytes() + RowCache::kBytesPerKey;
    };
    std::uint64_t all = 0;
    for (const Attachment one : attachments) all += slot_bytes(one);
    for (const Attachment one : attachments)
      caches_.emplace_back(job.graph().table(one.column).row_bytes(),
                           plan.row_cache_bytes / all * slot_bytes(one));
  }

  void next(Subgraph& subgraph) override {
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
                  reader_.gather(table, rows, into, &caches_[i]);
                  caches_[i].report_to(counters_);
                });
    row_bytes_read_ = reader_.bytes_read();
  }

  std::uint64_t bytes_read() const override { return inner_->bytes_read() + row_bytes_read_; }

 private:
  const SampleJob& job_;
  const SamplePlan& plan_;
  CacheCounters& counters_;
  std::unique_ptr<BatchSource> inner_;
  std::size_t left_;
  std::deque<Subgraph> ahead_;
  TableReader reader_;
  std::vector<RowCache> caches_;
  std::atomic<std::uint64_t> row_bytes_read_ = 0;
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

void attach(const SampleJob& job, Subgraph& subgraph, const Budget& budget, Residency& residency) {
  attach_with(job, subgraph,
              [&](std::size_t number, const storage::Table& table, std::span<const Index> rows,
                  std::byte* into) {
                gather_on_host(job.graph(), job.rule().attachments[number].column, rows,
                               {into, rows.size() * table.row_bytes()}, budget, residency);
              });
}

void attach(const SampleJob& job, Subgraph& subgraph) {
  attach_with(job, subgraph,
              [](std::size_t /*number*/, const storage::Table& table, std::span<const Index> rows,
                 std::byte* into) { gather_mapped(table, rows, into, 1); });
}

std::unique_ptr<BatchSource> attaching_source(const SampleJob& job, const SamplePlan& plan,
                                              std::size_t first_batch, CacheCounters& counters,
                                              std::unique_ptr<BatchSource> inner) {
  return std::make_unique<AttachingSource>(job, plan, first_batch, counters, std::move(inner));
}

}  // namespace edgeloam::query
