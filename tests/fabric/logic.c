/* The parts of the fabric transport that do no I/O. */
#include "suites.h"

int main(void) {
    return test_addresses() + test_plans() + test_order() + test_paths() + test_environment() != 0;
}
