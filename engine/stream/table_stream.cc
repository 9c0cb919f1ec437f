#include <edgeloam/table_stream.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "engine/backend/graph_backend.h"
#include "engine/stream/arrow_fields.h"
#include "query/traverse/routes.h"
#include "storage/graph/time_unit.h"

namespace edgeloam {
namespace {

using detail::ArrowField;

// The rows of some types, one after another. A type has nulls in the fields that it lacks.
class TableScan {
 public:
  TableScan(Snapshot graph, StreamOptions options, bool of_edges)
      : graph_(std::move(graph)), options_(std::move(options)), of_edges_(of_edges) {
    if (options_.batch_size < 1) {
      fail(ErrorCode::kInvalidArgument, "{} must be at least 1",
           option(&StreamOptions::batch_size));
    }
    choose_types();
    choose_columns();
    if (!of_edges_ && (options_.since || options_.before))
      fail(ErrorCode::kInvalidArgument, "only a stream of edges is bounded by time");
    if (options_.since || options_.before) {  // its errors come now
      graph_.scan_edges(
          -1, 1,
          {.edge_types = options_.types, .since = options_.since, .before = options_.before});
    }
  }

  std::vector<ArrowField> layout() const {
    return named(of_edges_ ? edge_fields(0, {}) : vertex_fields(0, {}));
  }

  // Empty after the last batch.
  std::vector<ArrowField> next() {
    while (place_ < types_.size()) {
      const int type = types_[place_];
      std::vector<ArrowField> fields = of_edges_ ? next_edges(type) : next_vertices(type);
      if (fields[0].rows != 0) return fields;
    }
    return {};
  }

  std::string error;

 private:
  const Schema& schema() const { return graph_.schema(); }
  std::string name_of(int type) const {
    return of_edges_ ? edge_type_name(schema(), type) : schema().vertex_types[type];
  }
  bool any_has(bool EdgeType::* data) const {
    return std::ranges::any_of(types_, [&](int type) { return schema().edge_types[type].*data; });
  }

  void choose_types() {
    std::set<int> named;
    for (int type = 0;
         !of_edges_ && options_.types.empty() && type < std::ssize(schema().vertex_types); ++type)
      named.insert(type);
    for (const std::string& name : options_.types) {
      if (!of_edges_) named.insert(find_vertex_type(schema(), name));
    }
    types_ = of_edges_ ? query::followed_edge_types(schema(), options_.types)
                       : std::vector(named.begin(), named.end());
    const auto is_text = [&](int type) { return graph_.has_text_ids(schema().vertex_types[type]); };
    for (const int type : types_) {
      has_text_[0] |= is_text(of_edges_ ? schema().edge_types[type].source_type : type);
      has_text_[1] |= of_edges_ && is_text(schema().edge_types[type].target_type);
    }
  }

  bool is_of(const Column& column, int type) const {
    return column.of_edges == of_edges_ &&
           (column.type == type ||
            (of_edges_ && column.type == schema().edge_types[type].reverse_of));
  }

  // Types share the field of columns that are alike.
  void choose_columns() {
    constexpr std::int64_t kBatchBytes = 8 << 20;
    std::int64_t row_bytes = 64;
    const auto add = [&](const Column& column) {
      const ArrowField own = column_field(column, nullptr, {});
      auto alike = std::ranges::find_if(columns_, [&](const std::vector<const Column*>& others) {
        const ArrowField other = column_field(*others[0], nullptr, {});
        return other.name == own.name && other.format == own.format && other.width == own.width;
      });
      if (alike != columns_.end()) return alike->push_back(&column);
      columns_.push_back({&column});
      row_bytes += column.has_words() ? 256 : static_cast<std::int64_t>(column.row_bytes());
    };
    const auto is_chosen = [&](const Column& column) {
      return std::ranges::any_of(types_, [&](int type) { return is_of(column, type); });
    };
    for (const std::string& name : options_.columns.value_or(std::vector<std::string>())) {
      bool is_found = false;
      for (const Column& column : schema().columns) {
        if (column.name != name || !is_chosen(column)) continue;
        add(column);
        is_found = true;
      }
      if (!is_found) {
        fail(ErrorCode::kNotFound, "these {} have no column {}", of_edges_ ? "edges" : "vertices",
             quote(name));
      }
    }
    for (const Column& column : schema().columns) {
      if (!options_.columns && is_chosen(column) && !schema().shows_edge_data(column)) add(column);
    }
    batch_rows_ = std::min(options_.batch_size, kBatchBytes / row_bytes + 1);
  }

