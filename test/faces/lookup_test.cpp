// Finding an endpoint by node and service.
#include <thread>

#include "rig.h"

namespace yuba::test {
namespace {

constexpr const char* service = "29228";

class Lookup : public testing::Test {
protected:
    void TearDown() override { unsetenv("YUBA_KEY"); }

    static Info locate(const char* node, uint64_t flags) {
        fi_info* info = nullptr;
        fi_getinfo(FI_VERSION(1, 17), node, service, flags, hints_for(FI_MSG).get(), &info);
        return Info(info);
    }
    void serve() {
        rig.info = locate(nullptr, FI_SOURCE);
        server = rig.make_node();
    }
    // What the provider says as it fails to find the service.
    std::string complaint() {
        testing::internal::CaptureStderr();
        EXPECT_EQ(fi_av_insertsvc(rig.addresses.get(), "127.0.0.1", service, nullptr, 0, nullptr), 0);
        return testing::internal::GetCapturedStderr();
    }

    Rig rig{{.threading = FI_THREAD_SAFE}};
    Node server;
};

TEST_F(Lookup, FindsTheSamePeerAsItsNameEvenIfThatComesLater) {
    for (const char* key : {"", "sixteen characters and more"}) {
        setenv("YUBA_KEY", key, 1);
        const Info client = locate("127.0.0.1", 0);
        ASSERT_TRUE(client);
        fi_addr_t found = FI_ADDR_NOTAVAIL;
        {
            const std::jthread asker(
                [&] { fi_av_insert(rig.addresses.get(), client->dest_addr, 1, &found, 0, nullptr); });
            serve();
        }
        EXPECT_EQ(found, rig.insert(server.name));
        server.endpoint.reset();
    }
}

TEST_F(Lookup, TellsNobodyWithAnotherKey) {
    setenv("YUBA_KEY", "the key of the server", 1);
    serve();
    setenv("YUBA_KEY", "the key of a stranger", 1);
    EXPECT_NE(complaint().find("cannot find service 29228 at 127.0.0.1: it has another YUBA_KEY"), std::string::npos);
}

TEST_F(Lookup, NeedsAGoodKeyBeyondThisHost) {
    testing::internal::CaptureStderr();
    EXPECT_FALSE(locate("192.0.2.1", FI_NUMERICHOST));
    setenv("YUBA_KEY", "short", 1);
    EXPECT_FALSE(locate("192.0.2.1", FI_NUMERICHOST));
    const std::string said = testing::internal::GetCapturedStderr();
    EXPECT_NE(said.find("needs the same secret in YUBA_KEY"), std::string::npos);
    EXPECT_NE(said.find("YUBA_KEY must have at least 16 characters"), std::string::npos);
}

}  // namespace
}  // namespace yuba::test
