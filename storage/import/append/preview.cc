#include <fmt/ranges.h>

#include "storage/base/fail.h"
#include "storage/catalog/store_folder.h"
#include "storage/import/append/append_plan.h"
#include "storage/import/importer.h"
#include "storage/import/steps.h"
#include "storage/store/reader.h"

namespace edgeloam::storage {
namespace {

void add_uses(const StagedTable& table, std::span<const Feature> features, const Schema& schema,
              std::vector<ColumnUse>& uses) {
  for (const Feature& feature : features) {
    const Survey& first = table.surveys()[feature.fields.front()];
    const auto chunk = std::ranges::find_if(
        table.chunks(), [&](const auto& one) { return feature.is_in(table, one); });
    const Column* stored = column_like(schema, feature.column);
    const Column& column = stored != nullptr && stored->has_words() ? *stored : feature.column;
    uses.push_back(
        {.file = table.origin(*chunk).name,
         .column =
             feature.fields.size() == 1
                 ? first.name
                 : fmt::format("{} to {}", first.name, table.surveys()[feature.fields.back()].name),
         .use = fmt::format("the {} column {}: {}{}{}", column.of_edges ? "edge" : "vertex",
                            column.name, describe_values(column),
                            column.kind == ColumnKind::kCategory && !first.is_prose
                                ? fmt::format(" of {} words", first.words.size())
                                : "",
                            first.has_null && !feature.mask_of ? ", with nulls" : "")});
  }
}

}  // namespace

std::vector<ColumnUse> preview_input(std::span<const EdgeFile> files, const ImportOptions& options,
                                     const Path& store) {
  const Runtime runtime(options.resources);
  std::optional<Destination> destination;
  if (!store.empty()) {
    require_marker(store);
    Reader reader(store, runtime, options.on_notice);
    destination = destination_of(reader);
  }
  Reservation memory = runtime.memory().reserve("this import", Demand());
  const auto input = std::make_unique<ParsedInput>(
      std::filesystem::temp_directory_path(),
      ImportLimits::within(runtime.memory().limit() / 2, runtime.workers()), destination);
  read_input_files(files, options, memory, *input);
  std::vector<ColumnUse> uses = input->uses;
  if (destination) {
    const AppendPlan plan(*input, options);
    for (const auto& [key, features] : plan.features)
      add_uses(input->tables.at(key).rows, features, destination->graph->schema(), uses);
    return uses;
  }
  settle_time_unit(*input);
  Schema schema = input->schema;
  for (ColumnUse& use : uses) {
    if (use.use != "the time") continue;
    use.use += input->times_seen.has_dates() ? ", as dates"
               : schema.time_unit == TimeUnit::kUnknown
                   ? ", as numbers of no known unit"
                   : fmt::format(", as {} since 1970", choice_of(schema.time_unit).names[0]);
  }
  for (const auto& [key, table] : input->tables) {
    const std::vector<Feature> features =
        plan_features({table.rows, *table.typer, options.on_notice},
                      {.of_edges = key.first, .type = key.second}, schema);
    add_uses(table.rows, features, schema, uses);
    for (const Feature& feature : features) schema.columns.push_back(feature.column);
  }
  return uses;
}

}  // namespace edgeloam::storage
