// A region that ends with its scope, also when an exception passes.
#include <algorithm>
#include <string>
#include <vector>

#include <xtrace/marks.h>

struct Region {
    explicit Region(const std::string &name)
    {
        XTRACE_BEGIN_N(name.data(), name.size());
    }
    ~Region()
    {
        XTRACE_END();
    }
    Region(const Region &) = delete;
    Region &operator=(const Region &) = delete;
};

int main()
{
    std::vector<unsigned> numbers;

    for (int round = 0; round < 3; round++) {
        Region fill("fill");
        for (unsigned i = 0; i < 1000; i++)
            numbers.push_back(i * 7919 % 1009);

        Region sort("sort");
        std::sort(numbers.begin(), numbers.end());
    }
    return numbers.front() != 0;
}
