// Each function adds a command or a few, with their flags and actions, to the program.
#pragma once

namespace CLI {
class App;
}

namespace edgeloam::cli {

void add_import(CLI::App& program);
void add_import_column(CLI::App& program);
void add_info(CLI::App& program);
void add_neighbors(CLI::App& program);
void add_point_queries(CLI::App& program);
void add_sample(CLI::App& program);
void add_walk(CLI::App& program);
void add_gather(CLI::App& program);
void add_pagerank(CLI::App& program);
void add_distances(CLI::App& program);
void add_components(CLI::App& program);
void add_communities(CLI::App& program);
void add_clustering(CLI::App& program);
void add_apply(CLI::App& program);
void add_create(CLI::App& program);
void add_alter(CLI::App& program);
void add_tag(CLI::App& program);
void add_retain(CLI::App& program);
void add_changes(CLI::App& program);
void add_promote(CLI::App& program);
void add_compact(CLI::App& program);
void add_serve(CLI::App& program);
void add_status(CLI::App& program);
void add_verify(CLI::App& program);
void add_backup(CLI::App& program);
void add_restore(CLI::App& program);
void add_repair(CLI::App& program);
void add_shard(CLI::App& program);
void add_export(CLI::App& program);
void add_stream(CLI::App& program);
void add_generate(CLI::App& program);
void add_devices(CLI::App& program);
void add_manual(CLI::App& program);
void add_completion(CLI::App& program);

}  // namespace edgeloam::cli
