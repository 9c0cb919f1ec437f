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

// Those of the nearest folders, from the outermost.
std::vector<FolderKey> keys_in_path(const Path& file) {
  std::vector<FolderKey> keys;
  if (file.empty() || file == "-") return keys;
  for (Path folder = std::filesystem::absolute(file).lexically_normal().parent_path();;
       folder = folder.parent_path()) {
    const std::string whole = folder.filename().string();
    const std::size_t sign = whole.find('=');
    if (sign == std::string::npos) return keys;
    FolderKey key{percent_decoded(whole.substr(0, sign)), percent_decoded(whole.substr(sign + 1))};
    if (key.value == "__HIVE_DEFAULT_PARTITION__" || key.value == "NULL") key.value.clear();
    if (!key.name.empty() && std::ranges::count(keys, key.name, &FolderKey::name) == 0)
      keys.insert(keys.begin(), std::move(key));
  }
}

}  // namespace

Cells FolderKey::cells(std::size_t rows) const {
  Cells cells{{}, name};
  while (cells.rows < rows) cells.add_cell(value, /*is_quoted=*/true);
  return cells;
}

FolderKeys::FolderKeys(const ParsedInput& input) {
  if (!input.store) return;
  for (const Column& column : input.store->graph->schema().columns)
    only_values_.try_emplace(column.name);
}

void FolderKeys::add(const Path& file) {
  for (const FolderKey& key : keys_in_path(file)) {
    std::optional<std::string>& only = only_values_.try_emplace(key.name, key.value).first->second;
    if (only != key.value) only.reset();
  }
}

std::vector<FolderKey> FolderKeys::of(const Path& file, bool is_part) const {
  std::vector<FolderKey> keys = keys_in_path(file);
  std::erase_if(keys, [&](const FolderKey& key) {
    return !is_part && only_values_.at(key.name).has_value();
  });
  return keys;
}

std::string folder_key_hint(const Path& file, const std::string& column) {
  return std::ranges::count(keys_in_path(file), column, &FolderKey::name) != 0
             ? "; a folder's name gives only a plain column, so save this one in the files too"
             : "";
}

}  // namespace edgeloam::storage
