#include "tests/support/files.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>

namespace edgeloam::test {

std::string archive_bytes(const char* format, const char* filter, const Members& members) {
  std::string packed(1 << 20, '\0');
  std::size_t size = 0;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  archive_write_set_format_by_name(writer.get(), format);
  if (filter != nullptr) archive_write_add_filter_by_name(writer.get(), filter);
  archive_write_set_bytes_in_last_block(writer.get(), 1);
  archive_write_open_memory(writer.get(), packed.data(), packed.size(), &size);
  for (const auto& [name, contents] : members) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                         archive_entry_free);
    archive_entry_set_pathname(entry.get(), name.c_str());
    archive_entry_set_filetype(entry.get(), AE_IFREG);
    archive_entry_set_size(entry.get(), std::ssize(contents));
    archive_write_header(writer.get(), entry.get());
    archive_write_data(writer.get(), contents.data(), contents.size());
  }
  EXPECT_EQ(archive_write_close(writer.get()), ARCHIVE_OK);
  return packed.substr(0, size);
}

}  // namespace edgeloam::test
