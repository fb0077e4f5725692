/* Preloaded, it makes each process say which spin time it was given. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void tell(void) {
    const char *value = getenv("WEFT_SPIN_TIME");
    fprintf(stderr, "spy: %s\n", value ? value : "unset");
}
