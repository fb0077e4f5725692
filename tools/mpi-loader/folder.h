/* The folder of the front end, which also holds the libraries that weftrun preloads. */
#ifndef WEFT_LOADER_FOLDER_H
#define WEFT_LOADER_FOLDER_H

#include <limits.h>

/* Writes the path of a file in it, and returns `path`. */
const char *in_own_folder(char path[PATH_MAX], const char *name);

#endif
