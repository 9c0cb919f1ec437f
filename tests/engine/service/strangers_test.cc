// What a server gives other users of its host, and what it tells its clients.
#include <openssl/ssl.h>
#include <sys/fsuid.h>

#include <future>

#include "engine/service/server/hidden_paths.h"
#include "engine/service/server/peer_user.h"
#include "engine/service/wire/tls.h"
#include "tests/support/service_test.h"

namespace edgeloam::test {
namespace {

using std::filesystem::perms;

constexpr uid_t kStranger = 4321;

// A socket belongs to the file system user of the thread that makes it.
template <class Work>
auto as_stranger(Work work) {
  return std::async(std::launch::async,
                    [&] {
                      setfsuid(kStranger);
                      return work();
                    })
      .get();
}

class ServedStrangersTest : public ServiceTest {
 protected:
  void set_modes(perms for_others) const {
    permissions(path(""), perms::owner_all | perms::group_exec | perms::others_exec);
    std::vector<Path> all{store()};
    for (const auto& [file, contents] : contents_under(store())) all.push_back(file);
    for (const Path& file : all)
      permissions(file,
                  perms::owner_all | (for_others & ~(is_directory(file) ? perms::none : kSearch)));
  }

  static constexpr perms kSearch = perms::group_exec | perms::others_exec;
  static constexpr perms kRead = perms::group_read | perms::others_read | kSearch;
};

TEST_F(ServedStrangersTest, WithNoTokenAUserGetsWhatTheFileModesGive) {
  if (geteuid() != 0) GTEST_SKIP() << "needs root";
  const Server server = serve(open_to_write());
  const auto commit = [&] {
    return Database::connect(server.address()).commit(WriteBatch().add_edge(1, 2));
  };
  const auto is_kept_out = [&] {
    return as_stranger([&] {
      return fails(ErrorCode::kPermissionDenied, {"may read"},
                   [&] { Database::connect(server.address()); });
    });
  };
  set_modes(kRead | perms::group_write | perms::others_write);
  EXPECT_EQ(as_stranger(commit), 2);

  set_modes(kRead);
  EXPECT_EQ(as_stranger([&] { return Database::connect(server.address()).info().commit; }), 2);
  EXPECT_TRUE(
      as_stranger([&] { return fails(ErrorCode::kPermissionDenied, {"may not write"}, commit); }));

  for (const Path& closed : {path(""), store(), files_under(store() / "segments").back()}) {
    set_modes(kRead);
    permissions(closed, perms::owner_all);
    EXPECT_TRUE(is_kept_out()) << closed;
  }
  EXPECT_EQ(commit(), 3);
}

TEST_F(ServedStrangersTest, APeerIsKnownOnlyWhileItsEndIsOpen) {
  using service::Socket;
  const uid_t user = geteuid() == 0 ? kStranger : geteuid();
  for (const auto find : {service::peer_user, service::peer_user_from_proc}) {
    const Socket listener =
        Socket::listen(service::Resolved(service::Address::parse("127.0.0.1:0")));
    std::optional<Socket> client = as_stranger([&] {
      return Socket::connect(service::Resolved(listener.own_address()), service::Seconds(60), {});
    });
    const std::optional<Socket> accepted = listener.accept();
    EXPECT_EQ(find(*accepted), user);
    client.reset();
    EXPECT_EQ(find(*accepted), std::nullopt);
  }
}

TEST_F(ServedStrangersTest, NoErrorHasAPathOfTheServer) {
  const Server server = serve(open_to_write());
  Database client = Database::connect(server.address());
  const auto expect_hidden = [&](std::string_view cause, const std::function<void()>& call) {
    try {
      call();
      ADD_FAILURE() << cause;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::AllOf(testing::HasSubstr(cause),
                                               testing::Not(testing::HasSubstr("edgeloam-test"))));
    }
  };
  for (const Path& segment : files_under(store() / "segments")) flip_bit(segment, 0);
  expect_hidden("DB/segments/", [&] { client.snapshot().neighbors(0); });
  remove_all(store());
  expect_hidden("DB was removed", [&] { client.snapshot(); });
  expect_hidden("DB was removed", [&] { client.commit(WriteBatch().add_edge(1, 2)); });
  EXPECT_THAT(log_.all(), testing::Contains(testing::HasSubstr(store().string())));
}

TEST(HiddenPathsTest, AnyPathGoesAndTheClientsTextStays) {
  const storage::Location store = Path("/srv/my graphs/a.db");
  const std::array folders{store, store / "/mnt/a/edgeloam-1-0"};
  for (const auto& [message, shown] : std::map<std::string, std::string>{
           {"cannot read /srv/my graphs/a.db/catalog/HEAD: gone",
            "cannot read DB/catalog/HEAD: gone"},
           {"/mnt/a/edgeloam-1-0/3.seg is on /mnt/a", "DRIVE-1/3.seg is on DRIVE-1/.."},
           {"no /opt/our cards/k.xclbin: or /lib/x.so, in/out", "no k.xclbin: or x.so, in/out"},
           {R"(no id "a \" /home/ann" in /tmp/x)", R"(no id "a \" /home/ann" in x)"}})
    EXPECT_EQ(service::without_paths(message, folders), shown);
}

TEST_F(ServedStrangersTest, ATlsClientSendsTheServersNameUnlessItIsAnAddress) {
  using service::Socket;
  for (const auto& [host, name] : {std::pair("graphs.example", "graphs.example"),
                                   std::pair("127.0.0.1", ""), std::pair("::1", "")}) {
    const service::TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
    std::optional<std::string> heard;
    SSL_CTX_set_tlsext_servername_arg(context.get(), &heard);
    SSL_CTX_set_tlsext_servername_callback(
        context.get(), +[](SSL* ssl, int* /*alert*/, void* into) {
          const char* sent = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
          *static_cast<std::optional<std::string>*>(into) = sent != nullptr ? sent : "";
          return SSL_TLSEXT_ERR_ALERT_FATAL;
        });
    const Socket listener =
        Socket::listen(service::Resolved(service::Address::parse("127.0.0.1:0")));
    Socket client =
        Socket::connect(service::Resolved(listener.own_address()), service::Seconds(60), {});
    std::optional<Socket> accepted = listener.accept();
    accepted->allow(service::Seconds(60));
    auto served = std::async(std::launch::async, [&] { accepted->start_tls(context); });
    EXPECT_THROW(client.start_tls(service::client_tls({}), host), service::Broken);
    EXPECT_THROW(served.get(), service::Broken);
    EXPECT_EQ(heard, name);
  }
}

}  // namespace
}  // namespace edgeloam::test
