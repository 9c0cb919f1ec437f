#include "storage/repair/repair.h"

#include <mutex>

#include "storage/base/fail.h"
#include "storage/base/random_id.h"
#include "storage/catalog/drive_owner.h"
#include "storage/compaction/garbage.h"
#include "storage/format/segment_scan.h"
#include "storage/format/store_layout.h"
#include "storage/repair/repair_job.h"
#include "storage/store/kept_files.h"
#include "storage/store/salvage.h"

namespace edgeloam::storage {
namespace {

StoreState read_repairable(const SalvagedStore& store) {
  try {
    return store.read_state();
  } catch (const Error& error) {
    if (!is_damage(error)) throw;
    fail(error.code(),
         "{}; no sound copy of the catalog is left, so restore the store from a backup",
         error.what());
  }
}

// Later commits may name vertices that a lost one added, so they cannot be kept without it.
void list_lost_commits(const StoreState& state, std::vector<std::string>& lost) {
  if (!state.loss) return;
  std::map<std::uint64_t, const LogEntry*> readable;
  for (const LogEntry& entry : state.loss->readable) {
    if (entry.commit) readable[entry.number] = &entry;
  }
  std::vector<std::uint64_t> unreadable;
  for (std::uint64_t number = state.last_commit() + 1; number <= state.loss->last_commit;
       ++number) {
    if (!readable.contains(number)) unreadable.push_back(number);
  }
  for_each_run(unreadable, [&](std::uint64_t first, std::uint64_t last) {
    lost.push_back(first == last
                       ? fmt::format("commit {}, which cannot be read", first)
                       : fmt::format("the commits {} to {}, which cannot be read", first, last));
  });
  if (state.loss->has_unknown_end) {
    lost.push_back(fmt::format("any commits after commit {}, which had not yet been published",
                               state.loss->last_commit));
  } else if (unreadable.empty()) {
    lost.push_back(fmt::format("a request after commit {} that changed nothing, or cannot be read",
                               state.last_commit()));
  }
  for (const auto& [number, entry] : readable) {
    lost.push_back(fmt::format(
        "commit {}, with {} edits{}, which comes after a lost one", number,
        entry->commit->edit_count(),
        entry->request.id.empty() ? "" : " and the request id " + quote(entry->request.id)));
  }
}

void load_receipts(const Location& store, StoreState& state, std::vector<std::string>& lost) {
  if (damage_in([&] { receipts_of(store, state); })) {
    lost.push_back(fmt::format(
        "the request ids up to commit {}, so such a request applies again if it is sent again",
        state.catalog.manifest.sealed_commit));
    state.receipts.emplace();
    for (const LogEntry& entry : state.log) state.receipts->add(entry);
  }
}

void find_damaged_segments(RepairJob& job) {
  const std::vector<records::SegmentFile> segments = job.catalog.segments();
  ProgressMeter progress(job.options.on_progress, "verifying", total_pages(segments));
  std::mutex mutex;
  job.runtime.workers().for_each(segments.size(), [&](std::size_t i, unsigned /*worker*/) {
    auto damage = find_damage(job.store / job.catalog.path_of(segments[i]), segments[i], progress);
    const std::scoped_lock lock(mutex);
    if (damage) job.damage.emplace(segments[i].id, std::move(*damage));
  });
}

void copy_from_backup(RepairJob& job) {
  const StoreFolder backup(job.options.backup);
  StoreState state;
  const auto pin = catch_up(backup, state);
  std::map<std::pair<std::int64_t, std::int32_t>, records::SegmentFile> by_contents;
  for (const records::SegmentFile& segment : state.catalog.segments())
    by_contents[{segment.pages, segment.table_checksum}] = segment;
  ProgressMeter progress(job.options.on_progress, "copying", 0);
  CatalogContents::for_each_segment(job.catalog, [&](records::SegmentFile& segment) {
    const auto same = by_contents.find({segment.pages, segment.table_checksum});
    if (job.damage_of(segment) == nullptr || same == by_contents.end()) return;
    const Location from = backup.location() / state.catalog.path_of(same->second);
    if (find_damage(from, segment, progress)) return;
    records::SegmentFile copy = segment;
    copy.name = segment_name(copy.id = job.new_segment_id());
    copy_segment(Segment(from, segment), job.store / job.catalog.path_of(copy), progress);
    job.is_mended(segment, copy, "it was copied from the backup");
    segment = copy;
  });
}

void repair_segments(RepairJob& job) {
  find_damaged_segments(job);
  if (!job.options.backup.empty()) copy_from_backup(job);
  const records::Manifest& manifest = job.catalog.manifest;
  for (int type = 0; type < std::ssize(manifest.vertex_types); ++type) repair_ids(job, type);
  for (int type = 0; type < std::ssize(manifest.edge_types); ++type) repair_edges(job, type);
  for (int column = 0; column < std::ssize(manifest.columns); ++column) {
    repair_rows(job, column);
    repair_words(job, column);
  }
  for (const std::string& folder : manifest.folders)
    FileSystem::current().sync_folder(job.store / folder);
}

// A kept snapshot's file is mended where the latest catalog has the very same one. Its name stays,
// since that snapshot's catalog never changes.
void repair_kept(RepairJob& job, const StoreFolder& store) {
  const std::vector<records::SegmentFile> latest = job.catalog.segments();
  ProgressMeter progress(job.options.on_progress, "verifying what is kept", 0);
  std::map<std::string, std::optional<std::string>> causes;  // by file
  const auto mend = [&](const Location& file,
                        const records::SegmentFile& record) -> std::optional<std::string> {
    const std::optional<SegmentDamage> damage = find_damage(file, record, progress);
    if (!damage) return std::nullopt;
    const auto same = std::ranges::find_if(latest, [&](const records::SegmentFile& one) {
      return one.pages == record.pages && one.table_checksum == record.table_checksum &&
             job.damage_of(one) == nullptr;
    });
    if (same == latest.end()) return damage->cause;
    const Location copy = file.parent() / segment_name(job.new_segment_id());
    copy_segment(Segment(job.store / job.catalog.path_of(*same), *same), copy, progress);
    FileSystem::current().rename(copy, file);
    FileSystem::current().sync_folder(file.parent());
    if (job.damage_of(record) == nullptr)
      job.report.mended.push_back(damage->cause + "; it was copied from the latest state");
    return std::nullopt;
  };
  records::Settings& settings = job.catalog.manifest.settings;
  for (KeptFiles& kept : kept_files(store, job.catalog)) {
    for (const auto& [file, record] : kept.segments) {
      const auto [cause, is_new] = causes.try_emplace(file.string());
      if (is_new) cause->second = mend(file, record);
      if (cause->second) kept.damage = cause->second;
    }
    if (!kept.damage) continue;
    job.report.lost.push_back(fmt::format("{}, since {}", kept.name, *kept.damage));
    if (!job.options.accept_loss) continue;
    const auto number = static_cast<std::int64_t>(kept.snapshot);
    std::erase_if(settings.tags, [&](const records::Tag& tag) { return tag.snapshot == number; });
    // What is retained has no gap.
    if (std::ranges::count(settings.retained, number, &records::PastSnapshot::snapshot) != 0)
      std::erase_if(settings.retained, [&](const auto& past) { return past.snapshot <= number; });
  }
}

void remove_segments(const RepairJob& job, std::int64_t first_id) {
  for (std::int64_t id = first_id; id < job.catalog.manifest.next_segment_id; ++id) {
    for (const std::string& folder : job.catalog.manifest.folders)
      FileSystem::current().remove_tree(job.store / folder / segment_name(id));
  }
}

}  // namespace

RepairReport repair_store(const Path& path, const RepairOptions& options) {
  const Runtime runtime(options.resources);
  SalvagedStore store(path);
  const Location& folder = store.folder().location();
  StoreState state = read_repairable(store);
  const DriveClaim drives(folder, state.catalog, DriveClaim::Purpose::kMend);
  RepairJob job{.store = folder, .runtime = runtime, .options = options, .catalog = state.catalog};
  RepairReport& report = job.report;

  list_lost_commits(state, report.lost);
  load_receipts(folder, state, report.lost);
  // A new snapshot would drop those for good.
  const bool may_install = report.lost.empty() || options.accept_loss;
  const bool gives_up_entries = !report.lost.empty();
  for (const std::string& line : check_copies(folder, state))
    report.mended.push_back(line + "; it was written anew");
  if (!store.marker_damage().empty())
    report.mended.push_back(store.marker_damage() + "; it was written anew");

  const std::int64_t first_new = job.catalog.manifest.next_segment_id =
      std::max(state.catalog.manifest.next_segment_id,
               first_unused_segment_id(folder, state.catalog.drives()));
  try {
    const std::size_t lost_before = report.lost.size();
    repair_segments(job);
    // It then has other contents than its copies have at the same commit.
    if (options.accept_loss && report.lost.size() != lost_before) {
      job.catalog.manifest.lineage.id = random_id();
      job.catalog.manifest.__isset.key_digest = false;
    }
    if (may_install) repair_kept(job, store.folder());
  } catch (...) {
    remove_segments(job, first_new);
    throw;
  }
  const bool has_changed = job.catalog.segments() != state.catalog.segments() ||
                           job.catalog.manifest.settings != state.catalog.manifest.settings;
  if (!may_install || (report.mended.empty() && !has_changed && !gives_up_entries)) {
    remove_segments(job, first_new);
    report.mended.clear();
    return report;
  }
  state.catalog = std::move(job.catalog);
  ++state.catalog.manifest.generation;
  state.history.add_step(random_id());
  store.install(state);
  return report;
}

}  // namespace edgeloam::storage
