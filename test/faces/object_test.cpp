// What the provider offers, and its objects apart from their messages.
#include <poll.h>
#include <rdma/fi_atomic.h>
#include <rdma/fi_collective.h>
#include <rdma/fi_rma.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <span>
#include <string>
#include <thread>

#include "rig.h"

namespace yuba::test {
namespace {

TEST(Info, AdvertisesExactlyWhatTheseTestsCover) {
    const Info info = query(hints_for(0));
    ASSERT_TRUE(info);
    EXPECT_EQ(info->next, nullptr) << "no provider may be layered on Yuba";
    EXPECT_EQ(info->caps, FI_MSG | FI_TAGGED | FI_SEND | FI_RECV | FI_DIRECTED_RECV | FI_SOURCE | FI_LOCAL_COMM |
                              FI_REMOTE_COMM | FI_MULTI_RECV | FI_RMA | FI_ATOMIC | FI_READ | FI_WRITE |
                              FI_REMOTE_READ | FI_REMOTE_WRITE | FI_RMA_EVENT);
    EXPECT_EQ(info->mode, 0U);
    EXPECT_STREQ(info->fabric_attr->prov_name, "yuba");
    EXPECT_EQ(info->ep_attr->type, FI_EP_RDM);
    EXPECT_GT(info->ep_attr->max_msg_size, uint64_t{1} << 32);
    EXPECT_EQ(info->ep_attr->mem_tag_format >> 63, 1U);
    EXPECT_EQ(info->domain_attr->cq_data_size, 4U);
    EXPECT_EQ(info->domain_attr->threading, FI_THREAD_DOMAIN);
}

TEST(Info, GrantsOnlyWhatIsAskedFor) {
    const Info hints = hints_for(FI_TAGGED);
    hints->domain_attr->threading = FI_THREAD_SAFE;
    hints->tx_attr->op_flags = FI_COMPLETION | FI_DELIVERY_COMPLETE;
    const Info info = query(hints);
    ASSERT_TRUE(info);
    EXPECT_EQ(info->caps & (FI_MSG | FI_TAGGED | FI_DIRECTED_RECV | FI_SOURCE), FI_TAGGED);
    EXPECT_EQ(info->domain_attr->threading, FI_THREAD_SAFE);
    EXPECT_EQ(info->tx_attr->op_flags, hints->tx_attr->op_flags);
}

TEST(Info, ServesOldVersions) {
    for (const uint32_t version : {FI_VERSION(0, 0), FI_VERSION(1, 4), FI_VERSION(1, 5)}) {
        EXPECT_TRUE(query(hints_for(FI_TAGGED), version)) << version;
    }
}

TEST(Info, DeclinesWhatItLacks) {
    for (const uint64_t cap : {FI_TRIGGER, FI_FENCE, FI_COLLECTIVE, FI_HMEM, 1ULL << 45}) {
        EXPECT_FALSE(query(hints_for(FI_MSG | cap))) << cap;
    }
    const auto demands = std::to_array<void (*)(fi_info&)>({
        [](fi_info& hints) { hints.ep_attr->type = FI_EP_MSG; },
        [](fi_info& hints) { hints.ep_attr->type = FI_EP_DGRAM; },
        [](fi_info& hints) { hints.ep_attr->tx_ctx_cnt = 2; },
        [](fi_info& hints) { hints.addr_format = FI_SOCKADDR_IN; },
        [](fi_info& hints) { hints.tx_attr->inject_size = 1 << 20; },
        [](fi_info& hints) { hints.tx_attr->msg_order = FI_ORDER_SAW; },
        [](fi_info& hints) { hints.rx_attr->comp_order = FI_ORDER_STRICT; },
        [](fi_info& hints) { hints.rx_attr->iov_limit = 100; },
        [](fi_info& hints) { hints.domain_attr->cq_data_size = 8; },
        [](fi_info& hints) { hints.domain_attr->data_progress = FI_PROGRESS_AUTO; },
        [](fi_info& hints) { hints.domain_attr->name = strdup("other"); },
        [](fi_info& hints) { hints.fabric_attr->name = strdup("other"); },
    });
    for (size_t i = 0; i < demands.size(); ++i) {
        const Info hints = hints_for(FI_MSG);
        demands[i](*hints);
        EXPECT_FALSE(query(hints)) << "demand " << i;
    }
}

TEST(Info, IsSilentUnlessNamed) {
    const Info all = query(nullptr);
    for (const fi_info* info = all.get(); info != nullptr; info = info->next) {
        EXPECT_EQ(std::strstr(info->fabric_attr->prov_name, "yuba"), nullptr);
    }
}

template <typename Table>
bool is_filled(const Table* table) {
    const std::span slots(reinterpret_cast<void* const*>(table), sizeof(Table) / sizeof(void*));
    return table->size == sizeof(Table) && std::ranges::count(slots, nullptr) == 0;
}

TEST(Objects, FillEverySlot) {
    Rig rig;
    const fid_ep& endpoint = *rig[0];
    EXPECT_TRUE(is_filled(rig.fabric->fid.ops) && is_filled(rig.fabric->ops));
    EXPECT_TRUE(is_filled(rig.domain->fid.ops) && is_filled(rig.domain->ops) && is_filled(rig.domain->mr));
    EXPECT_TRUE(is_filled(rig.addresses->ops) && is_filled(rig.nodes[0].sent->ops));
    EXPECT_TRUE(is_filled(endpoint.fid.ops) && is_filled(endpoint.ops) && is_filled(endpoint.cm));
    EXPECT_TRUE(is_filled(endpoint.msg) && is_filled(endpoint.tagged) && is_filled(endpoint.rma));
    EXPECT_TRUE(is_filled(endpoint.atomic) && is_filled(endpoint.collective));
    EXPECT_EQ(fi_write(rig[0], nullptr, 0, nullptr, 1, 0, 0, nullptr), -FI_EOPBADSTATE);
    EXPECT_EQ(fi_barrier(rig[0], 0, nullptr), -FI_ENOSYS);
    EXPECT_EQ(fi_setopt(&rig[0]->fid, FI_OPT_ENDPOINT, FI_OPT_CM_DATA_SIZE, nullptr, 0), -FI_ENOPROTOOPT);
}

TEST(Objects, CannotCloseBeforeTheirDependants) {
    Rig rig;
    for (fid_t busy : {&rig.fabric->fid, &rig.domain->fid, &rig.addresses->fid, &rig.nodes[0].sent->fid}) {
        EXPECT_EQ(fi_close(busy), -FI_EBUSY);
    }
}

TEST(Endpoint, MustBeBoundAndEnabled) {
    Rig rig;
    const auto endpoint = open(fi_endpoint, rig.domain, *rig.info);
    EXPECT_EQ(fi_enable(endpoint.get()), -FI_ENOAV);
    EXPECT_EQ(fi_ep_bind(endpoint.get(), &rig.addresses->fid, 0), 0);
    EXPECT_EQ(fi_ep_bind(endpoint.get(), &rig.addresses->fid, 0), -FI_EINVAL);
    EXPECT_EQ(fi_enable(endpoint.get()), -FI_ENOCQ);
    EXPECT_EQ(fi_ep_bind(endpoint.get(), &rig.nodes[0].sent->fid, 0), -FI_EBADFLAGS);
    EXPECT_EQ(fi_inject(endpoint.get(), "", 0, 0), -FI_EOPBADSTATE);
    EXPECT_EQ(fi_recv(endpoint.get(), nullptr, 0, nullptr, 0, nullptr), -FI_EOPBADSTATE);
    EXPECT_EQ(fi_ep_bind(rig[0], &rig.addresses->fid, 0), -FI_EOPBADSTATE);
}

TEST(Endpoint, TellsTheLengthOfItsName) {
    Rig rig;
    size_t size = 0;
    EXPECT_EQ(fi_getname(&rig[0]->fid, nullptr, &size), -FI_ETOOSMALL);
    EXPECT_EQ(size, Name().size());
}

TEST(Endpoint, FailsToOpenWithABadSetting) {
    Rig rig;
    fid_ep* endpoint = nullptr;
    setenv("FI_YUBA_GATES", "sideways", 1);
    testing::internal::CaptureStderr();
    EXPECT_LT(fi_endpoint(rig.domain.get(), rig.info.get(), &endpoint, nullptr), 0);
    EXPECT_NE(testing::internal::GetCapturedStderr().find("FI_YUBA_GATES is \"sideways\""), std::string::npos);
    unsetenv("FI_YUBA_GATES");
}

TEST(Endpoint, ClosesWithReceivesPostedAndReportsNone) {
    Rig rig;
    int context = 0;
    ASSERT_EQ(fi_trecv(rig[0], nullptr, 0, nullptr, 1, 1, 0, &context), 0);
    rig.nodes[0].endpoint.reset();
    EXPECT_TRUE(rig.stays_empty(rig.nodes[0].received));
}

TEST(Endpoint, SurvivesAForkedChildThatClosesItAndExits) {
    Rig rig;
    const auto exchange = [&] {
        ASSERT_EQ(fi_inject(rig[0], "x", 1, 1), 0);
        char letter = 0;
        ASSERT_EQ(fi_recv(rig[1], &letter, 1, nullptr, 0, nullptr), 0);
        EXPECT_EQ(rig.received(1).err, 0);
        EXPECT_EQ(letter, 'x');
    };
    exchange();
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) std::exit(fi_close(&rig[0]->fid));
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
    exchange();
}

TEST(AddressVector, CountsInsertionsAndReusesPlaces) {
    for (const fi_av_type type : {FI_AV_TABLE, FI_AV_MAP}) {
        Rig rig({.av_type = type});
        fi_addr_t index = rig.insert(rig.nodes[1].name);
        EXPECT_EQ(index, 1U);
        Name found{};
        size_t size = found.size();
        EXPECT_EQ(fi_av_remove(rig.addresses.get(), &index, 1, 0), 0);
        EXPECT_EQ(fi_av_lookup(rig.addresses.get(), index, found.data(), &size), 0);
        EXPECT_EQ(found, rig.nodes[1].name);

        EXPECT_EQ(fi_av_remove(rig.addresses.get(), &index, 1, 0), 0);
        EXPECT_EQ(fi_av_remove(rig.addresses.get(), &index, 1, 0), -FI_EINVAL);
        EXPECT_EQ(fi_av_lookup(rig.addresses.get(), index, found.data(), &size), -FI_EINVAL);
        EXPECT_EQ(fi_inject(rig[0], "", 0, index), -FI_EINVAL);

        ASSERT_EQ(rig.insert(rig.nodes.emplace_back(rig.make_node()).name), index);
        ASSERT_EQ(fi_inject(rig[0], "", 0, index), 0);
        ASSERT_EQ(fi_recv(rig[3], nullptr, 0, nullptr, FI_ADDR_UNSPEC, nullptr), 0);
        EXPECT_EQ(rig.received(3).source, 0U);
    }
}

TEST(AddressVector, RejectsABadAddressAlone) {
    Rig rig;
    const std::array<Name, 2> names = {Name{}, rig.nodes[2].name};
    std::array<fi_addr_t, 2> indices{};
    std::array<int, 2> errors{};
    EXPECT_EQ(fi_av_insert(rig.addresses.get(), names.data(), 2, indices.data(), FI_SYNC_ERR, errors.data()), 1);
    EXPECT_EQ(indices, (std::array<fi_addr_t, 2>{FI_ADDR_NOTAVAIL, 2}));
    EXPECT_EQ(errors, (std::array{FI_EINVAL, 0}));
    EXPECT_EQ(fi_av_insert(rig.addresses.get(), &names[1], 1, nullptr, 0, nullptr), 1);
}

TEST(AddressVector, DescribesAnAddress) {
    Rig rig;
    std::array<char, 8> text{};
    size_t size = text.size();
    EXPECT_STREQ(fi_av_straddr(rig.addresses.get(), rig.nodes[0].name.data(), text.data(), &size), "process");
    EXPECT_GT(size, text.size());
}

TEST(CompletionQueue, WritesEachFormatAndNoMore) {
    for (const auto& [format, size] : {std::pair{FI_CQ_FORMAT_UNSPEC, sizeof(fi_cq_entry)},
                                       {FI_CQ_FORMAT_CONTEXT, sizeof(fi_cq_entry)},
                                       {FI_CQ_FORMAT_MSG, sizeof(fi_cq_msg_entry)},
                                       {FI_CQ_FORMAT_DATA, sizeof(fi_cq_data_entry)},
                                       {FI_CQ_FORMAT_TAGGED, sizeof(fi_cq_tagged_entry)}}) {
        Rig rig({.format = format});
        std::array<char, 2> letters{};
        Bytes expected;
        for (char& letter : letters) {
            ASSERT_EQ(fi_tinjectdata(rig[0], "x", 1, 5, 1, 9), 0);
            ASSERT_EQ(fi_trecv(rig[1], &letter, 1, nullptr, 0, 9, 0, &letter), 0);
            const fi_cq_tagged_entry entry{&letter, FI_RECV | FI_TAGGED | FI_REMOTE_CQ_DATA, 1, nullptr, 5, 9};
            std::copy_n(reinterpret_cast<const unsigned char*>(&entry), size, std::back_inserter(expected));
        }
        expected.resize(3 * size, 0xee);
        rig.await([&] { return letters[1] == 'x'; });
        rig.progress();
        Bytes entries(3 * size, 0xee);
        EXPECT_EQ(fi_cq_read(rig.nodes[1].received.get(), entries.data(), 3), 2);
        EXPECT_EQ(entries, expected) << format;
    }
}

TEST(CompletionQueue, BlocksUntilACompletionASignalOrTheTimeout) {
    Rig rig({.threading = FI_THREAD_SAFE});
    fid_cq* queue = rig.nodes[1].received.get();
    fi_cq_tagged_entry entry{};
    EXPECT_EQ(fi_cq_sread(queue, &entry, 1, nullptr, 5), -FI_EAGAIN);
    {
        const std::jthread waker([&] { EXPECT_EQ(fi_cq_signal(queue), 0); });
        EXPECT_EQ(fi_cq_sread(queue, &entry, 1, nullptr, -1), -FI_EAGAIN);
    }
    ASSERT_EQ(fi_trecv(rig[1], nullptr, 0, nullptr, FI_ADDR_UNSPEC, 7, 0, nullptr), 0);
    const std::jthread sender([&] { EXPECT_EQ(fi_tinject(rig[2], "", 0, 1, 7), 0); });
    fi_addr_t source = 0;
    EXPECT_EQ(fi_cq_sreadfrom(queue, &entry, 1, &source, nullptr, -1), 1);
    EXPECT_EQ(entry.tag, 7U);
    EXPECT_EQ(source, 2U);
}

TEST(CompletionQueue, DescribesErrorsAndHasNoDescriptor) {
    Rig rig;
    fi_cq_err_entry error{};
    EXPECT_EQ(fi_cq_readerr(rig.nodes[0].sent.get(), &error, 0), -FI_EAGAIN);
    EXPECT_STREQ(fi_cq_strerror(rig.nodes[0].sent.get(), FI_ETRUNC, nullptr, nullptr, 0), fi_strerror(FI_ETRUNC));
    fi_cq_attr attributes{};
    attributes.wait_obj = FI_WAIT_FD;
    fid_cq* queue = nullptr;
    EXPECT_EQ(fi_cq_open(rig.domain.get(), &attributes, &queue, nullptr), -FI_ENOSYS);
}

TEST(EventQueue, ReturnsWhatIsWritten) {
    Rig rig;
    fi_eq_attr attributes{};
    attributes.flags = FI_WRITE;
    attributes.wait_obj = FI_WAIT_UNSPEC;
    const auto queue = open(fi_eq_open, rig.fabric, attributes);
    EXPECT_TRUE(is_filled(queue->ops));
    uint32_t kind = 0;
    fi_eq_entry entry{};
    constexpr ssize_t size = sizeof entry;
    EXPECT_EQ(fi_eq_sread(queue.get(), &kind, &entry, size, 1, 0), -FI_EAGAIN);

    const fi_eq_entry written{nullptr, nullptr, 42};
    const std::jthread writer([&] { fi_eq_write(queue.get(), FI_NOTIFY, &written, sizeof written, 0); });
    EXPECT_EQ(fi_eq_sread(queue.get(), &kind, &entry, size, -1, FI_PEEK), size);
    EXPECT_EQ(fi_eq_read(queue.get(), &kind, &entry, 1, 0), -FI_ETOOSMALL);
    EXPECT_EQ(fi_eq_read(queue.get(), &kind, &entry, size, 0), size);
    EXPECT_EQ(kind, FI_NOTIFY);
    EXPECT_EQ(entry.data, 42U);
    EXPECT_EQ(fi_eq_read(queue.get(), &kind, &entry, size, 0), -FI_EAGAIN);
}

TEST(EventQueue, ItsDescriptorIsReadableWhileItHoldsAnEvent) {
    Rig rig;
    fi_eq_attr attributes{};
    attributes.wait_obj = FI_WAIT_FD;
    const auto queue = open(fi_eq_open, rig.fabric, attributes);
    pollfd watched{-1, POLLIN, 0};
    fid_t handle = &queue->fid;
    must(fi_control(handle, FI_GETWAIT, &watched.fd));
    fi_eq_entry entry{};
    for (int written = 0; written < 2; ++written) must(fi_eq_write(queue.get(), FI_NOTIFY, &entry, sizeof entry, 0));
    for (uint32_t left = 2, kind = 0; left != 0; --left) {
        EXPECT_EQ(poll(&watched, 1, 0), 1);
        EXPECT_EQ(fi_trywait(rig.fabric.get(), &handle, 1), -FI_EAGAIN);
        must(fi_eq_read(queue.get(), &kind, &entry, sizeof entry, 0));
    }
    EXPECT_EQ(poll(&watched, 1, 0), 0);
    EXPECT_EQ(fi_trywait(rig.fabric.get(), &handle, 1), 0);
}

TEST(MemoryRegion, KeepsItsKeyInEveryForm) {
    Rig rig;
    Bytes memory(64);
    const iovec piece{memory.data(), memory.size()};
    fi_mr_attr attributes{};
    attributes.mr_iov = &piece;
    attributes.iov_count = 1;
    attributes.requested_key = 2;
    std::array<fid_mr*, 3> regions{};
    must(fi_mr_reg(rig.domain.get(), memory.data(), memory.size(), FI_SEND, 0, 0, 0, regions.data(), nullptr));
    must(fi_mr_regv(rig.domain.get(), &piece, 1, FI_RECV, 0, 1, 0, &regions[1], nullptr));
    must(fi_mr_regattr(rig.domain.get(), &attributes, 0, &regions[2]));
    for (size_t key = 0; key < regions.size(); ++key) EXPECT_EQ(fi_mr_key(Owned<fid_mr>(regions[key]).get()), key);
}

}  // namespace
}  // namespace yuba::test
