// Seeded sequences of all that an operator does to a store, with readers and a server beside them,
// against the plain model. EDGELOAM_STEPS and EDGELOAM_SEED make a long run of it.
#include <fcntl.h>

#include <deque>
#include <fstream>
#include <map>
#include <random>
#include <thread>

#include "storage/catalog/store_state.h"
#include "storage/format/store_layout.h"
#include "tests/crash/hosts.h"
#include "tests/reference/edit_model.h"
#include "tests/support/forks.h"
#include "tests/support/service_test.h"

namespace edgeloam::test {
namespace {

using Locks = SharedDisk::Locks;
constexpr int kOperatorIds = 60;

// What a store must hold: its edits are those of these numbers in the seed's stream, in order,
// with 0 for a commit of another kind.
struct Truth {
  std::shared_ptr<const PlainGraph> graph;
  std::vector<std::int64_t> commits{};
};

// Opens and reads the store all the time, on the second host.
class Watcher {
 public:
  /// While one lives, the store may be refused or may go back. It must still never be wrong.
  class Disruption {
   public:
    explicit Disruption(Watcher& watcher) : watcher_(watcher) {
      watcher_.change([&] { ++watcher_.phase_; });
    }
    Disruption(const Disruption&) = delete;
    Disruption& operator=(const Disruption&) = delete;
    ~Disruption() {
      watcher_.change([&] { ++watcher_.phase_; });
    }

   private:
    Watcher& watcher_;
  };

  explicit Watcher(bool has_pins) : has_pins_(has_pins) {}

  /// Before the commit that leads to it.
  void allow(const Truth& truth) {
    change([&] { allowed_.emplace(truth.commits.size(), truth.graph); });
  }
  void require(const Path& home, const Truth& truth) {
    change([&] { std::tie(home_, least_) = std::tuple(home, std::ssize(truth.commits)); });
    if (!thread_.joinable())
      thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
  }
  int looks() const { return looks_; }

 private:
  void change(const std::function<void()>& work) {
    const std::scoped_lock lock(mutex_);
    work();
  }

  void watch(const std::stop_token& stop) {
    const SharedDisk::OnSecondHost second;
    std::optional<Database> reader;
    for (int opened_in = -1; !stop.stop_requested();
         std::this_thread::sleep_for(std::chrono::microseconds(500))) {
      std::unique_lock lock(mutex_);
      const auto [phase, home, least] = std::tuple(phase_, home_, least_);
      lock.unlock();
      const auto was_calm = [&, began = phase] {
        const std::scoped_lock again(mutex_);
        return began % 2 == 0 && began == phase_;
      };
      try {
        if (!reader || opened_in != phase || looks_ % 8 == 0) reader = Database::open(home);
        opened_in = phase;
        const Snapshot graph = reader->snapshot();
        EXPECT_TRUE(is_allowed(graph)) << "at commit " << graph.commit_number();
        EXPECT_TRUE(graph.commit_number() >= least || !was_calm());
        ++looks_;
      } catch (const Error& error) {
        // Where its pins reach no writer, the files that it is reading may go.
        EXPECT_TRUE(!was_calm() || (!has_pins_ && error.code() == ErrorCode::kCorruption))
            << error.what();
      }
    }
  }

  bool is_allowed(const Snapshot& graph) {
    std::vector<std::shared_ptr<const PlainGraph>> models;
    change([&] {
      for (auto [one, end] = allowed_.equal_range(graph.commit_number()); one != end; ++one)
        models.push_back(one->second);
    });
    return std::ranges::any_of(models, [&](const auto& model) {
      return graph.index_count() == std::ssize(model->ids) &&
             std::ranges::all_of(graph.vertices(),
                                 [&](Index vertex) { return !model->removed.contains(vertex); }) &&
             same_graph(graph, *model);
    });
  }

  bool has_pins_;
  std::mutex mutex_;
  int phase_ = 0;  // odd during a disruption
  Path home_;
  std::int64_t least_ = 0;
  std::multimap<std::int64_t, std::shared_ptr<const PlainGraph>> allowed_;
  std::atomic<int> looks_ = 0;
  std::jthread thread_;
};

class Operator {
 public:
  Operator(Path root, std::uint64_t seed, Locks locks)
      : root_(std::move(root)),
        seed_(seed),
        locks_(locks),
        disk_(locks),
        random_(seed),
        watcher_(locks == Locks::kCrossHosts) {
    create_directory(root_);
    import_at(home_);
    settle(first_);
  }

