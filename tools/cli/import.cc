#include <edgeloam/import_options.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.h"
#include "tools/cli/flags.h"
#include "tools/cli/output.h"
#include "tools/cli/terminal.h"

namespace edgeloam::cli {
namespace {

/// The rows that an import skipped, each under a comment with the cause, so that the file can be
/// mended and appended. It is made at the first of them, and overwrites nothing.
class BadLineFile {
 public:
  /// An empty `path` means one beside the store.
  BadLineFile(const std::filesystem::path& store, const std::filesystem::path& path) : path_(path) {
    std::filesystem::path beside = std::filesystem::absolute(store).lexically_normal();
    if (!beside.has_filename()) beside = beside.parent_path();
    for (int number = 1; path.empty() && (number == 1 || exists(path_)); ++number)
      path_ = beside.string() + ".bad-lines" + (number > 1 ? "-" + std::to_string(number) : "") +
              ".txt";
    if (std::filesystem::is_regular_file(path_))
      throw Error(ErrorCode::kAlreadyExists,
                  path_.string() + " exists, and may hold rows that were skipped before");
  }

  const std::filesystem::path& path() const { return path_; }

  void add(const BadLine& line) {
    if (!output_) output_.emplace(path_);
    if (!line.is_vertex && !header_ && !header_.emplace(line.header).empty())
      output_->text(line.header).text("\n");
    write_comment(with_flags(line.message));
    // Any other row would be misread under that header.
    !line.is_vertex&& line.header == header_ ? (void)output_->text(line.text).text("\n")
                                             : write_comment(line.text);
  }
  void finish() {
    if (output_) output_->finish();
  }

 private:
  void write_comment(std::string_view text) {
    output_->text("# ");
    for (const char& c : text) output_->text({&c, 1}).text(c == '\n' || c == '\r' ? "# " : "");
    output_->text("\n");
  }

