AC_INIT([ring], [1])
AM_INIT_AUTOMAKE([foreign])
AX_PROG_CC_MPI([true])
AX_PROG_CXX_MPI([true])
AX_PROG_FC_MPI([true])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
