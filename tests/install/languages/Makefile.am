bin_PROGRAMS = ring_c ring_cxx ring_fortran
ring_c_SOURCES = ring.c
ring_cxx_SOURCES = ring.cpp
ring_fortran_SOURCES = ring.f90
# Flags of their own give the three objects different names.
ring_c_CFLAGS = -O
ring_cxx_CXXFLAGS = -O
