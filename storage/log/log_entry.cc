#include "storage/log/log_entry.h"

#include "storage/format/id_text.h"
#include "storage/format/record_codec.h"
#include "storage/log/entry_bytes.h"

namespace edgeloam::storage {

Commits commits_of(std::span<const LogEntry> log) {
  Commits commits;
  for (const LogEntry& entry : log) {
    if (entry.commit && !entry.commit->is_sealing()) commits.push_back(entry.commit);
  }
  return commits;
}

void append_encoded(const LogEntry& entry, std::string& bytes) {
  const EntryWriter out(bytes);
  out.number(entry.number);
  out.number(entry.term);
  out.number(entry.shares_sync ? 1 : 0);
  out.number(entry.request.digest);
  out.array(entry.request.id);
  out.array(entry.request.edge_ids);
  if (!entry.commit) return;
  const Commit& commit = *entry.commit;
  out.number(commit.author);
  out.number(commit.time);
  out.number(commit.notes.size());
  for (const std::string& note : commit.notes) out.array(note);
  out.array(commit.edits);
  out.array(commit.edge_data);
  out.array(commit.edge_id_counts);
  out.number(commit.new_ids.size());
  for (const std::vector<Id>& ids : commit.new_ids) {
    out.number(ids.size());
    for (const Id& id : ids) out.array(to_string(id));
  }
  for (const RowUpdates& updates : commit.row_updates) {
    out.array(updates.rows);
    out.array(updates.values);
    out.array(updates.erased);
    out.array(updates.nulls);
    out.number(updates.words.size());
    for (const auto& [code, word] : updates.words) {
      out.number(code);
      out.array(word);
    }
  }
}

LogEntry decode_entry(std::string_view bytes, const Location& origin) {
  EntryReader in(bytes, origin);
  LogEntry entry{.number = in.number()};
  entry.term = static_cast<std::int64_t>(in.number());
  entry.shares_sync = in.number() != 0;
  entry.request.digest = in.number();
  entry.request.id = in.array();
  entry.request.edge_ids = unpack_array<std::int64_t>(in.array());
  if (in.ended()) return entry;

  const auto commit = std::make_shared<Commit>();
  commit->number = entry.number;
  commit->author = static_cast<std::int64_t>(in.number());
  commit->time = static_cast<std::int64_t>(in.number());
  for (std::uint64_t notes = in.number(); notes > 0; --notes)
    commit->notes.emplace_back(in.array());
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
    updates.erased = unpack_array<std::uint64_t>(in.array());
    updates.nulls = unpack_array<std::uint8_t>(in.array());
    for (std::uint64_t count = in.number(); count > 0; --count) {
      std::string& word = updates.words[static_cast<std::int64_t>(in.number())];
      word = in.array();
    }
  }
  entry.commit = commit;
  return entry;
}

}  // namespace edgeloam::storage
