#pragma once

#include <edgeloam/edgeloam.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "tests/reference/plain_graph.h"

#define SKIP_WITHOUT_DATA()                    \
  if (!std::filesystem::exists(data_folder())) \
  GTEST_SKIP() << "needs the real graphs in " << data_folder()

#define SKIP_WITHOUT_ARROW() \
  if (arrow_folder().empty()) GTEST_SKIP() << "this build has no Apache Arrow"

#define SKIP_WITHOUT_DEVICE(kind) \
  if (const std::string why = why_unavailable(kind); !why.empty()) GTEST_SKIP() << why

namespace edgeloam::test {

using Path = std::filesystem::path;

/// A test with a temporary folder, in which it makes files and stores.
class StoreTest : public testing::Test {
 protected:
  StoreTest();
  ~StoreTest() override;

  Path path(const std::string& name) const { return folder_ / name; }
  Path write(const std::string& name, std::string_view contents) const;

  /// Each makes a new store, which is then store(), and adds to notices().
  Snapshot import_file(const Path& file, ImportOptions options = {});
  Snapshot import_text(std::string_view text, const ImportOptions& options = {});
  /// With small chunks and partitions, so that a small graph has many.
  Snapshot import_edges(const Edges& edges);

  Path store() const { return path("store" + std::to_string(stores_)); }
  /// Moves store() on to a new name.
  Path next_store() { return path("store" + std::to_string(++stores_)); }
  Snapshot reopen(const OpenOptions& options = {}) const;
  const std::string& notices() const { return notices_; }

 private:
  Path folder_;
  int stores_ = 0;
  std::string notices_;
};

/// $EDGELOAM_DATA, or else shared/data beside the checkout.
Path data_folder();
std::string why_unavailable(DeviceKind kind);
/// Where the build found Apache Arrow; empty if it has none.
Path arrow_folder();

/// For tests whose parameter is a device, so that a filter can name it.
inline std::string device_test_name(const testing::TestParamInfo<const char*>& test) {
  std::string name = test.param;
  std::ranges::replace_if(
      name, [](char letter) { return letter == ':' || letter == ',' || letter == '-'; }, '_');
  return name;
}

/// Whether the call throws this code, with a message of one line that has each of the parts.
testing::AssertionResult fails(ErrorCode code, std::initializer_list<std::string_view> parts,
                               const std::function<void()>& call);

/// Whether ids, lookups, degrees and lists in both directions are those of the plain graph.
testing::AssertionResult same_graph(const Snapshot& graph, const PlainGraph& plain);

/// The type of its values, then each row after a bar.
std::string column_text(const Snapshot& graph, const std::string& name,
                        const std::string& type = {});

std::vector<Subgraph> all_batches(Epoch epoch);

/// Leaves the store as a writer does that is killed after this commit, which is thus unpublished.
std::int64_t commit_and_crash(const Path& store, const WriteBatch& batch,
                              std::string_view request_id = {});

/// The value of an environment variable.
std::string setting(const char* name, const char* otherwise);

/// A batch that starts by letting the first vertex type take ids that are text.
WriteBatch with_text_ids();

std::string read_file(const Path& file);
/// A .npy file, with these items in its header's dictionary.
std::string npy_bytes(const std::string& items, std::span<const std::byte> values);
void flip_bit(const Path& file, std::uint64_t offset);
/// In order, and with no folders.
std::vector<Path> files_under(const Path& folder);

/// Every file with its contents, and every folder with none.
std::map<Path, std::string> contents_under(const Path& folder);
/// As `cp -r` does. It returns `to`.
Path copy_tree(const Path& from, const Path& to);

/// How many standard deviations the chi-square statistic of equally likely cells is from its mean.
double chi_square_z(const std::vector<std::int64_t>& counts);

}  // namespace edgeloam::test
