#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <string>
#include <vector>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/parse/parsed_input.h"
#include "storage/import/parse/row_layout.h"

namespace edgeloam::storage {
namespace {

// The words of the first line that is not blank, in lower case.
std::vector<std::string> banner_words(RowScanner& rows) {
  std::vector<std::string> words;
  if (!rows.next() || rows.row_text().starts_with('"')) return words;
  for (const std::string_view cell : rows.cells()) {
    std::string& word = words.emplace_back(cell);
    for (char& c : word) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  }
  return words;
}

// Network Repository's files have a single '%'.
bool is_banner(const std::vector<std::string>& words) {
  return !words.empty() && (words[0] == "%%matrixmarket" || words[0] == "%matrixmarket");
}

MatrixShape read_banner(BlockReader& reader) {
  RowScanner rows(reader.peek(), kBlanks, RowScanner::Comments::kKeep);
  const std::vector<std::string> words = banner_words(rows);
  if (!is_banner(words) || words.size() < 5 || words[1] != "matrix") {
    rows.fail(fmt::format(
        "expected a banner such as \"%%MatrixMarket matrix coordinate real general\", found {}",
        quote(rows.row_text())));
  }
  const auto require = [&](const std::string& word, std::initializer_list<std::string_view> known) {
    if (std::ranges::find(known, word) == known.end()) {
      rows.fail(fmt::format("the banner says {} where a graph needs {}", quote(word),
                            fmt::join(known.begin(), known.end(), " or ")));
    }
  };
  require(words[2], {"coordinate"});
  require(words[3], {"pattern", "integer", "unsigned-integer", "real", "double", "complex"});
  require(words[4], {"general", "symmetric", "skew-symmetric", "hermitian"});

  MatrixShape shape;
  if (words[3] != "pattern") shape.cells_per_entry = words[3] == "complex" ? 4 : 3;
  shape.symmetric = words[4] != "general";
  shape.is_skew = words[4] == "skew-symmetric";
  return shape;
}

void read_size_line(BlockReader& reader, MatrixShape& shape) {
  if (!reader.skip_comments()) throw RowError(0, "the file ends before its size line");
  const std::string_view text = reader.peek();
  RowScanner rows(text, kBlanks);
  rows.next();
  std::array<std::int64_t, 3> sizes{};
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    sizes.at(i) = rows.cells().size() == 3 ? plain_integer(rows.cells()[i]).value_or(-1) : -1;
    if (sizes.at(i) < 0) {
      rows.fail(fmt::format("expected the numbers of rows, columns and entries, found {}",
                            quote(rows.row_text())));
    }
  }
  const auto [height, width, entries] = sizes;
  if (std::max(height, width) > kMostDeclared) {
    rows.fail(fmt::format("a matrix may have at most {} rows and columns, not {}", kMostDeclared,
                          std::max(height, width)));
  }
  if (shape.symmetric && height != width) {
    rows.fail(fmt::format("a symmetric matrix is square, not {} by {}", height, width));
  }
  shape.rows = static_cast<std::uint32_t>(height);
  shape.columns = static_cast<std::uint32_t>(width);
  shape.entries = entries;
  reader.skip(text.size() - rows.rest().size(), rows.complete_lines());
}

}  // namespace

bool has_matrix_market_banner(std::string_view text) {
  RowScanner rows(text, kBlanks, RowScanner::Comments::kKeep);
  try {
    return is_banner(banner_words(rows));
  } catch (const RowError&) {
    return false;
  }
}

MatrixShape read_matrix_market_head(BlockReader& reader) {
  MatrixShape shape = read_banner(reader);
  read_size_line(reader, shape);
  return shape;
}

}  // namespace edgeloam::storage
