// The threads that share large copies and conversions.
#include "support.hpp"

extern "C" {
#include "frame/pool.h"
}

#include <algorithm>
#include <atomic>
#include <functional>
#include <future>
#include <thread>

namespace
{

constexpr size_t item_size = 1024;

struct Pool {
    opn_pool pool{};

    explicit Pool(int polling_count)
    {
        opn_pool_allow_polling(&pool, polling_count);
        REQUIRE_OK(opn_pool_grow(&pool, 100 << 20, &error));
    }
    Pool(const Pool &) = delete;
    ~Pool() { opn_pool_stop(&pool); }

    using Work = std::function<void(size_t, size_t)>;

    void run(size_t bytes, const Work &work)
    {
        opn_pool_run(
            &pool, [](const void *user, size_t first, size_t end) { (*static_cast<const Work *>(user))(first, end); },
            &work, bytes / item_size, item_size);
    }

    size_t count_pieces(size_t bytes)
    {
        std::atomic<size_t> count{0};
        run(bytes, [&](size_t, size_t) { count++; });
        return count;
    }

    // A task that has been running for a while makes the pool busy, however slow the machine is.
    size_t count_pieces_while_busy(size_t bytes)
    {
        size_t count = 0;
        run(OPN_PIECE_SIZE, [&](size_t first, size_t) {
            if (first)
                return;
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
            count = count_pieces(bytes);
        });
        return count;
    }
};

} // namespace

TEST_SUITE("stream pool [threads]")
{
    TEST_CASE("each item is done once, and before the call returns")
    {
        for (const int polling_count : {0, 1, int(OPN_MAX_HELPERS)}) {
            Pool pool(polling_count);
            const auto count_mistakes = [&pool] {
                size_t mistakes = 0;
                for (size_t count = 0; count < 3000; count += 13) {
                    std::vector<int> visits(count);
                    pool.run(count * item_size, [&](size_t first, size_t end) {
                        std::for_each(visits.data() + first, visits.data() + end, [](int &each) { each++; });
                        std::this_thread::yield();
                    });
                    mistakes += count - size_t(std::count(visits.begin(), visits.end(), 1));
                }
                return mistakes;
            };
            std::future<size_t> others[] = {std::async(std::launch::async, count_mistakes),
                                            std::async(std::launch::async, count_mistakes)};
            CHECK(count_mistakes() + others[0].get() + others[1].get() == 0);
        }
    }

    TEST_CASE("small tasks are shared only by a busy pool whose threads may poll")
    {
        const size_t bytes = 4 * size_t(OPN_SMALL_PIECE_SIZE);
        Pool polling(2), sleeping(0);
        CHECK(polling.count_pieces(bytes) == 1);
        CHECK(polling.count_pieces_while_busy(bytes) == 4);
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        CHECK(polling.count_pieces(bytes) == 1);
        CHECK(sleeping.count_pieces_while_busy(bytes) == 1);
        CHECK(sleeping.count_pieces(4 * size_t(OPN_PIECE_SIZE)) == 4);
    }
}
