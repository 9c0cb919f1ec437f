#include "storage/import/append/append_plan.h"

#include <algorithm>
#include <array>
#include <bit>

#include "storage/base/fail.h"
#include "storage/delta/finer_times.h"
#include "storage/graph/schema.h"

namespace edgeloam::storage {
namespace {

using Number64 = std::array<char, sizeof(std::int64_t)>;
constexpr std::int64_t kInteger = -1;  // in place of a length

class AppendPlanner {
 public:
  explicit AppendPlanner(AppendPlan& plan)
      : plan_(plan), input_(plan.input), graph_(*input_.store->graph), schema_(graph_.schema()) {}

  void plan() {
    if (plan_.options.edge_ids && std::ranges::none_of(schema_.edge_types, &EdgeType::has_ids))
      fail(ErrorCode::kInvalidArgument, "edge ids are chosen at import, and the store has none");
    for (int type = 0; type < std::ssize(input_.schema.edge_types); ++type) {
      const int stored = input_.stored_edge_type(type);
      numbers_.push_back(stored >= 0 ? stored : add_edge_type(input_.schema.edge_types[type]));
      if (input_.edge_count(type) != 0)
        check_values(input_.schema.edge_types[type], numbers_.back());
    }
    for (const int number : numbers_)
      plan_.edge_type_names.push_back(edge_type_name(schema_, number));
    plan_times();
    for (const auto& [key, table] : input_.tables) plan_columns(key, table);
  }

 private:
  void alter(SchemaChange change) { plan_.alterations.alterations.push_back({std::move(change)}); }

  // A new word in the column of relations. Its type is like the others between those vertices.
  int add_edge_type(const EdgeType& read) {
    const std::string& source = input_.schema.vertex_types[read.source_type];
    const std::string& target = input_.schema.vertex_types[read.target_type];
    EdgeType type = read;
    type.source_type = find_vertex_type(schema_, source);
    type.target_type = find_vertex_type(schema_, target);
    const auto is_sibling = [&](const EdgeType& other) {
      return other.reverse_of < 0 && other.source_type == type.source_type &&
             other.target_type == type.target_type;
    };
    bool has_reverse = false;
    if (const auto sibling = std::ranges::find_if(schema_.edge_types, is_sibling);
        sibling != schema_.edge_types.end()) {
      type.has_ids |= sibling->has_ids;
      type.undirected = sibling->undirected;
      has_reverse = std::ranges::count(schema_.edge_types, sibling - schema_.edge_types.begin(),
                                       &EdgeType::reverse_of) != 0;
    }
    alter({.part = SchemaPart::kEdgeType,
           .name = type.relation,
           .source_type = source,
           .target_type = target,
           .has_weights = type.has_weights,
           .has_times = type.has_times,
           .has_ids = type.has_ids,
           .undirected = type.undirected});
    const int number = static_cast<int>(schema_.edge_types.size());
    schema_.edge_types.push_back(type);
    if (has_reverse) {
      alter({.part = SchemaPart::kEdgeType,
             .name = "rev_" + type.relation,
             .reverse_of = edge_type_name(schema_, number)});
      schema_.edge_types.push_back({.relation = "rev_" + type.relation,
                                    .source_type = type.target_type,
                                    .target_type = type.source_type,
                                    .reverse_of = number});
    }
    return number;
  }

  void check_values(const EdgeType& read, int number) const {
    const EdgeType& stored = schema_.edge_types[number];
    const auto refuse = [&](const Diagnostic& cause) {
      fail(ErrorCode::kInvalidArgument, "{} {}", describe_edge_type(schema_, number), cause);
    };
    if (read.has_weights && !stored.has_weights)
      refuse("has no column for a weight: alter can convert it to have weights");
    if (read.has_times && !stored.has_times)
      refuse("has no column for a time: alter can convert it to have times");
    if (stored.has_times && !read.has_times)
      refuse(diagnostic("has times, so a new edge needs one: give {}",
                        option(&ImportOptions::time_column)));
  }

  void plan_times() {
    const TimesSeen& seen = input_.times_seen;
    if (seen.has_dates() && schema_.time_unit == TimeUnit::kUnknown)
      fail_unknown_unit(format_instant({static_cast<std::int64_t>(seen.earliest_date), 0}));
    if (seen.has_numbers()) {
      for (const double number : {seen.least, seen.most})
        graph_.check_time({.value = static_cast<Time>(std::clamp(number, -9e18, 9e18))});
    }
    if (seen.digits <= schema_.time_digits) return;
    if (schema_.time_unit == TimeUnit::kUnknown) {
      fail(ErrorCode::kInvalidArgument,
           "the store keeps times in 64 bits with {} decimals, and some of these have {}: the "
           "change \"convert "
           "time-unit unknown time-digits={}\" makes room, and scales every Time",
           schema_.time_digits, seen.digits, seen.digits);
    }
    const int digits = kept_digits({.value = 1, .digits = seen.digits}, schema_.time_unit);
    alter(raise_time_digits(schema_, digits));
    if (plan_.options.on_notice)
      plan_.options.on_notice(
          fmt::format("the store's times now have {} decimals, which scales every time that is "
                      "given as an integer",
                      digits));
  }

