// The library's structs as the service's. Each pairing of fields is written once, for both ways.
#pragma once

#include <edgeloam/database.h>

#include <algorithm>
#include <array>
#include <map>
#include <string_view>
#include <type_traits>
#include <utility>

#include "engine/service/wire/arrays.h"
#include "storage/base/fail.h"

namespace edgeloam::service {

template <bool kToWire>
class Codec {
  template <class T>
  using Ours = std::conditional_t<kToWire, const T, T>&;
  template <class T>
  using Theirs = std::conditional_t<kToWire, T, const T>&;
  using U32 = std::uint32_t;
  using I64 = std::int64_t;

 public:
  static void copy(Ours<Direction> ours, Theirs<std::string> theirs) {
    named(ours, theirs, "direction", {"out", "in"});
  }

  static void copy(Ours<Device> ours, Theirs<std::string> theirs) {
    if constexpr (kToWire) {
      theirs = to_string(ours);
    } else {
      ours = parse_device(theirs);
    }
  }

  static void copy(Ours<StoreInfo> ours, Theirs<wire::StoreInfo> theirs) {
    plain(ours.format_version, theirs.format_version);
    plain(ours.commit, theirs.commit);
    plain(ours.vertices, theirs.vertices);
    plain(ours.edges, theirs.edges);
    plain(ours.pending_edits, theirs.pending_edits);
    plain(ours.unpublished_commits, theirs.unpublished_commits);
    plain(ours.pinned_snapshots, theirs.pinned_snapshots);
    plain(ours.partitions, theirs.partitions);
    plain(ours.chunks, theirs.chunks);
    plain(ours.chunk_bytes, theirs.chunk_bytes);
    plain(ours.bytes, theirs.bytes);
    plain(ours.reclaimable_bytes, theirs.reclaimable_bytes);
  }

  static void copy(Ours<CompactionSummary> ours, Theirs<wire::CompactionSummary> theirs) {
    plain(ours.edits, theirs.edits);
    plain(ours.partitions_written, theirs.partitions_written);
  }

  static void copy(Ours<CallStats> ours, Theirs<wire::CallStats> theirs) {
    plain(ours.name, theirs.name);
    plain(ours.requests, theirs.requests);
    plain(ours.failures, theirs.failures);
    plain(ours.median_seconds, theirs.median_seconds);
    plain(ours.p99_seconds, theirs.p99_seconds);
    plain(ours.max_seconds, theirs.max_seconds);
  }

  static void copy(Ours<CacheStats> ours, Theirs<wire::CacheStats> theirs) {
    plain(ours.name, theirs.name);
    plain(ours.hits, theirs.hits);
    plain(ours.misses, theirs.misses);
  }

  static void copy(Ours<ServerStats> ours, Theirs<wire::ServerStats> theirs) {
    plain(ours.uptime_seconds, theirs.uptime_seconds);
    plain(ours.connections, theirs.connections);
    plain(ours.leases, theirs.leases);
    plain(ours.refused_connections, theirs.refused_connections);
    each(ours.calls, theirs.calls);
    each(ours.caches, theirs.caches);
  }

  static void copy(Ours<EdgeType> ours, Theirs<wire::EdgeType> theirs) {
    plain(ours.relation, theirs.relation);
    plain(ours.source_type, theirs.source_type);
    plain(ours.target_type, theirs.target_type);
    plain(ours.has_weights, theirs.has_weights);
    plain(ours.has_times, theirs.has_times);
    plain(ours.has_ids, theirs.has_ids);
  }

  static void copy(Ours<Column> ours, Theirs<wire::Column> theirs) {
    plain(ours.name, theirs.name);
    if constexpr (kToWire) {
      theirs.value_type = to_string(ours.value_type);
    } else {
      ours.value_type = parse_value_type(theirs.value_type);
    }
    plain(ours.width, theirs.width);
    plain(ours.of_edges, theirs.of_edges);
    plain(ours.type, theirs.type);
    plain(ours.shape, theirs.shape);
    plain(ours.is_boolean, theirs.is_boolean);
  }

  static void copy(Ours<Schema> ours, Theirs<wire::Schema> theirs) {
    plain(ours.vertex_types, theirs.vertex_types);
    each(ours.edge_types, theirs.edge_types);
    each(ours.columns, theirs.columns);
    plain(ours.time_digits, theirs.time_digits);
    plain(ours.weight_name, theirs.weight_name);
    plain(ours.time_name, theirs.time_name);
  }

