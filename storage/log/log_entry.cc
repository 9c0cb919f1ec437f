#include "storage/log/log_entry.h"

#include <cstring>

#include "storage/format/id_text.h"
#include "storage/format/record_codec.h"

namespace edgeloam::storage {
namespace {

class EntryReader {
 public:
  EntryReader(std::string_view bytes, const Location& origin) : left_(bytes), origin_(origin) {}

  bool ended() const { return left_.empty(); }
  std::uint64_t number() {
    std::uint64_t value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  std::string_view array() { return take(number()); }

 private:
  std::string_view take(std::uint64_t count) {
    if (count > left_.size()) fail_damaged(origin_, "an entry is cut short");
    const std::string_view taken = left_.substr(0, count);
    left_.remove_prefix(count);
    return taken;
  }

  std::string_view left_;
  const Location& origin_;
};

}  // namespace

Commits commits_of(std::span<const LogEntry> log) {
  Commits commits;
  for (const LogEntry& entry : log) {
    if (entry.commit) commits.push_back(entry.commit);
  }
  return commits;
}

void append_encoded(const LogEntry& entry, std::string& bytes) {
  const auto add_number = [&](std::uint64_t value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  };
  const auto add_array = [&](const auto& values) {
    const std::size_t size = std::span(values).size_bytes();
    add_number(size);
    bytes.append(reinterpret_cast<const char*>(values.data()), size);
  };
  add_number(entry.number);
  add_number(entry.term);
  add_number(entry.request.digest);
  add_array(entry.request.id);
  if (!entry.commit) return;
  const Commit& commit = *entry.commit;
  add_array(commit.edits);
  add_array(commit.edge_data);
  add_array(commit.edge_id_counts);
  add_number(commit.new_ids.size());
  for (const std::vector<Id>& ids : commit.new_ids) {
    add_number(ids.size());
    for (const Id& id : ids) add_array(to_string(id));
  }
  for (const RowUpdates& updates : commit.row_updates) {
    add_array(updates.rows);
    add_array(updates.values);
  }
}

LogEntry decode_entry(std::string_view bytes, const Location& origin) {
  EntryReader in(bytes, origin);
  LogEntry entry{.number = in.number()};
  entry.term = static_cast<std::int64_t>(in.number());
  entry.request.digest = in.number();
  entry.request.id = in.array();
  if (in.ended()) return entry;

  const auto commit = std::make_shared<Commit>();
  commit->number = entry.number;
  commit->edits = unpack_array<Edit>(in.array());
  commit->edge_data = unpack_array<EdgeData>(in.array());
  commit->edge_id_counts = unpack_array<std::uint64_t>(in.array());
  for (std::uint64_t types = in.number(); types > 0; --types) {
    std::vector<Id>& ids = commit->new_ids.emplace_back();
    for (std::uint64_t count = in.number(); count > 0; --count)
      ids.push_back(canonical(std::string(in.array())));
  }
  while (!in.ended()) {
    RowUpdates& updates = commit->row_updates.emplace_back();
    updates.rows = unpack_array<std::uint64_t>(in.array());
    updates.values = in.array();
  }
  entry.commit = commit;
  return entry;
}

}  // namespace edgeloam::storage
