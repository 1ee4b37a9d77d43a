#include "trial.h"

#include <sstream>

namespace yuba::test {
namespace {

bool has_each(Holding holding) { return holding == Holding::root_each || holding == Holding::all_each; }

bool counts_reliably() {
    int level = 0;
    MPI_Query_thread(&level);
    return route() != Route::stock && level != MPI_THREAD_MULTIPLE;
}

// Both buffers of a reduction share a type, which its function must be able to walk.
Shape shape_for_reduction(const Case& wanted) {
    if (!wanted.element->takes_derived_types || wanted.send_shape > Shape::strided) return Shape::plain;
    const bool has_counts = wanted.kind == Kind::reduce_scatter;
    return has_counts && wanted.send_shape >= Shape::lump ? Shape::spaced : wanted.send_shape;
}

}  // namespace

Trial::Trial(Case wanted, MPI_Comm comm)
    : case_(std::move(wanted)),
      traits_(traits_of(case_.kind)),
      comm_(comm),
      rank_(rank_in(comm)),
      ranks_(size_of(comm)),
      in_place_(case_.in_place && traits_.sending != Holding::none && (!traits_.has_root() || rank_ == case_.root)),
      data_seed_(scramble(case_.seed)) {
    if (traits_.reduces()) {
        case_.send_shape = case_.receive_shape = shape_for_reduction(case_);
        case_.jumbled = false;
    }
    const bool scatters = traits_.sending == Holding::root_each;
    if (!in_place_ || scatters) make_buffer(send_, traits_.sending, true);
    if (in_place_ && traits_.reduces())
        make_buffer(receive_, traits_.sending, true);
    else if (!in_place_ || !scatters)
        make_buffer(receive_, traits_.receiving, false);
    if (case_.form == Form::persistent) make_call();
}

Trial::~Trial() {
    if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
}

bool Trial::holds(Holding holding) const {
    return holding == Holding::all_one || holding == Holding::all_each ||
           (holding != Holding::none && rank_ == case_.root);
}

int Trial::items_between(int from, int to) const {
    if (traits_.listing == Listing::regular) return case_.items;
    if (!has_each(traits_.sending)) to = from;
    if (!has_each(traits_.receiving)) from = to;
    if (case_.in_place && from > to) std::swap(from, to);
    if (case_.uneven) return case_.uneven(from, to);
    const uint64_t bits = scramble(case_.seed + from * ranks_ + to) >> 32;
    return bits % 4 == 0 ? 0 : bits % 4 == 1 ? case_.items : static_cast<int>(bits / 4 % (case_.items + 1));
}

void Trial::make_buffer(std::optional<Buffer>& buffer, Holding holding, bool sends) {
    if (!holds(holding)) return;
    std::vector<int> items(has_each(holding) ? ranks_ : 1);
    for (int peer = 0; peer < std::ssize(items); ++peer)
        items[peer] = sends ? items_between(rank_, peer) : items_between(peer, rank_);
    buffer.emplace(*case_.element, sends ? case_.send_shape : case_.receive_shape, items,
                   has_each(holding) ? traits_.listing : Listing::regular, case_.jumbled);
}

Bytes Trial::block_between(int from, int to) const {
    const size_t items = items_between(from, to);
    if (!has_each(traits_.sending)) to = 0;
    if (!traits_.reduces()) return payload(items * case_.element->extent, data_seed_ + from * ranks_ + to);
    size_t first = 0;
    for (int earlier = 0; earlier < to; ++earlier) first += items_between(from, earlier);
    return case_.element->draw({data_seed_, from, ranks_, first, items});
}

Bytes Trial::reduction_for(int to) const {
    std::vector<Bytes> contributions(case_.kind == Kind::scan ? to + 1 : case_.kind == Kind::exscan ? to : ranks_);
    for (int from = 0; from < std::ssize(contributions); ++from) contributions[from] = block_between(from, to);
    return contributions.empty() ? Bytes() : case_.element->fold(contributions);
}

void Trial::make_call() {
    Arguments arguments{.comm = comm_, .op = case_.element->op, .root = case_.root};
    if (send_) arguments.send = send_->side();
    if (receive_) arguments.receive = receive_->side();
    if (in_place_ && traits_.reduces()) arguments.send = arguments.receive;
    if (in_place_) (send_ ? arguments.receive : arguments.send).buffer = MPI_IN_PLACE;
    // Open MPI refuses a root whose two buffers are equal, even if both are empty.
    if (case_.kind == Kind::reduce && case_.items == 0 && receive_) arguments.receive.buffer = this;
    request = call(case_.kind, case_.form, arguments);
    if (route() == Route::stock && case_.form == Form::persistent) return;  // it would use the types after that
    if (send_) send_->free_types();
    if (receive_) receive_->free_types();
}

void Trial::prepare() {
    data_seed_ = scramble(data_seed_);
    if (send_) send_->reset(data_seed_ - 1 - rank_);
    if (receive_) receive_->reset(~data_seed_ + rank_);
    if (case_.kind == Kind::bcast && rank_ == case_.root) receive_->put(0, block_between(rank_, 0));
    if (holds(traits_.sending)) {
        Buffer& source = send_ ? *send_ : *receive_;
        if (has_each(traits_.sending)) {
            for (int to = 0; to < ranks_; ++to) source.put(to, block_between(rank_, to));
        } else {
            source.put(in_place_ && has_each(traits_.receiving) ? rank_ : 0, block_between(rank_, 0));
        }
    }
    if (send_) send_->set_writable(false);
    if (case_.kind == Kind::bcast && rank_ == case_.root) receive_->set_writable(false);
    counted_before_ = counter("collectives");
}

void Trial::start() {
    prepare();
    if (case_.form == Form::persistent)
        MPI_Start(&request);
    else
        make_call();
}

void Trial::expect_results() {
    if (traits_.reduces()) {
        const bool is_partly_undefined =
            in_place_ ? has_each(traits_.sending) : case_.kind == Kind::exscan && rank_ == 0;
        if (is_partly_undefined || case_.element->moves_padding) receive_->forgive();
        receive_->expect(0, reduction_for(rank_));
    } else if (has_each(traits_.receiving)) {
        for (int from = 0; from < ranks_; ++from) receive_->expect(from, block_between(from, rank_));
    } else {
        receive_->expect(0, block_between(case_.root, rank_));
    }
}

void Trial::finish() {
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    // Whoever still reads the send buffer gets noise.
    if (send_) send_->reset(0);
    if (receive_) {
        expect_results();
        if (const auto offset = receive_->find_difference())
            ADD_FAILURE() << description() << " is wrong at byte " << *offset;
    }
    // Open MPI answers some calls itself, if they have nothing to move.
    const bool moves_data = ranks_ > 1 && items_between(rank_, rank_) > 0;
    if (moves_data && counts_reliably() && counter("collectives") <= counted_before_)
        ADD_FAILURE() << "Yuba did not run " << description();
}

std::string Trial::description() const {
    std::array<char, MPI_MAX_OBJECT_NAME> type{};
    int length = 0;
    MPI_Type_get_name(case_.element->type, type.data(), &length);
    std::ostringstream text;
    text << std::array{"blocking ", "nonblocking ", "persistent "}.at(static_cast<size_t>(case_.form)) << traits_.name
         << " of " << case_.items << ' ' << type.data() << (case_.in_place ? " in place" : "")
         << (case_.jumbled ? ", jumbled" : "") << ", on rank " << rank_ << " of " << ranks_ << " with root "
         << case_.root << ", operation " << MPI_Op_c2f(case_.element->op) << " and shapes "
         << static_cast<int>(case_.send_shape) << " and " << static_cast<int>(case_.receive_shape);
    return text.str();
}

int effort() { return std::getenv("TEST_THOROUGH") == nullptr ? 1 : 10; }

void CollectiveTest::run(const Case& wanted, MPI_Comm over) {
    Trial trial(wanted, over);
    for (int round = 0; round < (wanted.form == Form::persistent ? 2 : 1); ++round) {
        trial.start();
        trial.finish();
    }
}

void CollectiveTest::run_in_every_form(Case wanted) const {
    for (const Form form : forms) {
        wanted.form = form;
        ++wanted.seed;
        run(wanted);
    }
}

Case CollectiveTest::any_case(Kind kind, int bytes, MPI_Comm over) {
    const std::array elements = {&octets(), &ints(), &doubles(), &records(), &numerals()};
    Case drawn{.kind = kind, .form = forms.at(random() % forms.size())};
    drawn.element = elements.at(random() % elements.size());
    if (drawn.element == &octets() && bytes > 100 * kib) drawn.element = &ints();  // quicker to check
    drawn.items = static_cast<int>((bytes + drawn.element->extent - 1) / drawn.element->extent);
    drawn.root = static_cast<int>(random() % size_of(over));
    drawn.in_place = random() % 3 == 0;
    drawn.jumbled = random() % 2 == 0;
    drawn.seed = random();
    if (random() % 2 == 0) {
        const uint64_t bits = scramble(drawn.seed + (traits_of(kind).reduces() ? 0 : rank_in(over)));
        drawn.send_shape = static_cast<Shape>((bits >> 48) % shape_count);
        drawn.receive_shape = static_cast<Shape>((bits >> 32 & 0xffff) % shape_count);
    }
    return drawn;
}

}  // namespace yuba::test