  static void copy(Ours<std::vector<Neighbor>> ours, Theirs<wire::Neighbors> theirs) {
    if constexpr (!kToWire) ours.resize(theirs.vertices.size() / sizeof(U32));
    field<U32>(ours, &Neighbor::vertex, theirs.vertices);
    field<float>(ours, &Neighbor::weight, theirs.weights);
    field<I64>(ours, &Neighbor::time, theirs.times);
    field<I64>(ours, &Neighbor::id, theirs.edge_ids);
  }

  static void copy(Ours<Seeds> ours, Theirs<wire::Seeds> theirs) {
    array<U32>(ours.vertices, theirs.vertices);
    plain(ours.type, theirs.type);
    array<I64>(ours.times, theirs.times);
  }

  static void copy(Ours<Links> ours, Theirs<wire::Links> theirs) {
    array<U32>(ours.sources, theirs.sources);
    array<U32>(ours.targets, theirs.targets);
    plain(ours.type, theirs.type);
    array<I64>(ours.times, theirs.times);
    plain(ours.negatives, theirs.negatives);
    named(ours.negative_kind, theirs.negative_kind, "negative_kind",
          {"non_edge", "any_target", "any_pair"});
    array<double>(ours.source_weights, theirs.source_weights);
    array<double>(ours.target_weights, theirs.target_weights);
    plain(ours.exclude_links, theirs.exclude_links);
  }

  static void copy(Ours<SampleOptions> ours, Theirs<wire::SampleOptions> theirs) {
    plain(ours.fanouts, theirs.fanouts);
    plain(ours.fanouts_by_type, theirs.fanouts_by_type);
    copy(ours.direction, theirs.direction);
    plain(ours.replace, theirs.replace);
    plain(ours.weighted, theirs.weighted);
    if constexpr (kToWire) {
      if (ours.before) theirs.__set_before(*ours.before);
    } else if (theirs.__isset.before) {
      ours.before = theirs.before;
    }
    plain(ours.vertex_times, theirs.vertex_times);
    plain(ours.latest, theirs.latest);
    edges_by_type(ours.excluded_edges, theirs.excluded_edges);
    plain(ours.disjoint, theirs.disjoint);
    named(ours.subgraph, theirs.subgraph, "subgraph", {"directed", "bidirectional", "induced"});
    plain(ours.edge_ids, theirs.edge_ids);
    plain(ours.vertex_ids, theirs.vertex_ids);
    plain(ours.columns, theirs.columns);
    plain(ours.seed_columns, theirs.seed_columns);
    plain(ours.random_seed, theirs.random_seed);
    plain(ours.epoch, theirs.epoch);
    copy(ours.device, theirs.device);
    plain(ours.max_edges, theirs.max_edges);
  }

  static void copy(Ours<BatchOptions> ours, Theirs<wire::BatchOptions> theirs) {
    plain(ours.batch_size, theirs.batch_size);
    plain(ours.shuffle, theirs.shuffle);
    plain(ours.drop_last, theirs.drop_last);
    plain(ours.rank, theirs.rank);
    plain(ours.ranks, theirs.ranks);
    plain(ours.skip, theirs.skip);
    plain(ours.step, theirs.step);
  }

  static void copy(Ours<std::vector<Rows>> ours, Theirs<wire::ColumnRows> theirs) {
    if constexpr (kToWire) {
      theirs.columns.resize(ours.size());
      theirs.row_counts.resize(ours.size());
      theirs.bytes.clear();
      for (std::size_t i = 0; i < ours.size(); ++i) {
        copy(ours[i].column, theirs.columns[i]);
        theirs.row_counts[i] = ours[i].count();
        theirs.bytes.append(reinterpret_cast<const char*>(ours[i].bytes.data()),
                            ours[i].bytes.size());
      }
    } else {
      ours.resize(theirs.columns.size());
      auto left = std::as_bytes(std::span(theirs.bytes));
      for (std::size_t i = 0; i < ours.size(); ++i) {
        copy(ours[i].column, theirs.columns[i]);
        const std::size_t bytes = theirs.row_counts.at(i) * ours[i].column.row_bytes();
        if (bytes > left.size()) fail_malformed("a column lacks rows");
        ours[i].bytes.assign(left.data(), left.data() + bytes);
        left = left.subspan(bytes);
      }
    }
  }

