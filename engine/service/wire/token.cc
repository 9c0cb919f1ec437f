#include "engine/service/wire/token.h"

#include <openssl/crypto.h>

#include <algorithm>

#include "storage/base/fail.h"
#include "storage/text/block_reader.h"

namespace edgeloam::service {
namespace {

constexpr std::size_t kShortestToken = 16;
constexpr std::size_t kLongestToken = 1024;

}  // namespace

std::string read_token(const std::filesystem::path& file) {
  std::string token;
  storage::BlockReader reader(file);
  reader.for_each_row(
      storage::kWholeLine, storage::RowScanner::Comments::kKeep,
      [&](const storage::RowScanner& row, std::uint64_t /*line*/) {
        if (!token.empty()) row.fail("a token file has one line");
        token = row.cells().front();
        if (token.size() < kShortestToken || token.size() > kLongestToken ||
            !std::ranges::all_of(token,
                                 [](char letter) { return letter > ' ' && letter <= '~'; })) {
          row.fail(fmt::format(
              "a token is {} to {} ASCII characters with no space, as from `openssl rand -hex 32`",
              kShortestToken, kLongestToken));
        }
      });
  if (token.empty()) fail(ErrorCode::kBadInput, "{} holds no token", file.string());
  return token;
}

bool same_token(std::string_view given, std::string_view secret) {
  const auto padded = [](std::string_view token) {
    std::string bytes = fmt::format("{:08x}{}", token.size(), token);
    bytes.resize(8 + kLongestToken);
    return bytes;
  };
  return CRYPTO_memcmp(padded(given).data(), padded(secret).data(), 8 + kLongestToken) == 0;
}

}  // namespace edgeloam::service
