#include "folder.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

const char *in_own_folder(char path[PATH_MAX], const char *name) {
    Dl_info self = {.dli_fname = ""};
    dladdr((void *)in_own_folder, &self);
    const char *slash = strrchr(self.dli_fname, '/');
    snprintf(path, PATH_MAX, "%.*s%s", slash ? (int)(slash + 1 - self.dli_fname) : 0,
             self.dli_fname, name);
    return path;
}
