#include "storage/import/parse/evident_ends.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "storage/base/fail.h"
#include "storage/format/id_text.h"
#include "storage/import/parse/row_layout.h"

namespace edgeloam::storage {
namespace {

using Tokens = std::vector<std::string>;

bool is_among(std::string_view word, std::string_view words) {
  return words.find(fmt::format(" {} ", word)) != std::string_view::npos;
}

// "name", "orig" and "2" for "nameOrig_2".
Tokens tokens_of(const std::string& name) {
  Tokens tokens;
  unsigned char last = ' ';
  for (const unsigned char letter : name) {
    const auto is_part = [](unsigned char one) { return std::isalnum(one) != 0 || one >= 0x80; };
    const bool starts = !is_part(last) || (std::isupper(letter) != 0 && std::islower(last) != 0) ||
                        (std::isdigit(letter) != 0) != (std::isdigit(last) != 0);
    if (is_part(letter) && starts) tokens.emplace_back();
    if (is_part(letter)) tokens.back() += static_cast<char>(std::tolower(letter));
    last = letter;
  }
  return tokens;
}

bool names_a_measure(const std::string& name) {
  constexpr std::string_view kMeasures =
      " w weight value rating score count amount price cost distance dist length t ts time "
      "timestamp "
      "date year month day hour at since step label type kind relation sign quantity qty duration "
      "bytes port lat lon lng age salary degree ";
  const Tokens tokens = tokens_of(name);
  return !tokens.empty() && tokens.back() != "id" &&
         std::ranges::any_of(tokens,
                             [&](const std::string& token) { return is_among(token, kMeasures); });
}

bool may_be_an_end(const TableHead& head, std::size_t column) {
  return head.may_hold_ids(column) && !names_a_measure(head.first[column]);
}

// The rest of a name that has one of the words at either end.
std::optional<Tokens> beside_word(const std::string& name, std::string_view words) {
  Tokens tokens = tokens_of(name);
  if (tokens.size() > 1 && tokens.back() == "id") tokens.pop_back();
  if (tokens.empty() || !(is_among(tokens.front(), words) || is_among(tokens.back(), words)))
    return std::nullopt;
  tokens.erase(is_among(tokens.front(), words) ? tokens.begin() : tokens.end() - 1);
  return tokens;
}

// Such as u and v, node1 and node2, or caller and callee.
bool are_twins(const std::string& one, const std::string& other) {
  const Tokens a = tokens_of(one);
  const Tokens b = tokens_of(other);
  const auto [x, y] = std::ranges::mismatch(a, b);
  if (a.size() != b.size() || x == a.end() || !std::equal(x + 1, a.end(), y + 1)) return false;
  constexpr std::string_view kSides = " parent child buyer seller left right subject object ";
  return (x->size() == 1 && y->size() == 1) || (is_among(*x, kSides) && is_among(*y, kSides)) ||
         std::ranges::mismatch(*x, *y).in1 - x->begin() >= 3;
}

bool has_integers(const TableHead& head, std::size_t column) {
  return std::ranges::all_of(head.values(column),
                             [](auto cell) { return plain_integer(cell).has_value(); });
}

bool is_called_id(const TableHead& head, std::size_t column) {
  const Tokens tokens = tokens_of(head.first[column]);
  return !tokens.empty() && tokens.back() == "id";
}

bool share_values(const TableHead& head, std::size_t one, std::size_t other) {
  const std::vector<std::string_view> others = head.values(other);
  return std::ranges::any_of(head.values(one),
                             [&](auto cell) { return std::ranges::count(others, cell) != 0; });
}

[[noreturn]] void refuse_unclear(const TableHead& head, const Diagnostic& why) {
  head.refuse(
      diagnostic("which columns are the edges' ends is not evident, since {}: name them with {}",
                 why, end_options()));
}

[[noreturn]] void refuse_matrix(const TableHead& head) {
  head.refuse(diagnostic(
      "this looks like a matrix, and not like a row for each edge: save it as one, or give {}",
      end_options()));
}

}  // namespace

std::optional<Columns> paired_columns(const TableHead& head, std::span<const std::size_t> free) {
  constexpr std::size_t kMostLooked = 64;
  std::vector<std::size_t> ends;
  std::ranges::copy_if(free.first(std::min(free.size(), kMostLooked)), std::back_inserter(ends),
                       [&](std::size_t column) { return may_be_an_end(head, column); });
  std::vector<Columns> pairs;
  for (const std::size_t source : ends) {
    const auto stem = beside_word(head.first[source], " source src from sender origin orig start ");
    for (const std::size_t target : ends) {
      if (stem && source != target &&
          stem == beside_word(head.first[target],
                              " target tgt dst dest destination to receiver recipient end "))
        pairs.emplace_back(source, target);
    }
  }
  // After two columns that could be the ends, "from" and "to" are as likely a span of time.
  if (pairs.size() != 1 ||
      std::ranges::find(ends, std::min(pairs[0].first, pairs[0].second)) - ends.begin() > 1)
    return std::nullopt;
  return pairs[0];
}

void require_evident_names(const TableHead& head, std::span<const std::size_t> free) {
  if (free.size() < 2) {
    if (head.first.size() > 1) refuse_unclear(head, "an index is not taken for one");
    return;
  }
  const std::vector<std::string_view> labels = head.values(0);
  if (labels.size() > 1 && labels.size() < head.first.size() &&
      std::equal(labels.begin(), labels.end(), head.first.begin() + 1))
    refuse_matrix(head);
  const std::size_t a = free[0];
  const std::size_t b = free[1];
  const auto rest = free.subspan(2);
  const bool is_key =
      is_among(simplified(head.first[a]), " id index key row rowid edgeid eid level0 ");
  if (is_key && is_among(simplified(head.first[b]), " label name title ")) {
    head.refuse(diagnostic("{} heads vertices, which are for {}; or give {}", head.first_text,
                           option(&ImportOptions::vertex_files), end_options()));
  }
  if (rest.empty() ? head.may_hold_ids(a) != head.may_hold_ids(b)
                   : !head.may_hold_ids(a) || !head.may_hold_ids(b))
    refuse_unclear(head,
                   fmt::format("{} holds no ids", quote(head.first[head.may_hold_ids(a) ? b : a])));
  if (are_twins(head.first[a], head.first[b])) return;
  for (const std::size_t column : {a, b}) {
    if (names_a_measure(head.first[column]) || (column == a && is_key && !rest.empty()))
      refuse_unclear(head, fmt::format("{} is no name for one", quote(head.first[column])));
  }
  // Two columns of integers, or two that are called ids, stand apart from a third that is not so.
  const auto stand_apart = [&](std::size_t column, auto holds) {
    return holds(head, a) && holds(head, b) && !holds(head, column) && !head.counts_rows(a);
  };
  const auto rival = std::ranges::find_if(rest, [&](std::size_t column) {
    return !head.sample.empty() && may_be_an_end(head, column) &&
           !stand_apart(column, has_integers) && !stand_apart(column, is_called_id);
  });
  const bool are_alike = share_values(head, a, b) && !head.counts_rows(a) && !head.counts_rows(b);
  if (rival != rest.end() && !are_alike) {
    refuse_unclear(head, fmt::format("{}, {} and {} could each be one", quote(head.first[a]),
                                     quote(head.first[b]), quote(head.first[*rival])));
  }
}

void require_evident_rows(const TableHead& head, std::span<const std::size_t> free,
                          char delimiter) {
  constexpr std::size_t kWidestEdge = 16;
  TableHead all = head;
  all.sample.insert(all.sample.begin(), std::exchange(all.first, {}));
  const auto is_word = [](const std::string& cell) { return !parse_number(cell, true); };
  std::set<std::size_t> widths;
  std::size_t with_more_ids = 0;
  std::size_t with_more_words = 0;
  bool are_bits = true;
  for (TableHead::Row& row : all.sample) {
    if (row.size() > 2 && starts_with_attributes(row.back())) row.pop_back();
    if (row.size() >= 2) widths.insert(row.size());
    const auto is_like_ends = [&](const std::string& cell) {
      return is_word(row[0]) || is_word(row[1]) ? kind_of_text(cell, true) == TextKind::kWord
                                                : plain_integer(cell).has_value();
    };
    const bool has_more_ids =
        row.size() > 2 && std::all_of(row.begin() + 2, row.end(), is_like_ends);
    with_more_ids += has_more_ids ? 1 : 0;
    with_more_words += has_more_ids && is_word(row[2]) ? 1 : 0;
    are_bits &= std::ranges::all_of(row, [](auto& cell) { return cell == "0" || cell == "1"; });
  }
  const bool names_data = free.size() != head.first.size();
  if (widths.size() > 1 && !names_data && 4 * with_more_ids > all.sample.size()) {
    head.refuse(
        diagnostic("the rows differ in length, so this is no list of edges: for lists of neighbors "
                   "pass {} or {}, put "
                   "tabs between ids that have spaces, or read the first two cells with {}",
                   option(&ImportOptions::format, FileFormat::kAdjacencyList),
                   option(&ImportOptions::format, FileFormat::kMetis),
                   option(&ImportOptions::format, FileFormat::kEdgeList)));
  }
  if (free.size() <= 2) return;
  if (free.size() > kWidestEdge || (are_bits && all.sample.size() == free.size()))
    refuse_matrix(head);
  if (!all.may_hold_ids(free[0]) || !all.may_hold_ids(free[1]))
    refuse_unclear(head, "one of the first two holds no ids");
  if (all.counts_rows(free[0]) && all.sample.size() > kWidestEdge && !all.counts_rows(free[1]) &&
      all.may_hold_ids(free[2]) && !share_values(all, free[0], free[1]))
    refuse_unclear(head, "the first one counts the rows");
  if (is_word(head.first[free[1]]) && 2 * with_more_words > all.sample.size() &&
      (delimiter == kBlanks || !share_values(all, free[0], free[1]))) {
    refuse_unclear(head, diagnostic("the rows could be triples, for {}, or have ids with spaces",
                                    option(&ImportOptions::format, FileFormat::kTriples)));
  }
}

}  // namespace edgeloam::storage