  void run(int steps, std::map<std::string, int>& counts) {
    const std::vector<std::tuple<const char*, double, void (Operator::*)()>> choices{
        {"commit", 30, &Operator::commit},
        {"resend", 4, &Operator::resend},
        {"compact", 6, &Operator::compact},
        {"alter", 3, &Operator::alter},
        {"tag", 4, &Operator::tag},
        {"go back", 2, &Operator::go_back},
        {"follow", 2, &Operator::follow},
        {"close", 4, &Operator::close_writer},
        {"hold", 5, &Operator::hold},
        {"serve", 4, &Operator::serve},
        {"backup", 4, &Operator::back_up},
        {"copy", 3, &Operator::copy_cold},
        {"restore", 3, &Operator::restore_one},
        {"move", 3, &Operator::move},
        {"replace", 4, &Operator::replace},
        {"fork", 3, &Operator::fork_child},
        {"kill", 4, &Operator::kill_writer},
        {"damage", 5, &Operator::damage},
        {"second host", 2, &Operator::try_second_host}};
    std::discrete_distribution<std::size_t> choose(
        choices.size(), 0, static_cast<double>(choices.size()),
        [&](double i) { return std::get<1>(choices[static_cast<std::size_t>(i)]); });
    for (int step = 0; step < steps && !testing::Test::HasFailure(); ++step) {
      const auto& [name, weight, act] = choices[choose(random_)];
      SCOPED_TRACE("EDGELOAM_SEED=" + std::to_string(seed_) + ", step " + std::to_string(step) +
                   ": " + name);
      ASSERT_NO_THROW({
        (this->*act)();
        check_everyone();
      });
      ++counts[name];
    }
    close_writer();
    expect_store(home_, truth_);
    counts["looks beside them"] += watcher_.looks();
  }

 private:
  struct Stash {
    Path folder;
    Truth truth;
  };

  bool chance(int in) { return random_() % in == 0; }
  Path new_path() { return root_ / std::to_string(++paths_); }
  void import_at(const Path& folder) const {
    std::ofstream(root_ / "edges") << edge_list_text(edges_);
    import_files(folder, {root_ / "edges"},
                 {.header = false, .chunk_bytes = 4096, .partition_bytes = 4096});
  }

  PlainEdits edits_of(std::int64_t number) const {
    return random_edits(seed_, number, kOperatorIds);
  }
  std::int64_t send(Database to, std::int64_t number) const {
    return to.commit(to_batch(edits_of(number)), {.request_id = std::to_string(number)});
  }
  Truth with_next_commit(Truth truth) {
    const auto graph = std::make_shared<PlainGraph>(*truth.graph);
    apply_edits(*graph, edits_of(truth.commits.emplace_back(++drawn_)));
    truth.graph = graph;
    watcher_.allow(truth);
    return truth;
  }
  void settle(Truth truth) {
    truth_ = std::move(truth);
    watcher_.allow(truth_);
    watcher_.require(home_, truth_);
  }

  static void expect_graph(const Snapshot& graph, const Truth& truth) {
    ASSERT_EQ(graph.commit_number(), std::ssize(truth.commits));
    ASSERT_TRUE(same_graph(graph, *truth.graph));
  }
  static void expect_store(const Path& folder, const Truth& truth) {
    ASSERT_THAT(verify(folder), testing::IsEmpty());
    expect_graph(Database::open(folder).snapshot(), truth);
  }
  void check_everyone() {
    if (!reader_) reader_ = Database::open(home_);
    expect_graph(reader_->snapshot(), truth_);
    if (writer_ && chance(3)) expect_graph(writer_->snapshot(), truth_);
    if (client_ && chance(8)) expect_graph(client_->snapshot(), truth_);
    if (!held_.empty() && chance(3)) {
      expect_graph(held_.front().first, held_.front().second);
      held_.pop_front();
    }
  }

  Database& writer() {
    if (writer_) return *writer_;
    compacts_by_itself_ = chance(2);
    return writer_.emplace(Database::open(home_, {.access = Access::kWrite,
                                                  .max_pending_edits = 400,
                                                  .background_compaction = compacts_by_itself_}));
  }
  void close_writer() {
    client_.reset();
    server_.reset();
    writer_.reset();
  }