  // Their columns' rows go by those, as after an import.
  void give_ids(int type) {
    alter({.action = SchemaAction::kConvert,
           .part = SchemaPart::kEdgeType,
           .name = edge_type_name(schema_, type),
           .has_ids = true});
    schema_.edge_types[type].has_ids = true;
    if (plan_.options.on_notice)
      plan_.options.on_notice(fmt::format("{} gets edge ids, which its new columns need",
                                          describe_edge_type(schema_, type)));
  }

  void plan_columns(std::pair<bool, int> key, const InputTable& table) {
    const auto [of_edges, type] = key;
    const Column owner{.of_edges = of_edges,
                       .type = of_edges
                                   ? numbers_[type]
                                   : find_vertex_type(schema_, input_.schema.vertex_types[type])};
    FeatureSource source{table.rows, *table.typer, plan_.options.on_notice};
    if (!of_edges) source.splits = input_.store->manifest.vertex_types[owner.type].recipe.splits;
    const std::vector<Feature>& features = plan_.features[key] =
        plan_features(source, owner, schema_);
    if (of_edges && !features.empty() && !schema_.edge_types[owner.type].has_ids)
      give_ids(owner.type);
    for (const Feature& feature : features) {
      const std::optional<SchemaChange> change = room_for(source, feature, schema_);
      if (change) alter(*change);
      if (change && change->action == SchemaAction::kAdd) schema_.columns.push_back(feature.column);
    }
  }

  AppendPlan& plan_;
  const ParsedInput& input_;
  const Graph& graph_;
  Schema schema_;             // with the types and the columns that are to be added
  std::vector<int> numbers_;  // in it, by the input's edge type
};

}  // namespace

void SortedIds::add(const Id& id) {
  const auto* text = std::get_if<std::string>(&id);
  bytes_.add(std::bit_cast<Number64>(text != nullptr ? std::ssize(*text) : kInteger));
  text != nullptr ? bytes_.add(*text)
                  : bytes_.add(std::bit_cast<Number64>(std::get<std::int64_t>(id)));
  ++size_;
}

void SortedIds::for_each_part(const std::function<void(std::span<const Id>)>& visit) const {
  constexpr std::size_t kPartBytes = 1 << 20;
  ScratchReader<char> reader = bytes_.reader();
  const auto fill = [&](std::span<char> into) {
    for (auto next = into.begin(); next != into.end();)
      next = std::ranges::copy(reader.take(into.end() - next), next).out;
  };
  const auto number = [&] {
    Number64 bytes{};
    fill(bytes);
    return std::bit_cast<std::int64_t>(bytes);
  };
  while (!reader.ended()) {
    std::vector<Id> ids;
    for (std::size_t bytes = 0; bytes < kPartBytes && !reader.ended(); bytes += sizeof(Id)) {
      const std::int64_t length = number();
      ids.push_back(length == kInteger ? Id(number()) : Id(std::string(length, ' ')));
      if (length != kInteger) fill(std::get<std::string>(ids.back()));
      bytes += std::max<std::int64_t>(length, 0);
    }
    check_cancelled();
    visit(ids);
  }
}

AppendPlan::AppendPlan(const ParsedInput& its_input, const ImportOptions& its_options)
    : input(its_input), options(its_options) {
  AppendPlanner(*this).plan();
}

int AppendPlan::vertex_type(const Graph& graph, int input_type) const {
  return find_vertex_type(graph.schema(), input.schema.vertex_types[input_type]);
}

int AppendPlan::edge_type(const Graph& graph, int input_type) const {
  return find_edge_type(graph.schema(), edge_type_names[input_type]);
}

Column AppendPlan::owner(const Graph& graph, std::pair<bool, int> table) const {
  return {.of_edges = table.first,
          .type = table.first ? edge_type(graph, table.second) : vertex_type(graph, table.second)};
}

int AppendPlan::column(const Graph& graph, std::pair<bool, int> table,
                       const Feature& feature) const {
  Column wanted = owner(graph, table);
  wanted.name = feature.column.name;
  const Column* found = column_like(graph.schema(), wanted);
  const Column* planned = column_like(input.store->graph->schema(), feature.column);
  const Column& expected = planned != nullptr ? *planned : feature.column;
  if (found == nullptr || found->width != expected.width ||
      found->has_words() != expected.has_words() ||
      (found->kind == ColumnKind::kTime) != (expected.kind == ColumnKind::kTime) ||
      found->time_digits < feature.column.time_digits)
    fail(ErrorCode::kConflict, "the column {} changed while the files were read: append them again",
         quote(wanted.name));
  return static_cast<int>(found - graph.schema().columns.data());
}

}  // namespace edgeloam::storage
