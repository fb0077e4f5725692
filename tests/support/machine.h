/* Puts the process anywhere in a made-up machine, however few CPUs the real one has. */
#ifndef TESTS_SUPPORT_MACHINE_H
#define TESTS_SUPPORT_MACHINE_H

/* `shape` is a synthetic topology of hwloc. From now on all threads seem bound to these CPUs. */
void pretend_machine(const char *shape, int first_cpu, int last_cpu);

#endif
