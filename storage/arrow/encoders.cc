#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_decimal.h>
#include <arrow/array/builder_nested.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/table.h>
#include <arrow/util/decimal.h>
#include <parquet/arrow/writer.h>

#include <utility>
#include <vector>

#include "storage/base/fail.h"
#include "storage/text/arrow_module.h"

namespace edgeloam::storage {
namespace {

void require_encoded(const arrow::Status& status) {
  if (!status.ok()) fail(ErrorCode::kIo, "cannot write the table: {}", status.message());
}

template <class T>
T encoded(arrow::Result<T> result) {
  require_encoded(result.status());
  return result.MoveValueUnsafe();
}

// Collects what Arrow writes until it is taken.
class PendingBytes : public arrow::io::OutputStream {
 public:
  arrow::Status Write(const void* data, std::int64_t size) override {
    pending_.append(static_cast<const char*>(data), size);
    written_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return written_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  std::string_view take() { return taken_ = std::exchange(pending_, {}); }

 private:
  std::string pending_;
  std::string taken_;
  std::int64_t written_ = 0;
};

std::shared_ptr<arrow::DataType> arrow_type_of(const TableField& field) {
  constexpr int kDigitsOfInt64 = 19;
  using enum TableField::Kind;
  if (field.kind == kBoolean) return arrow::boolean();
  if (field.kind == kInstant)
    return arrow::timestamp(field.decimals <= 6 ? arrow::TimeUnit::MICRO : arrow::TimeUnit::NANO,
                            "UTC");
  if (field.kind == kInteger)
    return field.decimals == 0 ? arrow::int64() : arrow::decimal128(kDigitsOfInt64, field.decimals);
  return field.kind == kText      ? arrow::utf8()
         : field.kind == kFloat32 ? arrow::float32()
                                  : arrow::float64();
}

struct CellAppender {
  arrow::Status operator()(std::monostate /*null*/) const { return to.AppendNull(); }
  arrow::Status operator()(std::int64_t value) const {
    if (field.kind == TableField::Kind::kBoolean)
      return static_cast<arrow::BooleanBuilder&>(to).Append(value != 0);
    if (field.kind == TableField::Kind::kInstant) {
      for (int digits = field.decimals; digits != 6 && digits != 9; ++digits) {
        if (__builtin_mul_overflow(value, 10, &value))
          return arrow::Status::Invalid("a time is too far out");
      }
      return static_cast<arrow::TimestampBuilder&>(to).Append(value);
    }
    return field.decimals == 0
               ? static_cast<arrow::Int64Builder&>(to).Append(value)
               : static_cast<arrow::Decimal128Builder&>(to).Append(arrow::Decimal128(value));
  }
  arrow::Status operator()(float value) const {
    return static_cast<arrow::FloatBuilder&>(to).Append(value);
  }
  arrow::Status operator()(double value) const {
    return static_cast<arrow::DoubleBuilder&>(to).Append(value);
  }
  arrow::Status operator()(std::string_view value) const {
    return static_cast<arrow::StringBuilder&>(to).Append(value);
  }

  const TableField& field;
  arrow::ArrayBuilder& to;
};

class RowGroupEncoder : public ParquetEncoder {
 public:
  explicit RowGroupEncoder(std::span<const TableField> fields)
      : fields_(fields.begin(), fields.end()) {
    arrow::FieldVector arrow_fields;
    for (const TableField& field : fields) {
      const auto type = field.width == 0 ? arrow_type_of(field) : arrow::list(arrow_type_of(field));
      arrow_fields.push_back(arrow::field(field.name, type));
      builders_.push_back(encoded(arrow::MakeBuilder(type, pool_)));
    }
    schema_ = arrow::schema(arrow_fields);
    parquet::WriterProperties::Builder properties;
    properties.compression(arrow::Compression::ZSTD)->enable_page_checksum();
    writer_ =
        encoded(parquet::arrow::FileWriter::Open(*schema_, pool_, bytes_, properties.build()));
  }

  std::string_view add(std::span<const TableCell> row) override {
    constexpr std::size_t kGroupBytes = 16 << 20;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      arrow::ArrayBuilder* builder = builders_[i].get();
      if (fields_[i].width != 0) {
        auto& list = static_cast<arrow::ListBuilder&>(*builder);
        require_encoded(list.Append());
        builder = list.value_builder();
      }
      for (int left = std::max(fields_[i].width, 1); left > 0; --left, row = row.subspan(1)) {
        require_encoded(std::visit(CellAppender{.field = fields_[i], .to = *builder}, row.front()));
        const auto* text = std::get_if<std::string_view>(&row.front());
        held_bytes_ += sizeof(double) + (text != nullptr ? text->size() : 0);
      }
    }
    if (held_bytes_ < kGroupBytes) return {};
    write_group();
    return bytes_->take();
  }

  std::string_view finish() override {
    if (held_bytes_ > 0) write_group();
    require_encoded(writer_->Close());
    return bytes_->take();
  }

 private:
  void write_group() {
    arrow::ArrayVector columns;
    for (const auto& builder : builders_) columns.push_back(encoded(builder->Finish()));
    require_encoded(writer_->WriteTable(*arrow::Table::Make(schema_, columns)));
    held_bytes_ = 0;
  }

  arrow::MemoryPool* pool_ = arrow::system_memory_pool();
  std::vector<TableField> fields_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders_;
  std::size_t held_bytes_ = 0;
  std::shared_ptr<PendingBytes> bytes_ = std::make_shared<PendingBytes>();
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

std::unique_ptr<ParquetEncoder> make_parquet_encoder(std::span<const TableField> fields) {
  return std::make_unique<RowGroupEncoder>(fields);
}

void send_batches(ArrowArrayStream& stream, bool has_footer, const ByteSink& sink) {
  const auto batches = encoded(arrow::ImportRecordBatchReader(&stream));
  const auto bytes = std::make_shared<PendingBytes>();
  const auto writer = encoded(has_footer ? arrow::ipc::MakeFileWriter(bytes, batches->schema())
                                         : arrow::ipc::MakeStreamWriter(bytes, batches->schema()));
  while (const auto batch = encoded(batches->Next())) {
    require_encoded(writer->WriteRecordBatch(*batch));
    sink(bytes->take());
  }
  require_encoded(writer->Close());
  sink(bytes->take());
}

}  // namespace edgeloam::storage
