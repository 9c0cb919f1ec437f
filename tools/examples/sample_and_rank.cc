// sample_and_rank EDGE_FILE NEW_STORE: imports a graph, ranks it, and samples around the leaders.
#include <edgeloam/edgeloam.h>

#include <iostream>

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: sample_and_rank EDGE_FILE NEW_STORE");
  edgeloam::import_files(argv[2], {argv[1]});
  const edgeloam::Snapshot graph = edgeloam::Database::open(argv[2]).snapshot();

  const edgeloam::PageRankResult ranks = graph.pagerank();
  const std::vector<edgeloam::Index> leaders = edgeloam::top_k(ranks.scores, 100);
  std::cout << "highest rank: " << edgeloam::to_string(graph.id_of(leaders[0])) << '\n';

  for (const auto& batch : graph.sample_epoch(leaders, {.fanouts = {15, 10}}, {.batch_size = 50})) {
    std::cout << "batch " << batch.batch << ": " << batch.neighbors.size() << " edges\n";
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