  static void copy(Ours<Subgraph> ours, Theirs<wire::Subgraph> theirs) {
    plain(ours.batch, theirs.batch);
    array<U32>(ours.vertices, theirs.vertices);
    array<U32>(ours.neighbors, theirs.neighbors);
    array<I64>(ours.vertices_per_hop, theirs.vertices_per_hop);
    array<I64>(ours.edges_per_hop, theirs.edges_per_hop);
    array<I64>(ours.vertex_type_starts, theirs.vertex_type_starts);
    array<I64>(ours.edge_type_starts, theirs.edge_type_starts);
    array<U32>(ours.positions, theirs.positions);
    array<U32>(ours.seed_of, theirs.seed_of);
    array<U32>(ours.link_sources, theirs.link_sources);
    array<U32>(ours.link_targets, theirs.link_targets);
    array<I64>(ours.edge_ids, theirs.edge_ids);
    if constexpr (kToWire) {
      pack_runs(ours.expanded, theirs.expanded);
      pack_ids(ours.vertex_ids, theirs.vertex_ids);
    } else {
      unpack_runs(theirs.expanded, ours.neighbors.size(), ours.expanded);
      ours.vertex_ids = unpacked_ids(theirs.vertex_ids);
    }
    copy(ours.columns, theirs.columns);
  }

  static void copy(Ours<Hop> ours, Theirs<wire::Hop> theirs) {
    array<I64>(ours.counts, theirs.counts);
    array<U32>(ours.neighbors, theirs.neighbors);
    array<I64>(ours.edge_ids, theirs.edge_ids);
  }

  static void copy(Ours<WalkOptions> ours, Theirs<wire::WalkRequest> theirs) {
    plain(ours.steps, theirs.steps);
    plain(ours.p, theirs.p);
    plain(ours.q, theirs.q);
    copy(ours.direction, theirs.direction);
    plain(ours.type, theirs.type);
    plain(ours.random_seed, theirs.random_seed);
    plain(ours.epoch, theirs.epoch);
    plain(ours.first_walk, theirs.first_walk);
  }

  static void copy(Ours<RowLoaderOptions> ours, Theirs<wire::RowsRequest> theirs) {
    plain(ours.columns, theirs.columns);
    plain(ours.type, theirs.type);
    plain(ours.batch_size, theirs.batch_size);
    plain(ours.run_rows, theirs.run_rows);
    plain(ours.buffer_rows, theirs.buffer_rows);
    plain(ours.random_seed, theirs.random_seed);
    plain(ours.epoch, theirs.epoch);
  }

  static void copy(Ours<RowBatch> ours, Theirs<wire::RowBatch> theirs) {
    array<I64>(ours.indices, theirs.indices);
    copy(ours.columns, theirs.columns);
  }

  static void copy(Ours<PageRankOptions> ours, Theirs<wire::PageRankRequest> theirs) {
    plain(ours.damping, theirs.damping);
    plain(ours.tolerance, theirs.tolerance);
    plain(ours.max_iterations, theirs.max_iterations);
    plain(ours.weighted, theirs.weighted);
    if constexpr (kToWire) {
      if (ours.iterations) theirs.__set_iterations(*ours.iterations);
      if (ours.top) theirs.__set_top(static_cast<I64>(*ours.top));
    } else {
      if (theirs.__isset.iterations) ours.iterations = theirs.iterations;
      if (theirs.__isset.top) ours.top = theirs.top;
      ours.personalize.resize(theirs.personalize.size() / sizeof(U32));
    }
    field<U32>(ours.personalize, &Teleport::vertex, theirs.personalize);
    field<double>(ours.personalize, &Teleport::weight, theirs.personalize_weights);
    array<double>(ours.start, theirs.start);
    copy(ours.device, theirs.device);
  }

  static void copy(Ours<PageRankResult> ours, Theirs<wire::PageRankResult> theirs) {
    array<double>(ours.scores, theirs.scores);
    if constexpr (!kToWire) ours.top.resize(theirs.top_vertices.size() / sizeof(U32));
    field<U32>(ours.top, &RankedVertex::vertex, theirs.top_vertices);
    field<double>(ours.top, &RankedVertex::score, theirs.top_scores);
    plain(ours.iterations, theirs.iterations);
    plain(ours.converged, theirs.converged);
    copy(ours.device, theirs.device);
    plain(ours.bytes_uploaded, theirs.bytes_uploaded);
  }

