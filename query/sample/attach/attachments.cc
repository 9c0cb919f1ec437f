#include "query/sample/attach/attachments.h"

#include "query/gather/gather.h"
#include "query/sample/attach/placement.h"
#include "storage/runtime/scratch_vector.h"

namespace edgeloam::query {

std::pair<std::size_t, std::size_t> rows_attached(const SampleJob& job, Attachment attached,
                                                  const Subgraph& subgraph) {
  const Column& column = job.graph().schema().columns[attached.column];
  const auto& starts = column.of_edges ? subgraph.edge_type_starts : subgraph.vertex_type_starts;
  return {starts[column.type], attached.seeds_only
                                   ? subgraph.vertices_per_hop[column.type * (job.rule().hops + 1)]
                                   : starts[column.type + 1] - starts[column.type]};
}

std::span<const Index> rows_wanted(const SampleJob& job, std::size_t attachment,
                                   const Batch& batch) {
  if (attachment < batch.host_rows.size() && batch.host_rows[attachment])
    return *batch.host_rows[attachment];
  const Attachment attached = job.rule().attachments[attachment];
  const auto [first, count] = rows_attached(job, attached, batch);
  const bool of_edges = job.graph().schema().columns[attached.column].of_edges;
  return std::span(of_edges ? batch.edge_ids : batch.vertices).subspan(first, count);
}

void leave_out_device_rows(const SampleJob& job, const RowPlan& plan, Batch& batch) {
  batch.host_rows.assign(plan.columns.size(), std::nullopt);
  for (std::size_t i = 0; i < plan.columns.size(); ++i) {
    const RowChoice* on_device = plan.columns[i].on_device;
    if (on_device == nullptr) continue;
    const storage::Table& table = job.graph().table(job.rule().attachments[i].column);
    const std::span<const Index> rows = rows_wanted(job, i, batch);
    std::vector<Index>& others = batch.host_rows[i].emplace(rows.size());
    std::size_t count = 0;
    for (const Index row : rows) {
      others[count] = row;
      count += on_device->serves(table, row) ? 0 : 1;
    }
    others.resize(count);
  }
}

void attach_with(const SampleJob& job, Batch& subgraph, const RowPlan& plan,
                 const GatherAttached& gather) {
  const storage::Graph& graph = job.graph();
  subgraph.vertex_ids.clear();
  subgraph.vertex_ids.reserve(job.options().vertex_ids ? subgraph.vertices.size() : 0);
  for (int type = 0; job.options().vertex_ids && type < std::ssize(graph.vertex_sets()); ++type) {
    for (auto row = subgraph.vertex_type_starts[type]; row < subgraph.vertex_type_starts[type + 1];
         ++row)
      subgraph.vertex_ids.push_back(
          graph.vertices(type).id_of(static_cast<Vertex>(subgraph.vertices[row])));
  }
  subgraph.placed = {};
  subgraph.columns.resize(plan.is_placed ? 0 : job.rule().attachments.size());
  for (std::size_t i = 0; i < job.rule().attachments.size(); ++i) {
    const int column = job.rule().attachments[i].column;
    const std::span<const Index> rows = rows_wanted(job, i, subgraph);
    const RowCopier copier(graph.table(column).format(), plan.widens);
    if (plan.is_placed) {
      gather(i, copier, rows,
             place_rows(plan.allocate, graph.schema().columns[column],
                        rows.size() * copier.row_bytes(), subgraph.placed));
      continue;
    }
    Rows& into = subgraph.columns[i];
    into.column = graph.schema().columns[column];
    resize_to_overwrite(into.bytes, rows.size() * copier.row_bytes());
    gather(i, copier, rows, into.bytes);
  }
}

void attach_mapped(const SampleJob& job, Batch& subgraph) {
  attach_with(job, subgraph, RowPlan(),
              [&](std::size_t i, const RowCopier& copier, auto rows, auto into) {
                gather_mapped(job.graph().table(job.rule().attachments[i].column), copier, rows,
                              into, Workers());
              });
}

}  // namespace edgeloam::query
