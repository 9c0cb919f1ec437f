#include "query/sample/job/sample_rule.h"

#include <edgeloam/import_options.h>

#include <algorithm>
#include <cmath>

#include "storage/base/fail.h"
#include "storage/graph/schema.h"
#include "storage/graph/schema_index.h"
#include "storage/graph/time_unit.h"
#include "storage/graph/values.h"

namespace edgeloam::query {
namespace {

using storage::EdgeArrays;

std::vector<Selection> selections_of(std::span<const int> fanouts, std::size_t hops, bool replace) {
  constexpr std::size_t kMaxHops = 255;
  if (fanouts.empty() || fanouts.size() > kMaxHops) {
    fail(ErrorCode::kInvalidArgument, "{} takes 1 to {} fan-outs, one for each hop, not {}",
         option(&SampleOptions::fanouts), kMaxHops, fanouts.size());
  }
  if (fanouts.size() != hops) {
    fail(ErrorCode::kInvalidArgument,
         "each edge type takes the same number of fan-outs, not {} and {}", hops, fanouts.size());
  }
  std::vector<Selection> selections;
  for (const int fanout : fanouts) {
    if (fanout < kAllNeighbors) {
      fail(ErrorCode::kInvalidArgument,
           "in {}, a fan-out is a count, or -1 for all neighbors, not {}",
           option(&SampleOptions::fanouts), fanout);
    }
    selections.push_back(
        {.fanout = fanout == kAllNeighbors ? Selection::kAll : static_cast<std::uint32_t>(fanout),
         .replace = replace});
  }
  return selections;
}

// The columns of that name, whatever their types.
std::vector<int> columns_named(const Schema& schema, const std::string& name) {
  std::vector<int> columns;
  for (int i = 0; i < std::ssize(schema.columns); ++i) {
    if (schema.columns[i].name == name) columns.push_back(i);
  }
  return columns.empty() ? std::vector{find_column(schema, name)} : columns;
}

void set_fanouts(SampleRule& rule, const Schema& schema) {
  const SampleOptions& options = rule.options;
  const bool only_by_type = options.fanouts.empty() && !options.fanouts_by_type.empty();
  rule.hops = (only_by_type ? options.fanouts_by_type.begin()->second : options.fanouts).size();
  const auto usual = selections_of(only_by_type ? std::vector<int>(rule.hops) : options.fanouts,
                                   rule.hops, options.replace);
  for (Route& route : rule.routes) route.selections = usual;
  const storage::SchemaIndex names(schema);
  for (const auto& [name, fanouts] : options.fanouts_by_type) {
    rule.routes[names.edge_type(name)].selections =
        selections_of(fanouts, rule.hops, options.replace);
  }
}

void set_weights(SampleRule& rule, const Schema& schema) {
  if (std::ranges::none_of(schema.edge_types, &EdgeType::has_weights))
    fail(ErrorCode::kInvalidArgument, "the graph has no weights: import it with {}",
         option(&ImportOptions::weight_column));
  for (Route& route : rule.routes) {
    route.weighted = route.columns.weights;
    if (!route.weighted) continue;
    const bool may_be_rescaled = !route.lists.overlay.empty();
    route.arrays |=
        EdgeArrays::kWeightSums | (may_be_rescaled ? unsigned{EdgeArrays::kWeights} : 0);
  }
}

// Beside vertex times, only the relations that have reverses keep their own. They are a database's.
void set_edge_times(SampleRule& rule, const Schema& schema) {
  for (Route& route : rule.routes) {
    const bool has_reverse =
        schema.edge_types[route.edge_type].reverse_of >= 0 ||
        std::ranges::count(schema.edge_types, route.edge_type, &EdgeType::reverse_of) != 0;
    route.by_edge_time = route.columns.times && (rule.options.vertex_times.empty() || has_reverse);
    if (route.by_edge_time) route.arrays |= EdgeArrays::kTimes;
    rule.compares_stored_times |= route.by_edge_time;
  }
}

// Whether it is from 1973 to 9999, as a time of the store with that many decimals.
bool is_modern(storage::Number time, int digits) {
  const storage::Number seconds = time / std::pow(10.0, digits);
  return seconds >= 1e8 && seconds < 2.5e11;
}

// One of the column's integers that is no time in the store's unit, such as a year.
std::optional<Time> odd_time_in(const storage::Graph& graph, int number) {
  constexpr std::uint64_t kRowsSeen = 64;
  const Column& column = graph.schema().columns[number];
  const storage::Table& table = graph.table(number);
  std::optional<Time> odd;
  for (std::uint64_t row = 0; row < std::min(kRowsSeen, graph.row_count(column)); ++row) {
    const storage::Number value =
        table.is_set(row) ? storage::load_value(column.value_type, table.row(row)) : 0;
    if (is_modern(value, storage::digits_of(graph.schema().time_unit))) return std::nullopt;
    if (value > 0) odd = static_cast<Time>(std::min<storage::Number>(value, INT64_MAX));
  }
  return odd;
}

void set_vertex_times(SampleRule& rule, const storage::Graph& graph) {
  std::vector<int> numbers(graph.vertex_times().begin(), graph.vertex_times().end());
  if (!rule.options.vertex_times.empty())
    std::ranges::copy(columns_named(graph.schema(), rule.options.vertex_times),
                      std::back_inserter(numbers));
  if (numbers.empty() && std::ranges::none_of(rule.routes, &Route::by_edge_time)) {
    fail(ErrorCode::kInvalidArgument,
         "the graph's edges have no times: import it with {}, or give {}",
         option(&ImportOptions::time_column), option(&SampleOptions::vertex_times));
  }
  for (const int number : numbers) {
    const Column& column = graph.schema().columns[number];
    if (column.of_edges || column.width != 1 || !storage::is_integer(column.value_type) ||
        column.has_words() || column.is_boolean) {
      fail(ErrorCode::kInvalidArgument,
           "vertex times are one integer or date for each vertex, and {} is not{}",
           quote(column.name),
           column.has_words()
               ? diagnostic(": it holds words; write dates as in ISO 8601, and where they are "
                            "strings in a table, say so with {}",
                            option(&ImportOptions::column_types))
               : Diagnostic());
    }
    if (!graph.table(number).shard().is_whole()) {
      fail(ErrorCode::kUnsupported,
           "every shard needs all vertex times, and {} was split before it held integers: deal the "
           "shards again",
           quote(column.name));
    }
    const bool has_dates = column.kind == ColumnKind::kTime;
    if (has_dates && graph.schema().time_unit == TimeUnit::kUnknown)
      storage::fail_unknown_unit(quote(column.name));
    rule.compares_stored_times |= has_dates;
    if (!has_dates && graph.schema().time_unit != TimeUnit::kUnknown && !rule.odd_vertex_time)
      rule.odd_vertex_time = odd_time_in(graph, number);
    rule.time_columns[column.type] = number;
    for (Route& route : rule.routes) {
      if (route.neighbor_type == column.type) route.take_neighbor_times(graph, number);
    }
  }
}

void set_exclusions(SampleRule& rule, const storage::Graph& graph) {
  const Schema& schema = graph.schema();
  const storage::SchemaIndex names(schema);
  for (const EdgeEnds& edge : rule.options.excluded_edges) {
    const bool each = edge.type.empty() && schema.vertex_types.size() == 1;
    const int first = each ? 0 : names.edge_type(edge.type);
    for (int type = first; type < (each ? std::ssize(rule.routes) : first + 1); ++type) {
      const Vertex source = graph.vertices(graph.edges(type).source_type).checked(edge.source);
      const Vertex target = graph.vertices(graph.edges(type).target_type).checked(edge.target);
      rule.routes[type].excluded.push_back(rule.options.direction == Direction::kOut
                                               ? Exclusion(source, target)
                                               : Exclusion(target, source));
    }
  }
  for (Route& route : rule.routes) std::ranges::sort(route.excluded);
  rule.options.excluded_edges = {};
}

void set_attachments(SampleRule& rule, const Schema& schema) {
  for (const bool seeds_only : {false, true}) {
    for (const std::string& name : seeds_only ? rule.options.seed_columns : rule.options.columns) {
      for (const int column : columns_named(schema, name)) {
        if (seeds_only && schema.columns[column].of_edges)
          fail(ErrorCode::kInvalidArgument, "seeds are vertices, and {} is of edges", quote(name));
        if (std::ranges::count(rule.attachments, column, &Attachment::column) != 0)
          fail(ErrorCode::kInvalidArgument, "the column {} is asked for twice", quote(name));
        if (const EdgeType* type = schema.columns[column].of_edges
                                       ? &schema.edge_types[schema.columns[column].type]
                                       : nullptr;
            type != nullptr && type->source_type != type->target_type &&
            rule.options.subgraph == SubgraphKind::kBidirectional) {
          fail(ErrorCode::kInvalidArgument,
               "a reverse has the id of an edge of another type, so {} cannot come with a "
               "bidirectional subgraph",
               quote(name));
        }
        rule.attachments.push_back({.column = column, .seeds_only = seeds_only});
        rule.options.edge_ids |= schema.columns[column].of_edges;
      }
    }
  }
  if (!rule.options.edge_ids) return;
  for (Route& route : rule.routes) {
    route.arrays |= EdgeArrays::kIds;
    if (route.columns.id_bytes != 0 ||
        (!route.draws() && rule.options.subgraph != SubgraphKind::kInduced))
      continue;
    fail(ErrorCode::kInvalidArgument, "{} has no edge ids: import it with {}",
         storage::describe_edge_type(schema, route.edge_type),
         option(&ImportOptions::edge_ids, true));
  }
}

int reverse_type(const Schema& schema, int type) {
  const EdgeType& own = schema.edge_types[type];
  if (own.source_type == own.target_type) return type;
  if (const auto mirror = mirror_type(schema, type)) return *mirror;
  fail(ErrorCode::kInvalidArgument,
       "a bidirectional subgraph needs a type for the reverses of {}: import one named rev_{}",
       storage::describe_edge_type(schema, type), own.relation);
}

template <class T>
bool is_default(const T& value, const T& usual) {
  if constexpr (requires { value.empty(); }) {
    return value.empty();
  } else {
    return value == usual;
  }
}

}  // namespace

void check_window(TimeWindow window) {
  if (window.first <= window.last) return;
  fail(ErrorCode::kInvalidArgument, "{} is {}, which is after the end of its window, {}",
       option(&SampleOptions::since), window.first, window.last);
}

bool Route::draws() const {
  return std::ranges::any_of(selections, [](Selection selection) { return selection.fanout != 0; });
}

void Route::take_neighbor_times(const storage::Graph& graph, int column) {
  neighbor_times = &graph.table(column);
  neighbor_time_type = graph.schema().columns[column].value_type;
  clock = {graph.schema(), graph.schema().columns[column]};
}

VertexClock::VertexClock(const Schema& schema, const Column& column)
    : time_digits(column.kind == ColumnKind::kTime ? storage::instant_digits(schema)
                                                   : schema.time_digits),
      column_digits(column.time_digits) {}

void SampleRule::check_time(const storage::Graph& graph, Time time) const {
  if (odd_vertex_time && is_modern(time, storage::instant_digits(graph.schema()))) {
    fail(ErrorCode::kInvalidArgument,
         "the vertices have times such as {}, which are not in the store's unit, {} since 1970: "
         "give "
         "a number like those, or convert their column to times",
         *odd_vertex_time, choice_of(graph.schema().time_unit).names[0]);
  }
  if (compares_stored_times)
    graph.check_time({.value = time, .digits = storage::DecimalTime::kStoreUnit});
}

SampleRule::SampleRule(const storage::Graph& graph, SampleOptions its_options,
                       bool seeds_have_times)
    : options(std::move(its_options)),
      type_starts(graph.type_starts()),
      time_columns(graph.vertex_sets().size()) {
  const Schema& schema = graph.schema();
  for (const storage::EdgeSet& edges : graph.edge_sets()) {
    routes.push_back({.edge_type = static_cast<int>(routes.size()),
                      .lists = edges.adjacency(options.direction),
                      .columns = edges.columns,
                      .own_type = edges.own_type(options.direction),
                      .neighbor_type = edges.neighbor_type(options.direction)});
  }
  const bool is_temporal = seeds_have_times || options.before || options.since || options.latest;
  unsigned bit = 0;
  detail::for_each_field<SampleOptions>([&](auto field) {
    static const SampleOptions usual;
    const bool is_implied = is_temporal && !graph.vertex_times().empty() &&
                            field.name == std::string_view("vertex_times");
    options_given |=
        std::uint64_t{is_implied || !is_default(options.*field.kMember, usual.*field.kMember)}
        << bit++;
  });
  options.disjoint |= seeds_have_times;
  if (options.max_edges < 0)
    fail(ErrorCode::kInvalidArgument, "{} is a count, or 0 for no limit, not {}",
         option(&SampleOptions::max_edges), options.max_edges);
  if (options.latest && (options.replace || options.weighted)) {
    fail(ErrorCode::kInvalidArgument,
         "the latest neighbors are not drawn, so they take no weights and no replacement");
  }
  set_fanouts(*this, schema);
  if (options.weighted) set_weights(*this, schema);
  if (is_temporal) {
    set_edge_times(*this, schema);
    set_vertex_times(*this, graph);
    if (options.before) check_time(graph, *options.before);
    if (options.since > 0) check_time(graph, *options.since);
    check_window(window());
  } else if (!options.vertex_times.empty()) {
    fail(ErrorCode::kInvalidArgument, "vertex times need a time to compare them with");
  }
  set_exclusions(*this, graph);
  set_attachments(*this, schema);
  for (Route& route : routes) {
    if (options.subgraph == SubgraphKind::kBidirectional && route.draws())
      route.reverse_type = reverse_type(schema, route.edge_type);
  }
}

std::optional<Diagnostic> SampleRule::option_beyond(
    std::span<const std::string_view> supported) const {
  std::optional<Diagnostic> found;
  unsigned bit = 0;
  detail::for_each_field<SampleOptions>([&](auto field) {
    if ((options_given >> bit++ & 1) == 0 || std::ranges::count(supported, field.name) != 0) return;
    if constexpr (const auto& value = options.*field.kMember;
                  std::is_enum_v<std::remove_cvref_t<decltype(value)>>) {
      found = option(field.kMember, value);
    } else {
      found = option(field.kMember);
    }
  });
  return found;
}

void SampleRule::require_only(std::span<const std::string_view> supported,
                              const Device& device) const {
  if (const auto beyond = option_beyond(supported))
    fail(ErrorCode::kUnsupported, "sampling with {} does not run on {}: choose cpu", *beyond,
         to_string(device.kind));
}

StreamKey SampleRule::stream_key(Purpose purpose, std::int64_t batch, std::size_t hop,
                                 int edge_type) const {
  return key_of({.random_seed = options.random_seed,
                 .epoch = options.epoch,
                 .purpose = purpose,
                 .batch = static_cast<std::uint64_t>(batch),
                 .hop = static_cast<std::uint8_t>(hop),
                 .edge_type = static_cast<std::uint16_t>(edge_type)});
}

// PyG's naming decides: "rev_" and the relation.
std::optional<int> mirror_type(const Schema& schema, int type) {
  const EdgeType& own = schema.edge_types[type];
  std::vector<int> swapped;
  for (int i = 0; i < std::ssize(schema.edge_types); ++i) {
    const EdgeType& other = schema.edge_types[i];
    if (other.source_type != own.target_type || other.target_type != own.source_type) continue;
    if (other.relation == fmt::format("rev_{}", own.relation) ||
        own.relation == fmt::format("rev_{}", other.relation))
      return i;
    swapped.push_back(i);
  }
  return swapped.size() == 1 && own.source_type != own.target_type ? std::optional(swapped[0])
                                                                   : std::nullopt;
}

}  // namespace edgeloam::query