 private:
  static void plain(auto& ours, auto& theirs) {
    if constexpr (kToWire) {
      theirs = static_cast<std::remove_reference_t<decltype(theirs)>>(ours);
    } else {
      ours = static_cast<std::remove_reference_t<decltype(ours)>>(theirs);
    }
  }

  template <class Packed>
  static void array(auto& ours, Theirs<std::string> theirs) {
    if constexpr (kToWire) {
      pack<Packed>(ours, theirs);
    } else {
      unpack<Packed>(theirs, ours);
    }
  }

  // One member of each of some structs, which are there already.
  template <class Packed, class Struct, class Value>
  static void field(Ours<std::vector<Struct>> ours, Value Struct::* member,
                    Theirs<std::string> theirs) {
    std::vector<Value> values(ours.size());
    if constexpr (kToWire) std::ranges::transform(ours, values.begin(), member);
    array<Packed>(values, theirs);
    if constexpr (!kToWire) {
      if (values.size() != ours.size()) fail_malformed("arrays that go together differ in length");
      for (std::size_t i = 0; i < values.size(); ++i) ours[i].*member = values[i];
    }
  }

  static void each(auto& ours, auto& theirs) {
    if constexpr (kToWire) {
      theirs.resize(ours.size());
    } else {
      ours.resize(theirs.size());
    }
    for (std::size_t i = 0; i < ours.size(); ++i) copy(ours[i], theirs[i]);
  }

  // The names are in the order of the enum.
  static void named(auto& ours, Theirs<std::string> theirs, std::string_view what,
                    std::initializer_list<std::string_view> names) {
    if constexpr (kToWire) {
      theirs = names.begin()[static_cast<int>(ours)];
    } else {
      const auto found = std::ranges::find(names, theirs);
      if (found == names.end())
        fail(ErrorCode::kInvalidArgument, "{} cannot be {}", what, quote(theirs));
      ours = static_cast<std::remove_reference_t<decltype(ours)>>(found - names.begin());
    }
  }

  static void edges_by_type(Ours<std::vector<EdgeEnds>> ours,
                            Theirs<std::vector<wire::EdgeEnds>> theirs) {
    const auto copy_ends = [](auto& edges, auto& ends) {
      field<U32>(edges, &EdgeEnds::source, ends.sources);
      field<U32>(edges, &EdgeEnds::target, ends.targets);
    };
    if constexpr (kToWire) {
      std::map<std::string, std::vector<EdgeEnds>> by_type;
      for (const EdgeEnds& edge : ours)
        by_type[edge.type].push_back({.source = edge.source, .target = edge.target});
      for (const auto& [type, edges] : by_type) {
        copy_ends(edges, theirs.emplace_back());
        theirs.back().type = type;
      }
    } else {
      for (const wire::EdgeEnds& ends : theirs) {
        std::vector edges(ends.sources.size() / sizeof(U32), EdgeEnds{.type = ends.type});
        copy_ends(edges, ends);
        std::ranges::move(edges, std::back_inserter(ours));
      }
    }
  }
};

/// Each writes over what the other holds, and keeps its memory.
inline void to_wire(const auto& ours, auto& theirs) { Codec<true>::copy(ours, theirs); }
inline void from_wire(const auto& theirs, auto& ours) { Codec<false>::copy(ours, theirs); }

template <class Theirs>
Theirs to_wire(const auto& ours) {
  Theirs theirs;
  to_wire(ours, theirs);
  return theirs;
}

template <class Ours>
Ours from_wire(const auto& theirs) {
  Ours ours{};
  from_wire(theirs, ours);
  return ours;
}

/// The fields of CardStats by name.
inline constexpr std::array kCardCounters{
    std::pair("waves", &CardStats::waves),
    std::pair("reads", &CardStats::reads),
    std::pair("link_bytes", &CardStats::link_bytes),
    std::pair("host_chosen_edges", &CardStats::host_chosen_edges),
    std::pair("kernel_edges", &CardStats::kernel_edges),
    std::pair("pages_checked", &CardStats::pages_checked),
    std::pair("kernel_cycles", &CardStats::kernel_cycles)};

}  // namespace edgeloam::service
