// A seeded life of an application's store, with every kind of commit, beside a plain model of what
// the store holds after each. The model knows ids and names alone, and no index.
#pragma once

#include <edgeloam/edgeloam.h>

#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace edgeloam::test {

struct PlainStore {
  struct Edge {
    std::string source;
    std::string target;
    double weight = 1;
    Time time = 0;
  };
  struct Relation {
    bool has_weights = false;
    bool has_times = false;
    bool undirected = false;
    EdgeId next_id = 0;
    std::map<EdgeId, Edge> edges{};
  };
  struct Table {
    std::string relation{};  ///< Empty for a column of the vertices.
    ValueType value_type = ValueType::kInt64;
    std::map<std::string, double> rows{};  ///< By a vertex's id, or an edge's as text.
  };

  void remove_edges(const std::string& relation,
                    const std::function<bool(EdgeId, const Edge&)>& goes);
  void remove_vertex(const std::string& id);
  /// For any change but one of the schema.
  void apply(const Change& change);
  std::string text() const;

  std::map<std::string, int> vertices;  ///< Each with a number that it never shares.
  std::map<std::string, Relation> relations;
  std::map<std::string, Table> columns;
};

/// What PlainStore::text() gives for the same contents. It also checks the lists' order, that both
/// directions agree, and that no row is left of what was removed.
std::string text_of(const Snapshot& graph);

class Story {
 public:
  /// Unless it `alters`, it has only commits that go into the log. Unless it `returns`, it sets no
  /// tag and goes back to none.
  explicit Story(std::uint64_t seed, bool alters = true, bool returns = true);

  /// The store that it starts from, in which a few rows make a piece.
  static void create(const std::filesystem::path& folder);

  /// Makes the commit after that one, or the two of a batch that alters and edits. Returns the last
  /// one's number. It may be called again after a failure.
  std::int64_t commit_after(std::int64_t commit, Database& writer);
  /// The number that commit_after() returns.
  std::int64_t number_after(std::int64_t commit);
  const PlainStore& at(std::int64_t commit);

 private:
  struct Step {
    std::function<std::int64_t(Database&)> make;
    std::int64_t last_commit;
  };

  int below(int count) { return static_cast<int>(random_() % count); }
  std::string any_id() { return "u" + std::to_string(below(25)); }
  const Step& step_after(std::int64_t commit);
  void add_step();
  void alter(WriteBatch& batch);
  std::vector<EdgeId> edit(WriteBatch& batch);
  void put_edge(WriteBatch& batch, const std::string& name, std::vector<EdgeId>& ids);
  std::vector<RowValues> rows_for(const std::string& relation, const std::string& key);

  std::mt19937_64 random_;
  bool alters_;
  bool returns_;
  PlainStore now_;
  int names_ = 0;
  std::vector<std::function<void()>> later_;  // a batch's rows, which come after its edits
  std::vector<PlainStore> states_;
  std::map<std::int64_t, Step> steps_;
  std::vector<std::int64_t> tagged_;
};

}  // namespace edgeloam::test