  void commit() {
    Truth next = with_next_commit(truth_);
    const bool is_served = client_ && client_->access() == Access::kWrite;
    ASSERT_EQ(send(is_served ? *client_ : writer(), next.commits.back()), std::ssize(next.commits));
    settle(std::move(next));
  }
  void resend() {
    if (truth_.commits.empty()) return;
    const std::size_t place = random_() % truth_.commits.size();
    if (truth_.commits[place] == 0) return;
    ASSERT_EQ(send(writer(), truth_.commits[place]), place + 1);
  }
  void commit_other(Truth next, const std::function<std::int64_t()>& make) {
    next.commits.resize(truth_.commits.size());
    next.commits.push_back(0);
    watcher_.allow(next);
    ASSERT_EQ(make(), std::ssize(next.commits));
    settle(std::move(next));
  }
  void alter() {
    const bool drops = !writer().snapshot().schema().columns.empty();
    const SchemaChange change{.action = drops ? SchemaAction::kDrop : SchemaAction::kAdd,
                              .name = "x"};
    commit_other(truth_, [&] { return writer().commit(WriteBatch().alter(change)); });
  }
  // A copy has the tags of its time and a backup has none, so the store says which are there.
  std::vector<std::string> checked_tags() {
    std::vector<std::string> names;
    for (const Hold& hold : writer().info().holds) {
      if (hold.kind != HoldKind::kTag) continue;
      expect_graph(writer().snapshot_at({.tag = hold.name}), tagged_.at(hold.name));
      names.push_back(hold.name);
    }
    return names;
  }
  void tag() {
    const std::vector<std::string> names = checked_tags();
    if (names.size() > 1) writer().drop_tag(names.front());
    const std::string name = std::to_string(tagged_.size());
    writer().tag(name, writer().snapshot());
    tagged_[name] = truth_;
    writer().set_retention(chance(3) ? 0.05 : 0);
  }
  void go_back() {
    for (const std::string& name : checked_tags())
      commit_other(tagged_.at(name), [&] { return writer().restore_to({.tag = name}); });
  }
  void follow() {
    const Server server(writer(), {.listen = "127.0.0.1:0"});
    const Path folder = new_path();
    {
      Database follower = Database::follow(folder, server.address());
      chance(2) ? commit() : alter();
      ASSERT_TRUE(eventually(
          [&] { return follower.snapshot().commit_number() == std::ssize(truth_.commits); }));
      follower.promote();
    }
    keep(folder);
  }
  void compact() { chance(4) ? writer().publish() : (void)writer().compact(); }
  void hold() {
    held_.emplace_back(chance(2) ? writer().snapshot() : Database::open(home_).snapshot(), truth_);
  }
  void serve() {
    if (server_) return;
    server_.emplace(chance(3) ? Database::open(home_) : writer(),
                    ServerOptions{.listen = "127.0.0.1:0"});
    client_ = Database::connect(server_->address());
  }

  void keep(const Path& folder) {
    expect_store(folder, truth_);
    stashes_.push_back({.folder = folder, .truth = truth_});
    if (stashes_.size() <= 3) return;
    remove_all(stashes_.front().folder);
    stashes_.pop_front();
  }
  void back_up() {
    const Path folder = new_path();
    (chance(3) ? writer() : Database::open(home_)).backup(folder);
    keep(folder);
  }
  // No copy of files is sound while they are being replaced.
  void copy_cold() {
    close_writer();
    using std::filesystem::copy_options;
    const Path folder = new_path();
    copy(home_, folder,
         copy_options::recursive |
             (chance(2) ? copy_options::create_hard_links : copy_options::none));
    keep(folder);
  }
  const Stash& any_stash() {
    if (stashes_.empty()) back_up();
    return stashes_[random_() % stashes_.size()];
  }

  // An older copy of the same history is, for a reader that has seen no more, the same store.
  void expect_old_handles_to_refuse(const Truth& now, bool may_be_the_same) {
    try {
      if (reader_) expect_graph(reader_->snapshot(), now);
      EXPECT_TRUE(!reader_ || (may_be_the_same && now.commits == truth_.commits));
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kNotFound) << error.what();
    }
    EXPECT_TRUE(!client_ || fails(ErrorCode::kNotFound, {}, [&] { client_->snapshot(); }));
    EXPECT_TRUE(!writer_ || fails(ErrorCode::kNotFound, {}, [&] { send(*writer_, ++drawn_); }));
    reader_.reset();
    close_writer();
  }

