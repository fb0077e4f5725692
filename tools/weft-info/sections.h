/* The parts of weft-info's output. */
#ifndef WEFT_INFO_SECTIONS_H
#define WEFT_INFO_SECTIONS_H

#include "weft/common.h"

void print_providers(void);
void print_topology(void);
void print_settings(void);
void print_settings_page(void);

/* Collective over a running job; rank 0 prints. */
weft_status print_routes(void);

#endif
