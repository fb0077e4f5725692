#ifndef TESTS_PROVIDERS_DEVICE_CALLS_H
#define TESTS_PROVIDERS_DEVICE_CALLS_H

#include <stdint.h>

/* Stays 0 without an RDMA device. */
extern uint64_t device_registrations;

#endif