  void restore_one() {
    const Stash stash = any_stash();
    if (writer_) {
      ASSERT_TRUE(fails(ErrorCode::kBusy, {}, [&] { restore(home_, stash.folder); }));
      close_writer();
    }
    const Watcher::Disruption disruption(watcher_);
    restore(home_, stash.folder);
    expect_old_handles_to_refuse(stash.truth, /*may_be_the_same=*/false);
    settle(stash.truth);
  }

  void move() {
    const Watcher::Disruption disruption(watcher_);
    const Path old = std::exchange(home_, new_path());
    rename(old, home_);
    opened_before_a_move_ = true;
    settle(truth_);
  }

  void replace() {
    // Handles watch the path that they opened, and those of a moved store have another.
    if (std::exchange(opened_before_a_move_, false)) {
      close_writer();
      reader_ = Database::open(home_);
    }
    if (chance(2)) writer();
    const Stash stash = chance(4) ? Stash{.folder = {}, .truth = first_} : any_stash();
    const Watcher::Disruption disruption(watcher_);
    const Path aside = new_path();
    const bool keeps_old = chance(2);
    const bool in_place = !keeps_old && chance(2) && !(writer_ && compacts_by_itself_);
    rename_or_empty(aside, in_place);
    if (!keeps_old) held_.clear();
    if (!keeps_old && !(writer_ && compacts_by_itself_)) remove_all(aside);
    stash.folder.empty() ? import_at(home_) : (void)copy_tree(stash.folder, home_);
    expect_old_handles_to_refuse(stash.truth, /*may_be_the_same=*/!stash.folder.empty());
    if (keeps_old) expect_store(aside, truth_);
    expect_store(home_, stash.truth);
    settle(stash.truth);
  }
  void rename_or_empty(const Path& aside, bool in_place) const {
    if (!in_place) return rename(home_, aside);
    create_directory(aside);
    for (const std::string& name : storage::list_folder(home_)) rename(home_ / name, aside / name);
  }

  void fork_child() {
    const Snapshot inherited = writer().snapshot();
    ASSERT_TRUE(succeeds_in_child([&] {
      expect_graph(inherited, truth_);
      expect_graph(writer_->snapshot(), truth_);
      EXPECT_THROW(send(*writer_, drawn_ + 1), Error);
      close_writer();
    }));
  }

