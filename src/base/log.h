/* Lines on standard error, each written whole and marked with the rank. */
#ifndef WEFT_BASE_LOG_H
#define WEFT_BASE_LOG_H

enum weft_log_level { WEFT_LOG_ERROR, WEFT_LOG_WARNING, WEFT_LOG_INFO, WEFT_LOG_DEBUG };

/* Prints if WEFT_LOG_LEVEL allows. */
__attribute__((format(printf, 2, 3))) void weft_log(enum weft_log_level level, const char *format,
                                                    ...);

/* Prints a line that the user asked for, whatever the level. */
__attribute__((format(printf, 1, 2))) void weft_report(const char *format, ...);

/* The rank that lines and error details name; -1 until it is known. */
void weft_log_set_rank(int rank);
int weft_log_rank(void);

#endif
