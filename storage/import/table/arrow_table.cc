#include "storage/import/table/arrow_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <fstream>
#include <nlohmann/json.hpp>

#include "storage/base/fail.h"
#include "storage/import/table/arrow_cells.h"
#include "storage/text/input_stream.h"

namespace edgeloam::storage {
namespace {

// A count of pairs, and then each key and value after its length.
std::string_view metadata_value(const char* metadata, std::string_view wanted) {
  const auto number = [&] {
    std::int32_t value = 0;
    std::memcpy(&value, std::exchange(metadata, metadata + sizeof value), sizeof value);
    return value;
  };
  const auto text = [&] {
    const std::int32_t size = number();
    return std::string_view(std::exchange(metadata, metadata + size), size);
  };
  for (std::int32_t pairs = metadata != nullptr ? number() : 0; pairs > 0; --pairs) {
    const std::string_view key = text();
    if (const std::string_view value = text(); key == wanted) return value;
  }
  return {};
}

}  // namespace

// One of the interface's structs, which its producer releases.
template <class Struct>
struct ArrowTable::Released : Struct {
  Released() : Struct() {}
  Released(const Released&) = delete;
  Released& operator=(const Released&) = delete;
  ~Released() {
    if (this->release != nullptr) this->release(this);
  }
};

struct ArrowTable::Part {
  std::size_t left() const { return batch ? batch->length - done : 0; }

