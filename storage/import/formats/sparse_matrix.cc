// The .npz of a SciPy matrix. Its rows are the sources, and a zero that it stores is no edge.
#include <algorithm>

#include "storage/base/fail.h"
#include "storage/import/arrays/array_stream.h"
#include "storage/import/formats/readers.h"

namespace edgeloam::storage {
namespace {

// Such as "csr". It is kept as bytes or as UTF-32.
std::string sparse_format(const Path& npz) {
  ZipReader zip(npz);
  for (std::optional<std::string> name; (name = zip.next()) && *name != "format.npy";) {
  }
  const NpyHeader header(npz.string(), [&](std::span<char> into) { return zip.read(into); });
  std::string text(16, '\0');
  zip.read(text);
  std::erase(text, '\0');
  return text;
}

// The values of one array, in order.
class Numbers {
 public:
  Numbers(const Path& npz, const std::string& name) : stream_(npz, name, {}) {
    if (stream_.header().shape.size() != 1) stream_.header().refuse("expected one dimension");
  }

  std::uint64_t size() const { return stream_.header().shape[0]; }
  Number next() {
    constexpr std::uint64_t kStep = 1 << 16;
    const std::size_t bytes = size_of(stream_.value_type());
    if (done_ == size()) stream_.header().refuse("it has too few values");
    if (done_ % kStep == 0) {
      buffer_.resize(std::min(kStep, size() - done_) * bytes);
      stream_.read(done_, buffer_);
      if (size() - done_ <= kStep) stream_.finish();
    }
    return load_value(stream_.value_type(), &buffer_[done_++ % kStep * bytes]);
  }
  std::int64_t next_below(std::uint64_t end) {
    const Number value = next();
    if (!(value >= 0 && value < static_cast<Number>(end)))
      stream_.header().refuse(fmt::format("{:g} is out of range", value));
    return static_cast<std::int64_t>(value);
  }

 private:
  ArrayStream stream_;
  std::vector<std::byte> buffer_;
  std::uint64_t done_ = 0;
};

}  // namespace

bool is_sparse_matrix(const Path& npz) {
  const std::vector<NamedArray> arrays = list_arrays(npz);
  return std::ranges::all_of(std::array{"format", "shape", "data"}, [&](const char* name) {
    return std::ranges::count(arrays, name, &NamedArray::name) != 0;
  });
}

void read_sparse_matrix(const EdgeFile& file, const Reading& reading) {
  constexpr std::size_t kRowsInBlock = 1 << 17;
  const std::string name = file.path.string();
  const std::string format = sparse_format(file.path);
  if (format != "csr" && format != "csc" && format != "coo")
    fail(ErrorCode::kBadInput, "{} is a SciPy matrix of the format {}: save its tocsr()", name,
         quote(format));
  ImportOptions told = reading.options;
  const records::Recipe* recipe = reading.input.recipe_for(file);
  const bool has_weights = !std::exchange(told.weight_column, "").empty() ||
                           (recipe != nullptr && !recipe->weight.empty());
  Reading{told, reading.memory, reading.progress, reading.input}.refuse_columns(name, "a matrix");
  ParsedInput& input = reading.input;
  const EdgeType type{.relation = file.relation,
                      .source_type = input.vertex_type(file.source_type),
                      .target_type = input.vertex_type(file.target_type),
                      .has_weights = has_weights,
                      .has_ids = told.edge_ids};
  if (told.undirected) check_undirected(type, name);
  const EdgeBlock empty{.type = input.edge_type(type), .mirrored = told.undirected};
  Numbers shape(file.path, "shape");
  const std::array sizes{shape.next_below(kMostDeclared + 1), shape.next_below(kMostDeclared + 1)};
  input.declare_range(type.source_type, 0, sizes[0]);
  input.declare_range(type.target_type, 0, sizes[1]);

  const std::size_t major = format == "csc" ? 1 : 0;
  Numbers values(file.path, "data");
  Numbers majors(file.path, format == "coo" ? "row" : "indptr");
  Numbers minors(file.path, format == "coo" ? "col" : "indices");
  std::array<std::vector<std::int64_t>, 2> ends;
  EdgeBlock block = empty;
  std::int64_t line = -1;
  std::uint64_t line_end = format == "coo" ? 0 : majors.next_below(1);
  for (std::uint64_t entry = 0; entry < values.size(); ++entry) {
    if (format == "coo") line = majors.next_below(sizes.at(major));
    for (; format != "coo" && entry >= line_end; line_end = majors.next_below(values.size() + 1)) {
      if (++line == sizes.at(major))
        fail(ErrorCode::kBadInput, "{} has more values than its rows", name);
    }
    const std::int64_t minor = minors.next_below(sizes.at(1 - major));
    const Number value = values.next();
    if (value == 0) continue;
    if (const std::string_view fault = has_weights ? weight_fault(value) : ""; !fault.empty())
      fail(ErrorCode::kBadInput, "{}: the weight {:g} of entry {} {}", name, value, entry, fault);
    if (has_weights) block.weights.push_back(static_cast<float>(value));
    ends.at(major).push_back(line);
    ends.at(1 - major).push_back(minor);
    if (ends[0].size() < kRowsInBlock) continue;
    input.add_rows(std::exchange(block, empty), ends[0], ends[1]);
    ends = {};
    reading.progress.advance(0);
  }
  input.add_rows(std::move(block), ends[0], ends[1]);
  reading.progress.advance(std::filesystem::file_size(file.path));
}

}  // namespace edgeloam::storage