  // Without the rows of `own`, it has nulls in the layout of `shown`.
  ArrowField column_field(const Column& shown, const Column* own,
                          std::span<const Index> rows) const {
    Rows values{.column = shown};
    std::vector<bool> nulls(rows.size(), true);
    if (own != nullptr && !rows.empty()) {
      values = graph_.gather(own->name, rows, name_of(own->type));
      nulls = graph_.nulls(own->name, rows, name_of(own->type));
    }
    values.bytes.resize(rows.size() * values.column.row_bytes());
    ArrowField field;
    if (shown.has_words()) {
      field = detail::text_field(
          own != nullptr && !rows.empty()
              ? graph_.words(own->name, values.values<std::int64_t>(), name_of(own->type))
              : std::vector<std::optional<std::string>>(rows.size()));
    } else if (shown.kind == ColumnKind::kTime) {
      std::vector<Time> ticks(rows.size());
      for (std::size_t i = 0; i < ticks.size(); ++i)
        ticks[i] = nulls[i] ? 0 : values.values<Time>()[i];
      field = detail::instant_field(std::move(ticks), values.column.time_digits);
    } else {
      field = detail::rows_field(std::move(values));
    }
    field.name = shown.name;
    field.nulls = std::move(nulls);
    return field;
  }

  void add_columns(int type, std::span<const Index> rows, std::vector<ArrowField>& fields) const {
    for (const std::vector<const Column*>& alike : columns_) {
      const auto own =
          std::ranges::find_if(alike, [&](const Column* one) { return is_of(*one, type); });
      fields.push_back(column_field(*alike[0], own != alike.end() ? *own : nullptr, rows));
    }
  }

  ArrowField id_field(const std::vector<Index>& vertices, int type, bool as_text) const {
    const std::vector<Id> ids =
        vertices.empty() ? std::vector<Id>() : graph_.ids_of(vertices, schema().vertex_types[type]);
    if (as_text) {
      std::vector<std::optional<std::string>> texts(ids.size());
      std::ranges::transform(ids, texts.begin(), [](const Id& id) { return to_string(id); });
      return detail::text_field(texts);
    }
    std::vector<std::int64_t> numbers(ids.size());
    std::ranges::transform(ids, numbers.begin(), [](const Id& id) { return std::get<0>(id); });
    return detail::number_field("l", numbers);
  }

  void add_type(int type, std::size_t rows, std::vector<ArrowField>& fields) const {
    if (types_.size() < 2) return;
    fields.push_back(detail::text_field(std::vector(rows, std::optional(name_of(type)))));
    fields.back().name = "type";
  }

  std::vector<ArrowField> edge_fields(int type, const EdgeList& edges) const {
    const EdgeType ends = edges.sources.empty() ? EdgeType() : schema().edge_types[type];
    const std::size_t rows = edges.sources.size();
    std::vector<ArrowField> fields;
    const auto add = [&](const char* name, ArrowField field, bool is_there = true) {
      field.name = name;
      if (!is_there) field.nulls.assign(rows, true);
      fields.push_back(std::move(field));
    };
    add("source", options_.indices ? detail::number_field("l", edges.sources)
                                   : id_field(edges.sources, ends.source_type, has_text_[0]));
    add("target", options_.indices ? detail::number_field("l", edges.targets)
                                   : id_field(edges.targets, ends.target_type, has_text_[1]));
    add_type(type, rows, fields);
    if (any_has(&EdgeType::has_weights))
      add("weight", detail::number_field("f", edges.weights), ends.has_weights);
    if (any_has(&EdgeType::has_times)) {
      add("time",
          schema().time_unit == TimeUnit::kUnknown
              ? detail::decimal_field(edges.times, schema().time_digits)
              : detail::instant_field(edges.times, storage::instant_digits(schema())),
          ends.has_times);
    }
    if (any_has(&EdgeType::has_ids))
      add("edge_id", detail::number_field("l", edges.ids), ends.has_ids);
    if (!types_.empty()) add_columns(type, edges.ids, fields);
    return fields;
  }

