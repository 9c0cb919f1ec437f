// How a text file's rows split into columns, and how a user names one.
#pragma once

#include <edgeloam/types.h>

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/text/block_reader.h"

namespace edgeloam::storage {

/// The first of tab, semicolon and comma that splits the first row outside quotes; else kBlanks.
char find_delimiter(std::string_view text);
/// Those of the first row; one empty cell where that is missing or bad.
std::vector<std::string> first_cells(std::string_view text, char delimiter);
/// Passes Excel's line "sep=;", if that comes next, and returns its separator.
std::optional<char> skip_separator_line(BlockReader& reader);
/// Such as "commas", for messages.
std::string describe_delimiter(char delimiter);
/// Spreadsheets that separate by semicolons write 1.5 as 1,5.
inline bool has_decimal_commas(char delimiter) { return delimiter == ';'; }

/// In lower case, with only letters and digits kept.
std::string simplified(std::string_view name);
/// Whether the user chose a column by its name, and not by its number or not at all.
bool is_column_name(const std::string& choice);
/// From 0, for a number from 1 or a name in the header. Empty if the header lacks the name.
std::optional<std::size_t> chosen_column(const std::string& choice,
                                         std::span<const std::string> header);

/// Whether it is what pandas and R call a column of row numbers, which is often nothing.
bool names_row_numbers(std::string_view name);

using Columns = std::pair<std::size_t, std::size_t>;

/// The source and the target, where the row has the usual names for them. Past the first two
/// columns only the plainest names count: "start" and "end" are as likely times.
std::optional<Columns> usual_columns(std::span<const std::string> row, std::size_t first);

/// Throws the row's RowError for text that is no weight, which is in that column.
float parse_weight(std::string_view cell, const RowScanner& row, std::size_t column,
                   bool decimal_comma);

/// Whether a row shows by its names that it is a header.
using HeaderTest = std::function<bool(std::span<const std::string> cells)>;

/// Passes up to ten lines, with a notice, that are above such a header, or that lack the separator
/// of the rows below them. Throws kBadInput where they could as well be rows.
void skip_title(BlockReader& reader, std::optional<char> delimiter, const HeaderTest& is_header,
                const NoticeHandler& on_notice);

}  // namespace edgeloam::storage
