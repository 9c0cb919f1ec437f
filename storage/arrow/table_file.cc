#include <arrow/api.h>
#include <arrow/array/concatenate.h>
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>

#include <algorithm>
#include <functional>

#include "storage/base/fail.h"
#include "storage/text/arrow_module.h"

namespace edgeloam::storage {
namespace {

using RecordBatch = std::shared_ptr<arrow::RecordBatch>;
using NextBatch = std::function<arrow::Result<RecordBatch>()>;

// A file may be damaged or hostile, and whoever reads the stream trusts its offsets.
class CheckedBatches : public arrow::RecordBatchReader {
 public:
  CheckedBatches(std::shared_ptr<arrow::Schema> schema, NextBatch next)
      : schema_(std::move(schema)), next_(std::move(next)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  arrow::Status ReadNext(RecordBatch* batch) override {
    try {
      ARROW_ASSIGN_OR_RAISE(*batch, next_());
    } catch (const std::exception& error) {
      return arrow::Status::IOError(error.what());
    }
    return *batch ? (*batch)->ValidateFull() : arrow::Status::OK();
  }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  NextBatch next_;
};

class ArrowTableFile : public TableFile {
 public:
  ArrowTableFile(const std::filesystem::path& path, TableFormat format)
      : name_(path.string()), file_(take(arrow::io::ReadableFile::Open(name_, pool_))) {
    format == TableFormat::kParquet ? open_parquet() : open_arrow(format);
  }

  int parts() const override { return parquet_ ? schema_->num_fields() : 1; }
  int groups() const override { return groups_; }
  std::int64_t rows() const override { return rows_; }

  void open(int part, int group, ArrowArrayStream& into) override {
    const auto schema =
        parquet_ ? arrow::schema({schema_->field(part)}, schema_->metadata()) : schema_;
    const NextBatch next = groups_ > 1 ? chunk_of_parquet(part, group, schema)
                           : parquet_  ? column_of_parquet(part, schema)
                                       : next_;
    check(arrow::ExportRecordBatchReader(std::make_shared<CheckedBatches>(schema, next), &into));
  }

 private:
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
    parquet::ReaderProperties pages(pool_);
    pages.enable_buffered_stream();  // or a whole row group is held
    pages.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties batches;
    batches.set_pre_buffer(false);
    // Spark writes 9999-12-31 for "no end", which nanoseconds would wrap around.
    batches.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
    parquet::arrow::FileReaderBuilder builder;
    check(builder.Open(file_, pages));
    parquet_ = take(builder.memory_pool(pool_)->properties(batches)->Build());
    check(parquet_->GetSchema(&schema_));
    rows_ = parquet_->parquet_reader()->metadata()->num_rows();
    try {
      plan_batches(*parquet_->parquet_reader()->metadata());
    } catch (const parquet::ParquetException& error) {
      check(arrow::Status::Invalid(error.what()));
    }
  }

  void plan_batches(const parquet::FileMetaData& file) {
    constexpr double kBatchBytes = 4 << 20;
    constexpr double kGroupBytes = 32 << 20;
    double widest = 8;
    double largest = 0;
    for (int number = 0; number < file.num_row_groups(); ++number) {
      const auto group = file.RowGroup(number);
      double bytes = 0;
      for (int column = 0; column < group->num_columns(); ++column) {
        const auto chunk = group->ColumnChunk(column);
        bytes += std::max(8.0 * static_cast<double>(chunk->num_values()),
                          static_cast<double>(chunk->total_uncompressed_size()));
      }
      largest = std::max(largest, bytes);
      if (group->num_rows() > 0)
        widest = std::max(widest, bytes / static_cast<double>(group->num_rows()));
    }
    batch_rows_ = static_cast<std::int64_t>(kBatchBytes / widest) + 1;
    // A dictionary of strings does not show how large they are once decoded.
    const auto is_number = [](const auto& field) {
      return arrow::is_primitive(field->type()->id());
    };
    if (largest <= kGroupBytes && std::ranges::all_of(schema_->fields(), is_number))
      groups_ = std::max(file.num_row_groups(), 1);
  }

  NextBatch chunk_of_parquet(int column, int group, const std::shared_ptr<arrow::Schema>& schema) {
    return [this, column, group, schema, is_read = false]() mutable -> arrow::Result<RecordBatch> {
      std::shared_ptr<arrow::ChunkedArray> chunks;
      if (!std::exchange(is_read, true))
        ARROW_RETURN_NOT_OK(parquet_->RowGroup(group)->Column(column)->Read(&chunks));
      return batch_of(chunks, schema);
    };
  }

  arrow::Result<RecordBatch> batch_of(const std::shared_ptr<arrow::ChunkedArray>& chunks,
                                      const std::shared_ptr<arrow::Schema>& schema) const {
    if (!chunks || chunks->length() == 0) return RecordBatch();
    std::shared_ptr<arrow::Array> array = chunks->chunk(0);
    if (chunks->num_chunks() > 1) {
      ARROW_ASSIGN_OR_RAISE(array, arrow::Concatenate(chunks->chunks(), pool_));
    }
    return arrow::RecordBatch::Make(schema, array->length(), {array});
  }

  NextBatch column_of_parquet(int column, const std::shared_ptr<arrow::Schema>& schema) {
    std::unique_ptr<parquet::arrow::ColumnReader> opened;
    check(parquet_->GetColumn(column, &opened));
    return [this, schema,
            reader = std::shared_ptr(std::move(opened))]() -> arrow::Result<RecordBatch> {
      std::shared_ptr<arrow::ChunkedArray> chunks;
      ARROW_RETURN_NOT_OK(reader->NextBatch(batch_rows_, &chunks));
      return batch_of(chunks, schema);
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
      schema_ = reader->schema();
      next_ = [reader] { return reader->Next(); };
      return;
    }
    const std::shared_ptr reader = take(arrow::ipc::RecordBatchFileReader::Open(file_, options));
    schema_ = reader->schema();
    rows_ = take(reader->CountRows());
    next_ = [reader, done = 0]() mutable {
      return done < reader->num_record_batches() ? reader->ReadRecordBatch(done++) : RecordBatch();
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

  arrow::MemoryPool* pool_ = arrow::system_memory_pool();  // the default one holds on to memory
  std::string name_;
  std::shared_ptr<arrow::io::ReadableFile> file_;
  std::unique_ptr<parquet::arrow::FileReader> parquet_;
  std::shared_ptr<arrow::Schema> schema_;
  NextBatch next_;
  std::int64_t rows_ = 0;
  std::int64_t batch_rows_ = 1;
  int groups_ = 1;
};

}  // namespace

std::unique_ptr<TableFile> open_table_file(const std::filesystem::path& file, TableFormat format) {
  return std::make_unique<ArrowTableFile>(file, format);
}

}  // namespace edgeloam::storage
