/* A library with no code, whose soname is Debian's name for MPICH and which needs the front end.
 * While it is loaded, the loader looks for no other libmpich.so.12. */
typedef int nothing;