  Released<ArrowArrayStream> stream;
  Released<ArrowSchema> schema;
  std::shared_ptr<Released<ArrowArray>> batch;
  std::deque<std::shared_ptr<Released<ArrowArray>>> ahead;  // of the later groups
  int number = 0;
  std::size_t done = 0;
  bool has_ended = false;
  bool is_wanted = true;
};

std::optional<TableFormat> ArrowTable::format_of(const Path& file) {
  if (std::error_code ignored; file == "-" || !std::filesystem::is_regular_file(file, ignored))
    return std::nullopt;
  std::string start(4096, ' ');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return table_format(start);
}

ArrowTable::ArrowTable(const Path& path, const TableOpener& opener, const Workers& workers)
    : workers_(workers), head_{.origin = {path.string(), /*has_lines=*/false}} {
  if (opener) {
    open(opener);
  } else {
    file_ = arrow_module(path).read(path, format_of(path).value());
    file_bytes_ = std::filesystem::file_size(path);
    for (int part = 0; part < file_->parts(); ++part)
      open([&](ArrowArrayStream& stream) { file_->open(part, 0, stream); });
  }
  if (!parts_.empty()) find_index(parts_[0]->schema.metadata);
  head_.first_text = quote(fmt::to_string(fmt::join(head_.first, ",")));

  constexpr std::size_t kSampleRows = 100;
  constexpr std::size_t kSampleColumns = 256;
  first_ = next();
  head_.sample.resize(std::min(first_.rows, kSampleRows));
  for (const Cells& cells : first_.columns) {
    head_.formats.push_back(cells);
    for (std::size_t row = 0; row < head_.sample.size(); ++row)
      head_.sample[row].push_back(
          row < cells.rows && (cells.number <= kSampleColumns || head_.is_index(cells.number - 1))
              ? cells.shown(row)
              : "");
  }
}

ArrowTable::~ArrowTable() = default;

void ArrowTable::check(Part& part, int status) const {
  if (status == 0) return;
  const char* said = part.stream.get_last_error(&part.stream);
  const std::string_view cause = said != nullptr ? said : "its reader gave no cause";
  fail(ErrorCode::kBadInput, "{} {}: {}", head_.origin.name,
       file_ && status != ENOSYS ? "is truncated or damaged" : "cannot be read",
       cause.substr(0, cause.find('\n')));
}

void ArrowTable::open(const TableOpener& opener) {
  Part& part = *parts_.emplace_back(std::make_unique<Part>());
  part.number = static_cast<int>(parts_.size()) - 1;
  opener(part.stream);
  if (part.stream.release == nullptr) head_.refuse("its stream has been read already");
  check(part, part.stream.get_schema(&part.stream, &part.schema));
  if (part.schema.format != std::string_view("+s")) head_.refuse("it is one column, and no table");
  for (std::int64_t child = 0; child < part.schema.n_children; ++child) {
    const ArrowSchema& type = *part.schema.children[child];
    head_.first.emplace_back(type.name != nullptr ? type.name : "");
    columns_.push_back({.part = &part, .child = child, .unreadable = unreadable_type(type)});
  }
}

// Of an index that counts evenly, pandas keeps only its description. The default one is left out.
void ArrowTable::find_index(const char* metadata) {
  try {
    const auto pandas = nlohmann::json::parse(metadata_value(metadata, "pandas"));
    for (const nlohmann::json& index : pandas.at("index_columns")) {
      if (index.is_string()) {
        head_.index_columns.push_back(std::ranges::find(head_.first, index.get<std::string>()) -
                                      head_.first.begin());
        continue;
      }
      range_start_ = index.at("start");
      range_step_ = index.at("step");
      const bool is_named = index.at("name").is_string();
      if (!is_named && range_start_ == 0 && range_step_ == 1) continue;
      head_.index_columns.push_back(columns_.size());
      head_.first.push_back(is_named ? index.at("name").get<std::string>() : "__index_level_0__");
      columns_.push_back({.part = nullptr, .child = 0});
    }
  } catch (const nlohmann::json::exception&) {  // NOLINT(bugprone-empty-catch): another writer
  }
}

// Each stream of a group has one batch, or none.
void ArrowTable::read_groups(std::span<Part* const> parts) {
  const std::size_t groups =
      std::min<std::size_t>(file_->groups() - next_group_, divide_up(workers_.count, parts.size()));
  std::vector<std::shared_ptr<Released<ArrowArray>>> batches(groups * parts.size());
  workers_.for_each(batches.size(), [&](std::size_t i, unsigned /*worker*/) {
    Part group;
    file_->open(parts[i % parts.size()]->number, next_group_ + static_cast<int>(i / parts.size()),
                group.stream);
    batches[i] = std::make_shared<Released<ArrowArray>>();
    check(group, group.stream.get_next(&group.stream, batches[i].get()));
  });
  for (std::size_t i = 0; i < batches.size(); ++i) {
    if (batches[i]->release != nullptr) parts[i % parts.size()]->ahead.push_back(batches[i]);
  }
  next_group_ += static_cast<int>(groups);
}

void ArrowTable::refill(std::span<Part* const> parts) {
  workers_.for_each(parts.size(), [&](std::size_t i, unsigned /*worker*/) {
    for (Part& part = *parts[i]; part.left() == 0 && !part.has_ended;) {
      part.batch = std::make_shared<Released<ArrowArray>>();
      part.done = 0;
      check(part, part.stream.get_next(&part.stream, part.batch.get()));
      part.has_ended = part.batch->release == nullptr;
      if (part.has_ended) part.batch.reset();
    }
  });
  while (file_ && !parts.empty() && parts[0]->left() == 0 && parts[0]->ahead.empty() &&
         next_group_ < file_->groups())
    read_groups(parts);
  for (Part* part : parts) {
    if (part->left() != 0 || part->ahead.empty()) continue;
    part->batch = std::move(part->ahead.front());
    part->ahead.pop_front();
    part->done = 0;
  }
}

Batch ArrowTable::next() {
  constexpr std::size_t kSliceBytes = 4 << 20;
  std::vector<Part*> parts;
  for (const auto& part : parts_) {
    if (part->is_wanted) parts.push_back(part.get());
  }
  refill(parts);
  Batch batch{.rows = parts.empty() ? 0 : slice_rows_, .first_line = rows_read_ + 1};
  for (const Part* part : parts) {
    if ((part->left() == 0) != (parts[0]->left() == 0))
      head_.refuse("it is damaged: its columns differ in length");
    batch.rows = std::min(batch.rows, part->left());
  }
  std::size_t bytes = 0;
  for (Field& field : columns_) {
    Cells& cells = batch.columns.emplace_back();
    if (field.part == nullptr) {
      cells.kind = CellKind::kNumber;
      while (cells.rows < batch.rows)
        cells.add(range_start_ + range_step_ * (rows_read_ + cells.rows));
    } else if (field.is_wanted && field.unreadable.empty() && batch.rows != 0) {
      const Part& part = *field.part;
      cells = cells_of(*part.schema.children[field.child], *part.batch->children[field.child],
                       part.batch->offset + part.done, batch.rows, part.batch, field.list_width);
    }
    cells.number = batch.columns.size();
    cells.name = head_.first[cells.number - 1];
    bytes += std::max(cells.bytes().size(), cells.rows * sizeof(double)) +
             cells.ends.size() * sizeof(std::size_t);
  }
  for (Part* part : parts) part->done += batch.rows;
  rows_read_ += batch.rows;
  slice_rows_ = kSliceBytes * batch.rows / (bytes + 1) + 1 + (file_ ? slice_rows_ / 2 : 0);
  return batch;
}

void ArrowTable::for_each_batch(std::span<const std::size_t> wanted,
                                const std::function<void(Batch&)>& visit,
                                const std::function<void(std::uint64_t)>& on_bytes) {
  for (Field& field : columns_) field.is_wanted = false;
  for (const auto& part : parts_) part->is_wanted = false;
  for (const std::size_t column : wanted) {
    if (column >= columns_.size())
      head_.refuse(fmt::format("there is no column {} among the {}", column + 1, columns_.size()));
    Field& field = columns_[column];
    if (!field.unreadable.empty())
      head_.refuse(fmt::format("the column {} holds {}, which cannot be read",
                               quote(head_.first[column]), field.unreadable));
    field.is_wanted = (field.part != nullptr ? *field.part : *parts_[0]).is_wanted = true;
  }
  for (Cells& cells : first_.columns) {
    if (!columns_[cells.number - 1].is_wanted) cells = cells.emptied(CellKind::kUntyped);
  }
  std::uint64_t reported = 0;
  for (Batch batch = std::move(first_), following; batch.rows != 0;
       batch = std::exchange(following, {})) {
    const double share = file_ && file_->rows() > 0
                             ? static_cast<double>(rows_read_) / static_cast<double>(file_->rows())
                             : 0;
    const auto bytes =
        static_cast<std::uint64_t>(std::min(share, 1.0) * static_cast<double>(file_bytes_));
    on_bytes(bytes - std::exchange(reported, bytes));
    // A file is decoded beside the work on its last batch. The caller's stream keeps to its thread.
    workers_.at_most(file_ ? 2 : 1).for_each(2, [&](std::size_t task, unsigned /*worker*/) {
      task == 0 ? visit(batch) : void(following = next());
    });
  }
  on_bytes(file_bytes_ - reported);
}

}  // namespace edgeloam::storage
