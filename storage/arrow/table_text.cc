#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "storage/arrow/cell_text.h"
#include "storage/base/fail.h"
#include "storage/text/arrow_module.h"
#include "storage/text/columns.h"

namespace edgeloam::storage {
namespace {

struct RangeIndex {
  std::string name;
  std::uint64_t start;  // they wrap around, and so may stand for negative numbers
  std::uint64_t step;
};

std::optional<RangeIndex> range_index_of(const arrow::Schema& schema) {
  if (!schema.metadata()) return std::nullopt;
  try {
    const auto index = nlohmann::json::parse(schema.metadata()->Get("pandas").ValueOr("{}"))
                           .at("index_columns")
                           .at(0);
    const bool named = index.at("name").is_string();
    const RangeIndex range{
        .name = named ? index.at("name").get<std::string>() : std::string(kPandasIndex),
        .start = index.at("start"),
        .step = index.at("step")};
    return named || range.start != 0 || range.step != 1 ? std::optional(range) : std::nullopt;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;  // another writer, or an index that has a column
  }
}

class ArrowTableText : public TableText {
 public:
  ArrowTableText(const std::filesystem::path& path, TableFormat format)
      : name_(path.string()), file_(take(arrow::io::ReadableFile::Open(name_, pool_))) {
    format == TableFormat::kParquet ? open_parquet() : open_arrow(format);
  }

  std::string_view next() override {
    constexpr std::size_t kPieceBytes = 256 << 10;
    text_.clear();
    while (text_.size() < kPieceBytes && (row_ < rows_ || next_batch())) {
      for (const CellWriter& write : writers_) {
        write(row_, text_);
        text_ += ',';
      }
      text_.back() = '\n';
      ++row_;
    }
    return text_;
  }

  std::uint64_t position() const override { return position_(); }

 private:
  using Batch = std::shared_ptr<arrow::RecordBatch>;

  void check(const arrow::Status& status) const {
    if (status.ok()) return;
    const std::string& cause = status.message();
    fail(ErrorCode::kBadInput, "{} {}: {}", name_,
         status.IsNotImplemented() ? "cannot be read" : "is truncated or damaged",
         cause.substr(0, cause.find('\n')));
  }
  template <class T>
  T take(arrow::Result<T> result) const {
    check(result.status());
    return result.MoveValueUnsafe();
  }

  void open_parquet() {
    constexpr std::int64_t kBatchRows = 4096;
    parquet::ReaderProperties pages(pool_);
    pages.enable_buffered_stream();  // or a whole row group is held
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties batches;
    batches.set_batch_size(kBatchRows);
    batches.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(file_, pages));
    parquet_ = take(builder.memory_pool(pool_)->properties(batches)->Build());
    const std::shared_ptr reader = take(parquet_->GetRecordBatchReader());
    read_ = [reader] { return reader->Next(); };
    position_ = [this, bytes = static_cast<double>(take(file_->GetSize())),
                 rows = parquet_->parquet_reader()->metadata()->num_rows()] {
      return static_cast<std::uint64_t>(bytes * static_cast<double>(rows_before_ + row_) /
                                        static_cast<double>(std::max<std::int64_t>(rows, 1)));
    };
  }

  void open_arrow(TableFormat format) {
    arrow::ipc::IpcReadOptions options;
    options.memory_pool = pool_;
    options.use_threads = false;
    if (format == TableFormat::kArrowStream) {
      require_end_mark();
      const std::shared_ptr reader =
          take(arrow::ipc::RecordBatchStreamReader::Open(file_, options));
      read_ = [reader] { return reader->Next(); };
      position_ = [this] { return take(file_->Tell()); };
      return;
    }
    const std::shared_ptr reader = take(arrow::ipc::RecordBatchFileReader::Open(file_, options));
    const int count = reader->num_record_batches();
    read_ = [this, reader, count] {
      return batches_ < count ? reader->ReadRecordBatch(batches_++) : Batch();
    };
    position_ = [this, count, bytes = take(file_->GetSize())] {
      return bytes / std::max(count, 1) * batches_;
    };
  }

  // Arrow takes a stream that is cut between two batches for a whole one.
  void require_end_mark() {
    constexpr std::string_view kEndMark("\xFF\xFF\xFF\xFF\0\0\0\0", 8);
    const std::int64_t start =
        std::max<std::int64_t>(take(file_->GetSize()) - std::ssize(kEndMark), 0);
    if (take(file_->ReadAt(start, kEndMark.size()))->ToString() != kEndMark)
      check(arrow::Status::Invalid("its writer did not close it"));
    check(file_->Seek(0));
  }

  bool next_batch() {
    rows_before_ += rows_;
    for (row_ = rows_ = 0; rows_ == 0; rows_ = batch_->num_rows()) {
      writers_.clear();
      batch_ = take(read_());
      if (!batch_) return false;
      check(batch_->ValidateFull());
    }
    const bool is_first = list_widths_.empty();
    for (int column = 0; column < batch_->num_columns(); ++column) {
      const arrow::Array& array = *batch_->columns()[column];
      if (is_first) list_widths_.push_back(list_width_of(array));
      const CellWriter writer = cell_writer(array, list_widths_[column]);
      writers_.push_back(writer ? writer : [](std::int64_t /*row*/, std::string& /*text*/) {});
      if (is_first) add_to_header(column, writer != nullptr);
    }
    if (writers_.empty()) fail(ErrorCode::kBadInput, "{} has no columns", name_);
    add_range_index(is_first);
    if (is_first) text_.back() = '\n';
    return true;
  }

  // Of an index that counts evenly, pandas keeps only its description. The default one is left out.
  void add_range_index(bool is_first) {
    if (is_first) range_index_ = range_index_of(*batch_->schema());
    if (!range_index_) return;
    writers_.emplace_back([this](std::int64_t row, std::string& text) {
      text += std::to_string(static_cast<std::int64_t>(range_index_->start +
                                                       range_index_->step * (rows_before_ + row)));
    });
    if (!is_first) return;
    append_text_cell(range_index_->name, text_);
    text_ += ',';
  }

  void add_to_header(int column, bool readable) {
    const arrow::Field& field = *batch_->schema()->field(column);
    const std::int64_t width = list_widths_[column];
    for (std::int64_t i = 0; i < std::max<std::int64_t>(width, 1); ++i) {
      append_text_cell(
          !readable   ? fmt::format("{} (an unreadable {})", field.name(), field.type()->name())
          : width > 1 ? fmt::format("{}_{}", field.name(), i)
                      : field.name(),
          text_);
      text_ += ',';
    }
  }

  arrow::MemoryPool* pool_ = arrow::system_memory_pool();  // the default one holds on to memory
  std::string name_;
  std::shared_ptr<arrow::io::ReadableFile> file_;
  std::unique_ptr<parquet::arrow::FileReader> parquet_;
  std::function<arrow::Result<Batch>()> read_;
  std::function<std::uint64_t()> position_;
  int batches_ = 0;

  std::optional<RangeIndex> range_index_;
  Batch batch_;
  std::vector<std::int64_t> list_widths_;  // by column, as the first batch has them
  std::vector<CellWriter> writers_;
  std::int64_t rows_before_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t row_ = 0;
  std::string text_;
};

}  // namespace

std::unique_ptr<TableText> read_table_text(const std::filesystem::path& file, TableFormat format) {
  return std::make_unique<ArrowTableText>(file, format);
}

}  // namespace edgeloam::storage
