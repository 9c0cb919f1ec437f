#include "storage/import/parse/folder_keys.h"

#include <algorithm>
#include <charconv>

#include "storage/import/parse/parsed_input.h"

namespace edgeloam::storage {
namespace {

std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const bool is_escape =
        text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(&text[i + 1], &text[i + 2] + 1, byte, 16).ptr == &text[i + 2] + 1;
    plain += is_escape ? static_cast<char>(byte) : text[i];
    if (is_escape) i += 2;
  }
  return plain;
}

}  // namespace

Cells FolderKey::cells(std::size_t rows) const {
  Cells cells{{}, name};
  while (cells.rows < rows) cells.add_cell(value, /*is_quoted=*/false);
  return cells;
}

std::vector<FolderKey> folder_keys(const Path& given, const Path& file, const ParsedInput& input) {
  const Path below = file.lexically_relative(given).parent_path();
  auto inside = std::distance(below.begin(), below.end());
  std::vector<FolderKey> keys;
  for (Path folder = file.parent_path();; folder = folder.parent_path(), --inside) {
    const std::string whole = folder.filename().string();
    const std::size_t sign = whole.find('=');
    if (sign == std::string::npos) return keys;
    FolderKey key{percent_decoded(whole.substr(0, sign)), percent_decoded(whole.substr(sign + 1))};
    if (key.value == "__HIVE_DEFAULT_PARTITION__") key.value.clear();
    const bool is_stored = input.store && std::ranges::count(input.store->graph->schema().columns,
                                                             key.name, &Column::name) != 0;
    if ((inside > 0 || is_stored) && !key.name.empty() &&
        std::ranges::count(keys, key.name, &FolderKey::name) == 0)
      keys.insert(keys.begin(), std::move(key));
  }
}

}  // namespace edgeloam::storage
