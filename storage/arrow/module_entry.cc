#include "storage/text/arrow_module.h"

const edgeloam::storage::ArrowModule* edgeloam_arrow_module() {
  static constexpr edgeloam::storage::ArrowModule kModule{
      .read = edgeloam::storage::open_table_file,
      .write = edgeloam::storage::make_parquet_encoder,
      .send = edgeloam::storage::send_batches};
  return &kModule;
}
