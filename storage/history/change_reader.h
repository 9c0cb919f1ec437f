#pragma once

#include <edgeloam/history.h>

#include <memory>
#include <optional>

#include "storage/delta/tip.h"
#include "storage/history/log_feed.h"

namespace edgeloam::storage {

/// The log's commits in the user's terms: by ids and names. For one thread at a time.
class ChangeReader {
 public:
  /// Throws kNotFound unless the store has that commit, and those after it.
  ChangeReader(const Location& store, std::int64_t after, const Runtime& runtime);
  ChangeReader(const ChangeReader&) = delete;
  ChangeReader& operator=(const ChangeReader&) = delete;

  /// Empty if there is none yet.
  std::optional<ChangeBatch> next();

 private:
  // How far the commit has been given out.
  struct Cursor {
    std::size_t note = 0;
    std::size_t edit = 0;
    std::size_t edge_data = 0;
    std::size_t column = 0;
    std::size_t row = 0;
    std::vector<Vertex> next_new{};  // by type: the first index that no change has added
  };

  void require_no_gap();
  bool add_next(std::vector<Change>& changes);
  void add_edit(const Edit& edit, std::vector<Change>& changes);
  Change row_change() const;

  std::optional<Tip> tip_;  // with the commit that is being given out
  std::vector<std::string> edge_type_names_;
  LogFeed feed_;
  std::shared_ptr<const Commit> commit_;
  Cursor cursor_;
};

}  // namespace edgeloam::storage
