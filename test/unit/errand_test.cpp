#include "endpoint/errand.h"

#include <deque>
#include <mutex>

#include "transfers.h"

namespace yuba::test {
namespace {

using endpoint::Endpoint;
using endpoint::Threading;

constexpr uint64_t question_key = 1;
constexpr uint64_t answer_key = 2;

// Sends a number of messages back to where they came from. Each step needs the one before it.
class Echo final : public endpoint::Errand {
public:
    Echo(Endpoint& own, const link::Address& asker) : own_(own), asker_(asker) { own_.attach(*this); }
    Echo(const Echo&) = delete;
    Echo& operator=(const Echo&) = delete;
    ~Echo() { own_.detach(*this); }

    void expect(size_t messages, size_t size) {
        {
            const std::scoped_lock lock(mutex_);
            size_ = size;
            remaining_ = messages;
        }
        own_.note_errand();
    }

    bool advance() noexcept override {
        const std::unique_lock lock(mutex_, std::try_to_lock);
        if (!lock || remaining_ == 0) return false;
        if (questions_.size() == answered_) return await_question(), true;
        if (!questions_.back().finished) return false;
        if (answers_.size() == answered_) return answer(questions_.back().bytes), true;
        if (!answers_.back().finished) return false;
        ++answered_;
        --remaining_;
        return true;
    }
    [[nodiscard]] bool has_work() const noexcept override { return remaining_ != 0; }

private:
    void await_question() {
        Incoming& question = questions_.emplace_back(Bytes(size_));
        question.pattern = {.source = &own_.peer(asker_), .key = question_key};
        question.for_errand = true;
        if (own_.receive(question)) question.on_finished();
    }
    void answer(const Bytes& bytes) {
        Outgoing& answer = answers_.emplace_back(bytes);
        answer.peer = &own_.peer(asker_);
        answer.envelope.key = answer_key;
        answer.for_errand = true;
        if (own_.try_send(*answer.peer, answer.envelope, bytes) || own_.send(answer)) answer.on_finished();
    }

    Endpoint& own_;
    link::Address asker_;
    std::mutex mutex_;
    std::atomic<size_t> remaining_ = 0;
    size_t size_ = 0;
    size_t answered_ = 0;
    std::deque<Incoming> questions_;
    std::deque<Outgoing> answers_;
};

class Errands : public WithSockets, public testing::WithParamInterface<std::tuple<const char*, Threading>> {
protected:
    void SetUp() override {
        WithSockets::SetUp();
        if (IsSkipped()) return;
        const auto [shared_memory, threading] = GetParam();
        const Settings settings = settings_with({{"shared_memory", shared_memory}});
        echo.emplace(busy.emplace(settings, threading), asker.emplace(settings, threading).address());
    }

    template <typename Meanwhile>
    void expect_echoes(size_t messages, size_t size, Meanwhile meanwhile) {
        echo->expect(messages, size);
        for (size_t message = 0; message < messages; ++message) {
            Incoming answer{Bytes(size)};
            answer.pattern.key = answer_key;
            if (asker->receive(answer)) answer.on_finished();
            Outgoing question(random.bytes(size));
            ask(question, question_key);
            await("an echo", [&] { return asker->progress(), meanwhile(), question.finished && answer.finished; });
            EXPECT_TRUE(answer.bytes == question.bytes);
        }
        await("the errand's end", [&] { return asker->progress(), meanwhile(), !echo->has_work(); });
    }
    void ask(Outgoing& question, uint64_t key) {
        question.peer = &asker->peer(busy->address());
        question.envelope.key = key;
        if (asker->send(question)) question.on_finished();
    }

    Random random{7};
    std::optional<Endpoint> asker;
    std::optional<Endpoint> busy;
    std::optional<Echo> echo;
};

TEST_P(Errands, AdvanceWhileTheApplicationIsAway) {
    for (const size_t size : {8, 300'000}) expect_echoes(3, size, [] {});
}

TEST_P(Errands, LeaveOtherOperationsToTheApplication) {
    constexpr uint64_t own_key = 3;
    Incoming own{Bytes(8)};
    own.pattern.key = own_key;
    ASSERT_FALSE(busy->receive(own));
    Outgoing earlier(random.bytes(8));
    ask(earlier, own_key);
    expect_echoes(1, 8, [] {});
    EXPECT_FALSE(own.finished);
    busy->progress();
    EXPECT_TRUE(own.finished);
    EXPECT_EQ(own.bytes, earlier.bytes);
}

TEST_P(Errands, AreSharedWithAnApplicationThatComesAndGoes) {
    expect_echoes(20, 100, [&] {
        if (!random.one_in(2000)) return;
        busy->progress();
        echo->advance();
    });
}

INSTANTIATE_TEST_SUITE_P(Links, Errands,
                         testing::Combine(testing::Values("on", "off"),
                                          testing::Values(Threading::one_at_a_time, Threading::concurrent)));

}  // namespace
}  // namespace yuba::test