  std::filesystem::path path_;
  std::optional<std::string> header_;
  std::optional<Output> output_;
};

struct ImportArguments {
  std::string folder;
  std::vector<std::string> files;
  std::vector<std::string> typed_files;
  std::vector<std::string> sources, targets, weights, times;
  std::vector<std::string> id_columns, vertex_times, foreign_keys, column_types;
  bool dry_run = false;
  std::vector<std::string> folders;
  ImportOptions options;
  bool append = false;
  std::string request_id;
  bool skip_bad_lines = false;
  std::string bad_line_file;
  bool json = false;
};

// A path may have equals signs.
EdgeFile parse_typed_file(const std::string& text) {
  const std::string types = text.substr(0, text.find('='));
  const auto names = types != text ? split_edge_type(types) : std::nullopt;
  if (!names)
    throw CLI::ValidationError("--edges",
                               "\"" + text + "\" is not SOURCE_TYPE:RELATION:TARGET_TYPE=FILE");
  return {text.substr(types.size() + 1), (*names)[0], (*names)[1], (*names)[2]};
}

// NAME=VALUE, split at the last sign. Throws unless both are there.
std::pair<std::string, std::string> split_setting(const std::string& flag, const std::string& text,
                                                  const char* form) {
  const std::size_t sign = text.rfind('=');
  if (sign == std::string::npos || sign == 0 || sign + 1 == text.size())
    throw CLI::ValidationError(flag, in_quotes(text) + " is not " + form);
  return {text.substr(0, sign), text.substr(sign + 1)};
}

// Sets the field of each file whose name comes before a sign. Returns the one column without that.
template <class File>
std::string choose_columns(const std::string& flag, const std::vector<std::string>& texts,
                           std::vector<File>& files, std::string File::* name,
                           std::string File::* field) {
  std::optional<std::string> common;
  for (const std::string& text : texts) {
    bool is_for_some = false;
    for (File& file : files) {
      if ((file.*name).empty() || !text.starts_with(file.*name + "=")) continue;
      file.*field = text.substr((file.*name).size() + 1);
      is_for_some = true;
    }
    if (is_for_some) continue;
    if (common)
      throw CLI::ValidationError(
          flag, in_quotes(*common) + " and " + in_quotes(text) + " are both for every file");
    common = text;
  }
  return common.value_or("");
}

void describe_vertex_files(ImportArguments& arguments) {
  std::vector<VertexFile>& files = arguments.options.vertex_files;
  for (const auto& [flag, texts, field] :
       {std::tuple("--id-column", &arguments.id_columns, &VertexFile::id_column),
        std::tuple("--vertex-time", &arguments.vertex_times, &VertexFile::time_column)}) {
    const std::string common = choose_columns(flag, *texts, files, &VertexFile::type, field);
    for (VertexFile& file : files) {
      if ((file.*field).empty()) file.*field = common;
    }
  }
  for (const std::string& text : arguments.foreign_keys) {
    const auto [key, target] = split_setting("--foreign-key", text, "TYPE.COLUMN=TYPE");
    bool is_found = false;
    for (VertexFile& file : files) {
      if (!key.starts_with(file.type + ".")) continue;
      file.foreign_keys[key.substr(file.type.size() + 1)] = target;
      is_found = true;
    }
    if (!is_found)
      throw CLI::ValidationError("--foreign-key",
                                 in_quotes(text) + " starts with no type of --vertices TYPE=FILE");
  }
}

std::vector<EdgeFile> edge_files_of(ImportArguments& arguments) {
  std::vector<EdgeFile> files(arguments.files.begin(), arguments.files.end());
  for (const std::string& text : arguments.typed_files) files.push_back(parse_typed_file(text));
  const auto choose = [&](const char* flag, const std::vector<std::string>& texts,
                          std::string EdgeFile::* field) {
    return choose_columns(flag, texts, files, &EdgeFile::relation, field);
  };
  ImportOptions& options = arguments.options;
  options.source_column = choose("--src", arguments.sources, &EdgeFile::source_column);
  options.target_column = choose("--dst", arguments.targets, &EdgeFile::target_column);
  options.weight_column = choose("--weight", arguments.weights, &EdgeFile::weight_column);
  options.time_column = choose("--time", arguments.times, &EdgeFile::time_column);
  return files;
}

void print_uses(const std::vector<ColumnUse>& uses, bool as_json) {
  if (as_json) {
    auto all = nlohmann::ordered_json::array();
    for (const ColumnUse& use : uses) all.push_back(json_of(use));
    return print_json(all);
  }
  std::size_t width = 0;
  std::map<std::string, std::size_t> order;
  for (const ColumnUse& use : uses) {
    width = std::max(width, cell_text(use.column, '\n').size());
    order.try_emplace(use.file, order.size());
  }
  std::vector<std::string> parts(order.size());
  for (const ColumnUse& use : uses) {
    std::string& part = parts[order[use.file]];
    if (part.empty()) part = use.file + "\n";
    part += fmt::format("  {:<{}}  {}\n", cell_text(use.column, '\n'), width, use.use);
  }
  for (const std::string& part : parts) print(part);
}

ImportSummary build(const ImportArguments& arguments, const std::vector<EdgeFile>& files) {
  if (!arguments.append) return import_files(arguments.folder, files, arguments.options);
  StoreArguments store{.folder = arguments.folder,
                       .options = {.resources = arguments.options.resources}};
  Database database = store.open_to_write();
  const std::int64_t before = database.stats().commit;
  const ImportSummary summary =
      database.append_files(files, arguments.options, arguments.request_id);
  if (database.stats().commit == before) notice_repeat(arguments.request_id);
  return summary;
}

void run(ImportArguments& arguments) {
  require_folder(arguments.folder);
  arguments.options.folders.assign(arguments.folders.begin(), arguments.folders.end());
  const std::vector<EdgeFile> files = edge_files_of(arguments);
  describe_vertex_files(arguments);
  for (const std::string& text : arguments.column_types)
    arguments.options.column_types.insert(split_setting("--column-type", text, "NAME=TYPE"));
  arguments.options.on_notice = notice;
  arguments.options.on_progress = show_progress;
  defer_interrupts();
  if (arguments.dry_run) {
    if (arguments.skip_bad_lines)
      arguments.options.on_bad_line = [](const BadLine& line) { notice(line.message); };
    return print_uses(
        preview_import(files, arguments.options, arguments.append ? arguments.folder : ""),
        arguments.json);
  }
  BadLineFile bad_lines(arguments.folder, arguments.bad_line_file);
  if (arguments.skip_bad_lines)
    arguments.options.on_bad_line = [&](const BadLine& line) { bad_lines.add(line); };
  const Stopwatch stopwatch;
  const ImportSummary summary = build(arguments, files);
  const double seconds = stopwatch.seconds();
  bad_lines.finish();
  std::string text =
      fmt::format("{} {} vertices and {} edges into {} in {:.2f} s ({:.0f} edges/s)",
                  arguments.append ? "Appended" : "Imported", summary.vertices, summary.edges,
                  arguments.folder, seconds, static_cast<double>(summary.edges) / seconds);
  if (arguments.options.dedup)
    text += fmt::format("; dropped {} duplicates", summary.duplicates_dropped);
  if (arguments.skip_bad_lines) text += fmt::format("; skipped {} bad lines", summary.bad_lines);
  if (summary.bad_lines > 0) text += fmt::format(", which are in {}", bad_lines.path().string());
  nlohmann::ordered_json fields = json_of(summary);
  fields["seconds"] = seconds;
  if (summary.bad_lines > 0) fields["bad_line_file"] = bad_lines.path().string();
  print_summary(arguments.json, text + "\n", fields);
}

}  // namespace

void add_import(CLI::App& program) {
  CLI::App& command = add_command(
      program, "import",
      "Build a store from edge lists, tables, arrays, graph files or a data set's folder",
      "graph.db follows.csv.gz --src follower --dst followed");
  auto& arguments = add_action<ImportArguments>(command, run);
  ImportOptions& options = arguments.options;
  command.add_option("DB", arguments.folder, "A new or empty folder")->required();
  command.add_option("FILE", arguments.files,
                     "Plain, gzip, bzip2, xz, zstd or zip, or a folder; - is standard input");
  command
      .add_option("--edges", arguments.typed_files,
                  "SOURCE_TYPE:RELATION:TARGET_TYPE=FILE, in place of FILE, for each typed file")
      ->allow_extra_args(false);
  add_vertex_files_flag(command, options.vertex_files,
                        "FILE or TYPE=FILE: vertices, even with no edge, and their features");
  const auto add_repeated = [&](const char* name, std::vector<std::string>& texts,
                                const char* help) {
    return command.add_option(name, texts, help)->allow_extra_args(false);
  };
  add_repeated("--id-column", arguments.id_columns,
               "Its column of ids: a name, or a number from 1; TYPE=COLUMN is for one type")
      ->needs("--vertices");
  add_repeated("--vertex-time", arguments.vertex_times, "The same for each row's time")
      ->needs("--vertices");
  add_repeated(
      "--foreign-key", arguments.foreign_keys,
      "TYPE.COLUMN=TYPE: the column has ids of that type, and makes a relation and its reverse")
      ->needs("--vertices");
  add_choice_flag(command, "--format", options.format, "The files' format (auto)");
  add_text_flags(command, options.delimiter, options.header);
  add_repeated(
      "--src", arguments.sources,
      "The source column's name, or its number from 1; RELATION=COLUMN is for one of --edges");
  add_repeated("--dst", arguments.targets, "The same for the target");
  add_repeated("--weight", arguments.weights,
               "The same for a weight, which is finite and not negative");
  add_repeated("--time", arguments.times, "The same for a time: a number or an ISO 8601 date");
  add_choice_flag(command, "--time-unit", options.time_unit,
                  "What times that are numbers count since 1970");
  add_repeated("--column-type", arguments.column_types,
               "NAME=TYPE: read another column as number, boolean, time, category, text or a type "
               "such as float16, or skip it; the name * is for all the rest");
  command.add_option("--type", options.type_column, "The column with the edge's type");
  command.add_flag("--edge-ids", options.edge_ids,
                   "Store each edge's row among those of its type, from 0");
  command.add_option("--edge-id-column", options.edge_id_column,
                     "Keep the edge ids of this column; one that export named is found by itself");
  auto* undirected =
      command.add_flag("--undirected", options.undirected, "Store each edge in both directions");
  command
      .add_flag("--directed", options.directed,
                "Store each edge as it is written, whatever the file says")
      ->excludes(undirected);
  command.add_flag("--reverse", options.reverse, "Add the relation rev_NAME for each directed one");
  command.add_flag("--dry-run", arguments.dry_run,
                   "Show how each column would be read, and store nothing");
  command.add_flag("--dedup", options.dedup, "Keep the first of each set of parallel edges");
  auto* skip =
      command.add_flag("--skip-bad-lines", arguments.skip_bad_lines,
                       "Go on past rows that cannot be read, and write them to a side file");
  command.add_option("--bad-lines", arguments.bad_line_file, "That file (DB.bad-lines.txt)")
      ->needs(skip);
  auto* append =
      command.add_flag("--append", arguments.append, "Add to a store that exists, as one commit");
  add_request_id_flag(command, arguments.request_id)->needs(append);
  add_size_flag(command, "--chunk-size", options.chunk_bytes, "A multiple of 4KiB (4MiB)")
      ->excludes(append);
  add_size_flag(command, "--partition-size", options.partition_bytes,
                "The size of a partition's file (32MiB)")
      ->excludes(append);
  add_list_flag(command, "--folders", arguments.folders,
                "Deal edges and columns among these folders, such as /mnt/a,/mnt/b")
      ->excludes(append);
  add_resource_flags(command, options.resources);
  add_json_flag(command, arguments.json);
}

}  // namespace edgeloam::cli
