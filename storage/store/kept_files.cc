#include "storage/store/kept_files.h"

#include <set>

#include "storage/catalog/kept.h"
#include "storage/catalog/seal.h"
#include "storage/format/store_layout.h"

namespace edgeloam::storage {

std::vector<KeptFiles> kept_files(const StoreFolder& store, const CatalogContents& latest) {
  const Location& folder = store.location();
  const std::vector<std::string> paths = latest.segment_paths();
  const std::set<std::string> shared(paths.begin(), paths.end());
  std::vector<KeptFiles> all;
  for (auto& [number, name] : kept_snapshots(latest.manifest.settings)) {
    KeptFiles kept{number, std::move(name), {}, {}, store.pin(number)};
    // A writer may have let go of it since.
    if (!kept.pin && !is_latest(folder, latest.manifest.snapshot)) continue;
    kept.damage = damage_in([&] {
      const StoreState state = read_catalog(folder, kept.snapshot);
      for (const records::SegmentFile& segment : state.catalog.segments()) {
        if (const Path path = state.catalog.path_of(segment); !shared.contains(path))
          kept.segments.emplace_back(folder / path, segment);
      }
      if (state.is_format1()) return;
      const Location own = snapshot_folder(folder, kept.snapshot);
      check_log_copy(own, state.log_name(), state.catalog.manifest.sealed_commit);
      // Its request ids too, which a return to it and a backup of it read.
      for (const records::SealedFile& file : state.seal.files) read_sealed_file(own, file);
    });
    all.push_back(std::move(kept));
  }
  return all;
}

}  // namespace edgeloam::storage
