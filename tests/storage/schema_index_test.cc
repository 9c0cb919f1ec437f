#include "storage/graph/schema_index.h"

#include <gtest/gtest.h>

#include <functional>
#include <thread>

namespace edgeloam::test {
namespace {

std::string number_or_error(const std::function<int()>& find) {
  try {
    return std::to_string(find());
  } catch (const Error& error) {
    return error.what();
  }
}

void expect_as_the_scan(const storage::SchemaIndex& index, const Schema& schema) {
  for (const char* name : {"", "::", "a", "b", "r", "s", "a:r:b", "b:r:a", "a:s:a", "a:a:s:a:b",
                           "a:a:a", "a:r:a", "x", "absent"}) {
    EXPECT_EQ(number_or_error([&] { return index.vertex_type(name); }),
              number_or_error([&] { return find_vertex_type(schema, name); }));
    EXPECT_EQ(number_or_error([&] { return index.edge_type(name); }),
              number_or_error([&] { return find_edge_type(schema, name); }));
    for (const char* column : {"", "x", "y", "z", "absent"}) {
      EXPECT_EQ(number_or_error([&] { return index.column(column, name); }),
                number_or_error([&] { return find_column(schema, column, name); }));
    }
  }
}

TEST(SchemaIndexTest, AnswersAndRefusesAsTheScanDoes) {
  // Relations that types share, or that spell a vertex type or another type's full name.
  const Schema typed{.vertex_types = {"a", "b"},
                     .edge_types = {{.relation = "r", .target_type = 1},
                                    {.relation = "r", .source_type = 1},
                                    {.relation = "s"},
                                    {.relation = "a:s:a", .target_type = 1},
                                    {.relation = "a"}},
                     .columns = {{.name = "x"},
                                 {.name = "x", .type = 1},
                                 {.name = "x", .of_edges = true, .type = 4},
                                 {.name = "y", .of_edges = true},
                                 {.name = "y", .of_edges = true, .type = 1},
                                 {.name = "z", .of_edges = true, .type = 1}}};
  const Schema plain{.columns = {{.name = "x"}, {.name = "y", .of_edges = true}}};
  for (const Schema& schema : {typed, plain}) {
    const storage::SchemaIndex index(schema);
    const std::jthread other([&] { expect_as_the_scan(index, schema); });
    for (int pass = 0; pass < 2; ++pass) expect_as_the_scan(index, schema);
  }
}

}  // namespace
}  // namespace edgeloam::test
