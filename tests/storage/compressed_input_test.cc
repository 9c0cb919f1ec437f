#include "tests/support/files.h"
#include "tests/support/store_test.h"

namespace edgeloam::test {
namespace {

class CompressedInputTest : public StoreTest {
 protected:
  std::string pack(const char* format, const char* filter,
                   const std::vector<std::string>& members) {
    Members all;
    for (const std::string& name : members) all.emplace_back(name, text_);
    return archive_bytes(format, filter, all);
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
