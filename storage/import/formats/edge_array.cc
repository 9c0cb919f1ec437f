#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <vector>

#include "storage/base/fail.h"
#include "storage/graph/values.h"
#include "storage/import/arrays/array_stream.h"
#include "storage/import/formats/readers.h"

namespace edgeloam::storage {
namespace {

constexpr std::uint64_t kArrayBatch = 1 << 17;

bool has_shape_of_edges(const NpyHeader& header) {
  return header.shape.size() == 2 && (header.shape[0] == 2 || header.shape[1] == 2);
}

// An array's edges in batches. Where all sources precede all targets, two streams serve them.
class EdgeBatches {
 public:
  EdgeBatches(const EdgeArray& array, const Location& scratch_folder,
              const std::function<void()>& on_wait)
      : first_(array.file.path, array.name, on_wait) {
    const std::vector<std::uint64_t>& shape = header().shape;
    if (!has_shape_of_edges(header())) {
      header().refuse(fmt::format("its shape is ({}), and that of edges is (2, E) or (E, 2)",
                                  fmt::join(shape, ", ")));
    }
    const bool two_rows = shape[0] == 2;
    count_ = shape[two_rows ? 1 : 0];
    in_pairs_ = two_rows == header().column_major || count_ < 2;
    if (in_pairs_) return;
    if (array.file.path != "-" && std::filesystem::is_regular_file(array.file.path)) {
      second_.emplace(array.file.path, array.name, on_wait);
    } else {
      first_.allow_any_order(scratch_folder);
    }
  }

  const NpyHeader& header() const { return first_.header(); }
  bool is_count_checked() const { return first_.is_size_checked(); }
  std::uint64_t count() const { return count_; }
  std::uint64_t done() const { return done_; }

  bool next(std::vector<std::int64_t>& sources, std::vector<std::int64_t>& targets) {
    const std::size_t size = std::min(kArrayBatch, count_ - done_);
    if (size == 0) {
      (second_ ? *second_ : first_).finish();
      return false;
    }
    sources.resize(size);
    targets.resize(size);
    if (!in_pairs_) {
      first_.read_integers(done_, sources);
      (second_ ? *second_ : first_).read_integers(count_ + done_, targets);
    } else {
      pairs_.resize(2 * size);
      first_.read_integers(2 * done_, pairs_);
      for (std::size_t i = 0; i < size; ++i) {
        sources[i] = pairs_[2 * i];
        targets[i] = pairs_[2 * i + 1];
      }
    }
    done_ += size;
    return true;
  }

  // Takes the last batch's sources or targets.
  void check_range(std::span<const std::int64_t> ids, std::string_view role,
                   std::int64_t declared) const {
    const auto bad = std::ranges::find_if(ids, [&](auto id) { return id < 0 || id >= declared; });
    if (bad == ids.end()) return;
    header().refuse(
        fmt::format("the {} of edge {} is {}, and the {} declared vertices count from 0", role,
                    done_ - (ids.end() - bad), *bad, declared));
  }

 private:
  ArrayStream first_;
  std::optional<ArrayStream> second_;
  bool in_pairs_ = false;
  std::uint64_t count_ = 0;
  std::uint64_t done_ = 0;
  std::vector<std::int64_t> pairs_;
};

std::string choose_edge_array(const Path& npz, const ImportOptions& options) {
  std::vector<std::string> names;
  std::vector<std::string> fitting;
  for (const auto& [name, header] : list_arrays(npz)) {
    names.push_back(name);
    if (has_shape_of_edges(header) && is_integer(header.value_type().value_or(ValueType::kFloat32)))
      fitting.push_back(name);
  }
  if (names.size() == 1) return names[0];
  if (std::ranges::count(names, "edge_index") != 0) fitting = {"edge_index"};
  if (fitting.size() != 1) {
    fail(ErrorCode::kBadInput,
         "{} has {} array of integers of shape (2, E) or (E, 2) among [{}]: save the edges as "
         "edge_index",
         npz.string(), fitting.empty() ? "no" : "more than one", fmt::join(names, ", "));
  }
  std::erase(names, fitting[0]);
  notify_left_out(options, npz, names);
  return fitting[0];
}

}  // namespace

std::uint64_t read_edge_array(const EdgeArray& array, const Reading& reading) {
  const ImportOptions& options = reading.options;
  ParsedInput& input = reading.input;
  EdgeBatches batches(array, input.scratch_folder(), [&] { reading.progress.advance(0); });
  const std::string& name = batches.header().name;
  reading.refuse_columns(name, "an array of ids");
  const EdgeType type{.relation = array.file.relation,
                      .source_type = input.vertex_type(array.file.source_type),
                      .target_type = input.vertex_type(array.file.target_type),
                      .has_ids = options.edge_ids || array.needs_ids};
  const bool mirrors = reading.mirrors(array.is_undirected);
  if (mirrors) check_undirected(type, name);
  if (batches.count() == 2 && !array.vertices && options.on_notice) {
    options.on_notice(fmt::format(
        "{}: it is 2 by 2; took its first row for the sources and its second for the targets",
        name));
  }
  const int number = input.edge_type(type);
  if (batches.is_count_checked()) input.expect_edges(batches.count());

  std::uint64_t reported = 0;
  for (std::vector<std::int64_t> sources, targets; batches.next(sources, targets);) {
    if (array.vertices) {
      batches.check_range(sources, "source", array.vertices->first);
      batches.check_range(targets, "target", array.vertices->second);
    }
    input.add_rows({.type = number, .mirrored = mirrors}, sources, targets);
    const auto bytes = static_cast<std::uint64_t>(static_cast<Number>(batches.done()) /
                                                  batches.count() * array.progress_bytes);
    reading.progress.advance(bytes - std::exchange(reported, bytes));
  }
  return batches.count();
}

void read_array_file(const EdgeFile& file, const Reading& reading) {
  if (array_container(file.path) == ArrayContainer::kNpz && is_sparse_matrix(file.path))
    return read_sparse_matrix(file, reading);
  EdgeArray array{.file = file};
  if (array_container(file.path) == ArrayContainer::kNpz)
    array.name = choose_edge_array(file.path, reading.options);
  if (std::filesystem::is_regular_file(file.path))
    array.progress_bytes = std::filesystem::file_size(file.path);
  if (read_edge_array(array, reading) == 0) reading.input.empty_file = file.path.string();
}

}  // namespace edgeloam::storage