  std::vector<ArrowField> vertex_fields(int type, const std::vector<Index>& vertices) const {
    std::vector fields{id_field(vertices, type, has_text_[0])};
    fields.back().name = "id";
    if (options_.indices) fields.emplace_back(detail::number_field("l", vertices)).name = "index";
    add_type(type, vertices.size(), fields);
    add_columns(type, vertices, fields);
    return fields;
  }

  std::vector<ArrowField> next_edges(int type) {
    QueryOptions query{.edge_types = {name_of(type)}};
    if (schema().edge_types[type].has_times || !schema().vertex_times.empty()) {
      query.since = options_.since;
      query.before = options_.before;
    }
    const EdgeRun run = graph_.scan_edges(cursor_, batch_rows_, query);
    std::vector<ArrowField> fields = edge_fields(type, run.edges);
    cursor_ = run.next_cursor.value_or(0);
    place_ += run.next_cursor ? 0 : 1;
    return fields;
  }

  std::vector<ArrowField> next_vertices(int type) {
    const auto range = detail::GraphBackend::of(graph_).vertices(type);
    std::vector<Index> vertices;
    Index next = cursor_;
    for (; next < range.index_count && std::ssize(vertices) < batch_rows_; ++next) {
      if (!range.removed.contains(next)) vertices.push_back(next);
    }
    std::vector<ArrowField> fields = vertex_fields(type, vertices);
    cursor_ = next < range.index_count ? next : 0;
    place_ += next < range.index_count ? 0 : 1;
    return fields;
  }

  // A later field yields its name to an earlier one.
  static std::vector<ArrowField> named(std::vector<ArrowField> fields) {
    std::set<std::string> taken;
    for (ArrowField& field : fields) {
      while (!taken.insert(field.name).second) field.name += '_';
    }
    return fields;
  }

  const Snapshot graph_;
  const StreamOptions options_;
  const bool of_edges_;
  std::vector<int> types_;
  std::array<bool, 2> has_text_{};  // for the sources or vertices, and for the targets
  std::vector<std::vector<const Column*>> columns_;  // by field
  std::int64_t batch_rows_ = 0;
  std::size_t place_ = 0;  // among the types
  std::int64_t cursor_ = 0;
};

TableScan& scan_of(ArrowArrayStream* stream) {
  return *static_cast<TableScan*>(stream->private_data);
}

// No exception may cross the interface.
int error_number_of(ArrowArrayStream* stream, const std::function<void(TableScan&)>& work) {
  try {
    work(scan_of(stream));
    return 0;
  } catch (const std::exception& error) {
    scan_of(stream).error = error.what();
    return EIO;
  }
}

ArrowArrayStream stream_of(std::unique_ptr<TableScan> scan) {
  return {.get_schema =
              [](ArrowArrayStream* stream, ArrowSchema* into) {
                return error_number_of(
                    stream, [&](TableScan& own) { detail::export_schema(own.layout(), *into); });
              },
          .get_next =
              [](ArrowArrayStream* stream, ArrowArray* into) {
                *into = {};
                return error_number_of(stream, [&](TableScan& own) {
                  if (auto fields = own.next(); !fields.empty())
                    detail::export_batch(std::move(fields), *into);
                });
              },
          .get_last_error = [](ArrowArrayStream* stream) { return scan_of(stream).error.c_str(); },
          .release =
              [](ArrowArrayStream* stream) {
                delete &scan_of(stream);
                stream->release = nullptr;
              },
          .private_data = scan.release()};
}

}  // namespace

void stream_edges(const Snapshot& graph, ArrowArrayStream& into, const StreamOptions& options) {
  into = stream_of(std::make_unique<TableScan>(graph, options, /*of_edges=*/true));
}

void stream_vertices(const Snapshot& graph, ArrowArrayStream& into, const StreamOptions& options) {
  into = stream_of(std::make_unique<TableScan>(graph, options, /*of_edges=*/false));
}

}  // namespace edgeloam
