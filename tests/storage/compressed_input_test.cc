#include <archive.h>
#include <archive_entry.h>

#include <memory>

#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

class CompressedInputTest : public StoreTest {
 protected:
  std::string pack(const char* format, const char* filter,
                   const std::vector<std::string>& members) {
    std::string packed(1 << 20, '\0');
    std::size_t size = 0;
    const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(),
                                                             archive_write_free);
    archive_write_set_format_by_name(writer.get(), format);
    if (filter != nullptr) archive_write_add_filter_by_name(writer.get(), filter);
    archive_write_set_bytes_in_last_block(writer.get(), 1);
    archive_write_open_memory(writer.get(), packed.data(), packed.size(), &size);
    for (const std::string& name : members) {
      const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                           archive_entry_free);
      archive_entry_set_pathname(entry.get(), name.c_str());
      archive_entry_set_filetype(entry.get(), AE_IFREG);
      archive_entry_set_size(entry.get(), std::ssize(text_));
      archive_write_header(writer.get(), entry.get());
      archive_write_data(writer.get(), text_.data(), text_.size());
    }
    EXPECT_EQ(archive_write_close(writer.get()), ARCHIVE_OK);
    return packed.substr(0, size);
  }

  std::vector<std::string> every_kind() {
    return {pack("raw", "gzip", {"e"}), pack("raw", "bzip2", {"e"}),  pack("raw", "xz", {"e"}),
            pack("raw", "zstd", {"e"}), pack("ustar", "gzip", {"e"}), pack("zip", nullptr, {"e"})};
  }

  const Edges edges_ = random_edges(1, 500, 20'000);
  const std::string text_ = edge_list_text(edges_);
};

TEST_F(CompressedInputTest, ContentsAndNotTheNameTellTheCompression) {
  for (const std::string& packed : every_kind()) {
    EXPECT_TRUE(same_graph(import_text(packed), PlainGraph(edges_)));
  }
  EXPECT_EQ(import_text(pack("zip", nullptr, {"e", "__MACOSX/._e"})).edge_count(), 20'000);
  EXPECT_EQ(import_text(pack("raw", "gzip", {"e"}) + pack("raw", "gzip", {"e"})).edge_count(),
            40'000);
}

TEST_F(CompressedInputTest, ATruncatedFileIsAnError) {
  for (const std::string& packed : every_kind()) {
    for (const std::size_t size : {std::size_t{40}, packed.size() / 2, packed.size() - 200}) {
      EXPECT_TRUE(fails(ErrorCode::kBadInput, {"input.txt is truncated or damaged"},
                        [&] { import_text(packed.substr(0, size)); }))
          << packed.substr(0, 3) << size;
    }
  }
}

TEST_F(CompressedInputTest, DamageAtTheStartOfALaterMemberIsNotTheEndOfTheFile) {
  for (const char* filter : {"gzip", "bzip2", "xz", "zstd"}) {
    const std::string member = pack("raw", filter, {"e"});
    for (const std::string& rest :
         {member.substr(0, 1), member.substr(0, 12), "X" + member.substr(1)}) {
      EXPECT_TRUE(fails(ErrorCode::kBadInput, {"truncated or damaged"},
                        [&] { import_text(member + rest); }))
          << filter << " " << rest.size();
    }
  }
}

TEST_F(CompressedInputTest, GzipsChecksumIsChecked) {
  std::string packed = pack("raw", "gzip", {"e"});
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"truncated"},
                    [&] { import_text(packed.substr(0, packed.size() - 1)); }));
  packed[packed.size() - 6] ^= 1;
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"incorrect data check"}, [&] { import_text(packed); }));
}

TEST_F(CompressedInputTest, AnArchiveOfSeveralFilesIsRefused) {
  EXPECT_TRUE(fails(ErrorCode::kBadInput, {"several files"},
                    [&] { import_text(pack("zip", nullptr, {"a", "b"})); }));
}

}  // namespace
}  // namespace edgeloam::test