  void kill_writer() {
    close_writer();
    std::vector<Truth> future{truth_};
    while (future.size() <= 12) future.push_back(with_next_commit(future.back()));
    std::array<int, 2> ends{};
    ASSERT_EQ(pipe2(ends.data(), O_CLOEXEC), 0);
    const pid_t child = start_child([&] {
      setpgid(0, 0);
      writer();
      start_child([&] {  // a worker that outlives it
        close(ends[1]);
        pause();
      });
      for (const Truth& next : std::span(future).subspan(1)) {
        send(writer(), next.commits.back());
        ASSERT_EQ(::write(ends[1], "c", 1), 1);
        if (next.commits.size() % 4 == 0) writer().compact();
      }
      pause();
    });
    close(ends[1]);
    std::this_thread::sleep_for(std::chrono::microseconds(random_() % 25'000));
    kill_child(child);
    std::size_t acknowledged = 0;
    for (char one = 0; read(ends[0], &one, 1) == 1;) ++acknowledged;
    close(ends[0]);

    const auto files = contents_under(home_);
    const auto made = Database::open(home_).snapshot().commit_number() - truth_.commits.size();
    EXPECT_EQ(contents_under(home_), files);
    ASSERT_THAT(made, testing::AnyOf(acknowledged, acknowledged + 1));
    settle(future.at(made));
    if (chance(2)) writer();
    kill(-child, SIGKILL);
  }

  // A changed page under a mapping that has checked it would go unseen, so the file is swapped.
  void damage() {
    close_writer();
    writer().publish();
    const Path backup = new_path();
    if (compacts_by_itself_ || chance(2)) close_writer();
    Database::open(home_).backup(backup);
    storage::StoreState state;
    storage::catch_up(storage::StoreFolder(home_), state);
    std::vector<Path> files = files_under(home_ / (chance(2) ? "catalog" : "snapshots"));
    if (chance(2))
      files = {home_ /
               state.catalog.segment_paths().at(random_() % state.catalog.segments().size())};
    const Path victim = files[random_() % files.size()];
    SCOPED_TRACE(victim);
    const Watcher::Disruption disruption(watcher_);
    held_.clear();
    std::string bytes = read_file(victim);
    const std::size_t at = random_() % std::max<std::size_t>(bytes.size(), 1);
    bytes.empty() || chance(3) ? bytes.resize(at) : (void)(bytes[at] ^= 1);
    std::ofstream(root_ / "damaged", std::ios::binary) << bytes;
    chance(5) ? (void)remove(victim) : rename(root_ / "damaged", victim);

    const bool is_ids =
        std::ranges::any_of(state.catalog.manifest.vertex_types[0].id_runs,
                            [&](const auto& run) { return run.segment.name == victim.filename(); });
    for (int tries = 0; tries < 4; ++tries) commit_or_be_refused();
    close_writer();
    // An earlier state has one copy of its catalog, so only that may be lost.
    const bool is_of_the_past =
        victim.parent_path().parent_path().filename() == "snapshots" &&
        std::stoull(victim.parent_path().filename()) != storage::list_snapshots(home_).back();
    EXPECT_THAT(
        repair(home_, {.backup = is_ids ? backup : Path(), .accept_loss = is_of_the_past}).lost,
        testing::Each(testing::MatchesRegex(is_of_the_past ? "the (tag|history) .*" : "")));
    remove_all(backup);
    expect_store(home_, truth_);
    settle(truth_);
  }
  void commit_or_be_refused() {
    Truth next = with_next_commit(truth_);
    try {
      send(writer(), next.commits.back());
    } catch (const Error& error) {
      EXPECT_THAT(error.code(), testing::AnyOf(ErrorCode::kCorruption, ErrorCode::kNotFound))
          << error.what();
      return;
    }
    truth_ = std::move(next);
    EXPECT_EQ(Database::open(home_).snapshot().commit_number(), std::ssize(truth_.commits));
  }

  void try_second_host() {
    writer();
    const SharedDisk::OnSecondHost second;
    EXPECT_TRUE(fails(locks_ == Locks::kCrossHosts ? ErrorCode::kBusy : ErrorCode::kUnsupported, {},
                      [&] { Database::open(home_, {.access = Access::kWrite}); }));
  }

  const Path root_;
  const std::uint64_t seed_;
  const Locks locks_;
  const SharedDisk disk_;
  std::mt19937_64 random_;
  const Edges edges_ = random_edges(seed_, kOperatorIds, 2500);
  const Truth first_{.graph = std::make_shared<PlainGraph>(edges_)};
  int paths_ = 0;
  std::int64_t drawn_ = 0;
  Path home_ = new_path();
  Truth truth_;
  std::deque<Stash> stashes_;
  std::map<std::string, Truth> tagged_;

  std::optional<Database> writer_;
  bool compacts_by_itself_ = false;
  bool opened_before_a_move_ = false;
  std::optional<Database> reader_;
  std::deque<std::pair<Snapshot, Truth>> held_;
  std::optional<Server> server_;
  std::optional<Database> client_;
  Watcher watcher_;
};

using OperatorTest = StoreTest;

TEST_F(OperatorTest, NothingThatWasAcknowledgedIsLost) {
  constexpr int kStepsPerStore = 200;
  std::uint64_t seed = std::stoull(setting("EDGELOAM_SEED", "1"));
  std::map<std::string, int> counts;
  for (int steps = std::stoi(setting("EDGELOAM_STEPS", "600")); steps > 0 && !HasFailure();
       steps -= kStepsPerStore, ++seed) {
    const Path root = path(std::to_string(seed));
    Operator(root, seed, static_cast<Locks>(seed % 3)).run(std::min(steps, kStepsPerStore), counts);
    remove_all(root);
  }
  for (const auto& [name, count] : counts) std::cout << name << ": " << count << '\n';
  EXPECT_GT(counts["looks beside them"], 0);
}

}  // namespace
}  // namespace edgeloam::test
