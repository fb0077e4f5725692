#include "dispatch/cases.h"

int main(int argc, char **argv) {
    static const struct rank_case cases[] = {
        {"arguments", test_arguments},
        {"payloads", test_payloads},
        {"order", test_order},
        {"late_registration", test_late_registration},
        {"any_thread", test_any_thread},
        {"flood", test_flood},
        {"sleeping", test_sleeping},
        {"refusals", test_refusals},
        {0},
    };
    return run_rank_cases(argc, argv, cases, WEFT_THREAD_SINGLE);
}
