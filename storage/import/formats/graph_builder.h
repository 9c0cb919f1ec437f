// What the readers of graph files share. Each gives its elements one by one, and this gathers them
// into batches, so that they are typed and stored as the rows of any table are.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "storage/import/parse/vertex_sink.h"

namespace edgeloam::storage {

struct Attribute {
  std::string name;
  std::string value;       ///< Empty for a null.
  bool is_string = false;  ///< The file says so, and then it is not taken for a number.
};
using Attributes = std::vector<Attribute>;

/// Removes the attribute with that name, and returns it.
std::optional<Attribute> take_attribute(Attributes& attributes, std::string_view name);

class GraphBuilder {
 public:
  /// The options' weight, time and type name attributes of the edges. With `has_default_weight`,
  /// an edge that lacks its weight weighs 1. `ends` are what the file calls those.
  GraphBuilder(const BlockReader& reader, const EdgeFile& file, const Reading& reading,
               bool has_default_weight = true,
               const std::array<std::string, 2>& ends = {"source", "target"});

  void add_vertex(std::string_view id, const Attributes& attributes, std::uint64_t line);
  /// Makes the integers from 1 to `count` vertices.
  void declare_numbers(std::int64_t count, std::uint64_t line);
  void add_edge(std::string_view source, std::string_view target, bool is_undirected,
                const Attributes& attributes, std::uint64_t line);
  void finish();

 private:
  // Rows whose first columns are fixed, and whose others come as they are named.
  struct Rows {
    void add(const Attributes& attributes, std::uint64_t line);
    bool is_full() const;
    Batch take();

    Batch batch;
    std::map<std::string, std::size_t, std::less<>> columns;
    std::size_t fixed = 0;
    std::size_t bytes = 0;
  };

  RowLayout layout_for(const EdgeFile& file, bool has_default_weight,
                       const std::array<std::string, 2>& ends);
  void flush_edges();
  void flush_vertices();

  const BlockReader& reader_;
  const Reading& reading_;
  VertexFile vertex_file_;
  Rows edges_;
  Rows vertices_;
  EdgeSink edge_sink_;
  std::optional<VertexSink> vertex_sink_;
  bool has_weight_ = false;
  std::uint64_t position_ = 0;
};

/// Vertices that a file numbers for its own use. If each has a label of its own, that is its id, as
/// in NetworkX. They are held until that shows.
class LabeledVertices {
 public:
  explicit LabeledVertices(const Reading& reading) : reading_(reading) {}

  /// False for a number that it has.
  bool add(const std::string& number, Attributes attributes, std::uint64_t line);
  /// `count` is how many vertices the file has in all.
  void give_to(GraphBuilder& builder, std::size_t count);
  std::size_t size() const { return places_.size(); }
  bool has(const std::string& number) const { return places_.contains(number); }
  bool are_labels_ids() const { return are_labels_ids_; }
  /// After give_to().
  std::string_view id_of(const std::string& number) const;

 private:
  struct Held {
    std::string id;
    Attributes attributes;
    std::uint64_t line;
  };

  const Reading& reading_;
  std::unordered_map<std::string, std::size_t> places_;
  std::vector<Held> held_;
  std::uint64_t bytes_ = 0;
  bool are_labels_ids_ = false;
};

}  // namespace edgeloam::storage
