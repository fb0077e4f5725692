project('ring', 'c', 'cpp', 'fortran')
executable('ring_c', 'ring.c', dependencies: dependency('mpi', language: 'c'))
executable('ring_cxx', 'ring.cpp', dependencies: dependency('mpi', language: 'cpp'))
executable('ring_fortran', 'ring.f90', dependencies: dependency('mpi', language: 'fortran'))
