#include "stall/watch.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace yuba::stall {
namespace {

constexpr size_t kept_accounts = 64;

Watch::Duration head_start_of_lower_ranks(int rank, int ranks, Watch::Duration patience) {
    constexpr Watch::Duration most_for_each(200);
    return std::min(most_for_each * rank, patience / 4 * rank / ranks);
}

}  // namespace

Watch::Watch(int rank, int ranks, Duration patience, Duration answer_time)
    : rank_(rank),
      ranks_(ranks),
      patience_(patience + head_start_of_lower_ranks(rank, ranks, patience)),
      answer_time_(answer_time) {}

Watch::Handle Watch::open(Identity identity, const Roster& roster) {
    const std::scoped_lock lock(mutex_);
    return open_.emplace(open_.end(), identity, roster);
}

void Watch::close(Handle account) {
    const std::scoped_lock lock(mutex_);
    account->roster = nullptr;
    closed_.splice(closed_.begin(), open_, account);
    if (closed_.size() > kept_accounts) closed_.pop_back();
}

std::optional<Question> Watch::look(Duration elapsed) {
    const std::scoped_lock lock(mutex_);
    if (inquiry_) inquiry_->lasted += elapsed;
    Account* stalled = nullptr;
    for (Account& account : open_) {
        const uint64_t call = account.ledger.unfinished();
        const bool is_the_same = std::exchange(account.watched_call, call) == call;
        account.waited = is_the_same && call > account.explained_call ? account.waited + elapsed : Duration();
        if (account.waited >= patience_ && (stalled == nullptr || account.waited > stalled->waited)) stalled = &account;
    }
    if (stalled == nullptr || inquiry_) return std::nullopt;
    return begin_inquiry(*stalled);
}

Question Watch::begin_inquiry(Account& stalled) {
    // Whoever has not arrived in a call that this rank has forgotten has not arrived in the later ones either.
    const uint64_t entered = stalled.ledger.entered();
    const uint64_t call = std::max(stalled.watched_call, entered - std::min(entered, Ledger::remembered / 2));
    const Question question{++inquiries_, stalled.identity, call};

    const Name name = stalled.roster->name();
    Findings findings{.communicator = std::string(name.data(), strnlen(name.data(), name.size())),
                      .job_ranks = stalled.roster->job_ranks(),
                      .waited = std::chrono::round<std::chrono::seconds>(stalled.waited)};
    findings.rank = static_cast<int>(std::ranges::find(findings.job_ranks, rank_) - findings.job_ranks.begin());
    inquiry_ = {question, std::move(findings), std::vector<Answer>(ranks_), ranks_ - 1};
    inquiry_->answers[rank_] = state(question);
    calls_when_asking_ = calls_entered();
    count_all_as_explained();
    return question;
}

Answer Watch::answer(int asker, const Question& question) {
    const std::scoped_lock lock(mutex_);
    Answer answer = state(question);
    if (inquiry_ && !inquiry_->has_yielded) answer.claim = Claim::asking;
    if (has_reported(question.ledger)) answer.claim = Claim::reported;
    if (inquiry_ && asker < rank_) inquiry_->has_yielded = true;
    count_all_as_explained();
    return answer;
}

Answer Watch::state(const Question& question) const {
    Answer answer{.inquiry = question.inquiry, .standing = Standing::unacquainted};
    for (const Account& account : open_) {
        const std::optional<Signature> call = account.ledger.signature_of(account.ledger.unfinished());
        if (!call || call->form != Form::blocking) continue;
        answer.blocked_in = *call;
        answer.blocked_on = account.roster->name();
    }
    for (const std::list<Account>* accounts : {&open_, &closed_}) {
        const auto account = std::ranges::find(*accounts, question.ledger, &Account::identity);
        if (account == accounts->end()) continue;
        if (account->ledger.entered() < question.call) {
            answer.standing = accounts == &open_ ? Standing::absent : Standing::absent_and_freed;
        } else if (const std::optional<Signature> signature = account->ledger.signature_of(question.call)) {
            answer.standing = Standing::arrived;
            answer.signature = *signature;
        } else {
            answer.standing = Standing::long_past;
        }
        break;
    }
    return answer;
}

// A request that stays open while the rank goes on must not hide every later stall.
bool Watch::has_reported(Identity asked_about) const {
    const bool has_gone_on = calls_entered() != calls_when_asking_;
    return std::ranges::any_of(open_, [&](const Account& account) {
        return account.reported_call != 0 && account.reported_call == account.ledger.unfinished() &&
               (account.identity == asked_about || !has_gone_on);
    });
}

uint64_t Watch::calls_entered() const {
    uint64_t calls = 0;
    for (const Account& account : open_) calls += account.ledger.entered();
    return calls;
}

void Watch::count_all_as_explained() {
    for (Account& account : open_) account.explained_call = account.ledger.unfinished();
}

void Watch::note(int rank, const Answer& answer) {
    const std::scoped_lock lock(mutex_);
    if (!inquiry_ || answer.inquiry != inquiry_->question.inquiry || rank < 0 || rank >= ranks_) return;
    inquiry_->answers[rank] = answer;
    --inquiry_->awaited;
    if (answer.claim == Claim::reported || (answer.claim == Claim::asking && rank < rank_))
        inquiry_->has_yielded = true;
}

std::optional<std::string> Watch::take_report() {
    const std::scoped_lock lock(mutex_);
    if (!inquiry_ || (inquiry_->awaited > 0 && inquiry_->lasted < answer_time_)) return std::nullopt;
    Inquiry inquiry = *std::exchange(inquiry_, std::nullopt);
    if (inquiry.has_yielded) return std::nullopt;
    if (const auto account = std::ranges::find(open_, inquiry.question.ledger, &Account::identity);
        account != open_.end())
        account->reported_call = account->explained_call;
    for (const int job_rank : inquiry.findings.job_ranks)
        inquiry.findings.answers.push_back(job_rank < 0 ? Answer{.standing = Standing::foreign}
                                                        : inquiry.answers[job_rank]);
    return describe(inquiry.findings);
}

}  // namespace yuba::stall
