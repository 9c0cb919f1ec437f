// Samples and ranks a graph in shards, with MPI to carry the bytes:
//
//   edgeloam shard graph.db shards --shards 3 && mpirun -n 3 rank_with_mpi shards
#include <edgeloam/edgeloam.h>
#include <mpi.h>

#include <iostream>
#include <vector>

namespace {

// MPI ends the whole job if a rank dies.
edgeloam::Exchange exchange_on(MPI_Comm own) {
  edgeloam::Exchange exchange;
  MPI_Comm_rank(own, &exchange.rank);
  MPI_Comm_size(own, &exchange.ranks);
  exchange.transfer = [own](auto sends, auto receives) {
    std::vector<MPI_Request> started;
    for (const auto& [rank, bytes] : receives)
      MPI_Irecv(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, 0, own,
                &started.emplace_back());
    for (const auto& [rank, bytes] : sends)
      MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, rank, 0, own,
                &started.emplace_back());
    MPI_Waitall(static_cast<int>(started.size()), started.data(), MPI_STATUSES_IGNORE);
  };
  return exchange;
}

void run(const char* folder, const edgeloam::Exchange& exchange) {
  const edgeloam::Ranks ranks(exchange);
  const edgeloam::Snapshot graph = ranks.open(folder).snapshot();

  edgeloam::Epoch epoch = graph.sample_epoch(graph.vertices(), {.fanouts = {10, 5}},
                                             {.rank = exchange.rank, .ranks = exchange.ranks});
  while (epoch.next() != nullptr) {
  }
  const edgeloam::PageRankResult result = graph.pagerank({.top = 3});
  if (exchange.rank != 0) return;
  std::cout << "rank 0 sampled " << epoch.stats().sampled_edges << " edges\n";
  for (const auto [vertex, score] : result.top)
    std::cout << edgeloam::to_string(graph.id_of(vertex)) << '\t' << score << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &threading);
  if (argc != 2 || threading != MPI_THREAD_MULTIPLE) {
    std::cerr << "usage: rank_with_mpi SHARDS, with an MPI that takes calls from several threads\n";
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  MPI_Comm own = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &own);
  try {
    run(argv[1], exchange_on(own));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
