#include <edgeloam/import_options.h>
#include <fmt/core.h>

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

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
  std::string id_column;
  std::vector<std::string> folders;
  ImportOptions options;
  bool append = false;
  std::string request_id;
  bool skip_bad_lines = false;
  std::string bad_line_file;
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

ImportSummary build(const ImportArguments& arguments) {
  std::vector<EdgeFile> files(arguments.files.begin(), arguments.files.end());
  for (const std::string& text : arguments.typed_files) files.push_back(parse_typed_file(text));
  if (!arguments.append) return import_files(arguments.folder, files, arguments.options);
  StoreArguments store{.folder = arguments.folder,
                       .options = {.resources = arguments.options.resources}};
  return store.open_to_write().append_files(files, arguments.options, arguments.request_id);
}

void run(ImportArguments& arguments) {
  arguments.options.folders.assign(arguments.folders.begin(), arguments.folders.end());
  for (VertexFile& file : arguments.options.vertex_files) file.id_column = arguments.id_column;
  BadLineFile bad_lines(arguments.folder, arguments.bad_line_file);
  if (arguments.skip_bad_lines)
    arguments.options.on_bad_line = [&](const BadLine& line) { bad_lines.add(line); };
  arguments.options.on_notice = notice;
  arguments.options.on_progress = show_progress;
  defer_interrupts();
  const Stopwatch stopwatch;
  const ImportSummary summary = build(arguments);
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
  print_summary(text + "\n");
}

}  // namespace

void add_import(CLI::App& program) {
  CLI::App& command =
      add_command(program, "import",
                  "Build a store from edge lists, CSV, Parquet, arrays or a data set's folder",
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
  command
      .add_option("--id-column", arguments.id_column,
                  "Its column of ids: a name, or a number from 1")
      ->needs("--vertices");
  add_choice_flag(command, "--format", options.format, "The files' format (auto)");
  add_text_flags(command, options.delimiter, options.header);
  command.add_option("--src", options.source_column,
                     "The source column's name, or its number from 1");
  command.add_option("--dst", options.target_column, "The same for the target");
  command.add_option("--weight", options.weight_column,
                     "The same for a weight, which is finite and not negative");
  command.add_option("--time", options.time_column,
                     "The same for a time: a number or an ISO 8601 date");
  command.add_option("--type", options.type_column, "The same for the edge's type");
  command.add_flag("--edge-ids", options.edge_ids,
                   "Store each edge's row among those of its type, from 0");
  command.add_option("--edge-id-column", options.edge_id_column,
                     "Keep the edge ids of this column; one that export named is found by itself");
  command.add_flag("--undirected", options.undirected, "Store each edge in both directions");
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
                "Deal the partitions among these folders, such as /mnt/a,/mnt/b")
      ->excludes(append);
  add_resource_flags(command, options.resources);
}

}  // namespace edgeloam::cli
