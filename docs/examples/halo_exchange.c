/* Diffusion on a ring-shaped grid, split by columns. Before each step a rank puts its edge columns
 * into its neighbours' halos. A layout describes a column, and only neighbours synchronize. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

enum { ROWS = 64, COLUMNS = 16, WIDTH = COLUMNS + 2, STEPS = 40 };

static void check(weft_status status) {
    if (status == WEFT_OK) return;
    fprintf(stderr, "%s\n", weft_error_detail());
    weft_exit(1);
}

static double first_value(int row, int column) { return (row * 31 + column * 17) % 101; }

/* One step on a grid whose first and last columns are halos. */
static void diffuse(double *grid, int width) {
    double *old = malloc(sizeof *old * ROWS * (size_t)width);
    if (!old) weft_exit(1);
    memcpy(old, grid, sizeof *old * ROWS * (size_t)width);
    for (int row = 1; row < ROWS - 1; row++)
        for (int at = row * width + 1; at < (row + 1) * width - 1; at++)
            grid[at] = (old[at - 1] + old[at + 1] + old[at - width] + old[at + width]) / 4;
    free(old);
}

static void exchange(weft_window *window, const double *grid, weft_shape column) {
    int left = (weft_rank() + weft_size() - 1) % weft_size();
    int right = (weft_rank() + 1) % weft_size();
    int neighbours[2] = {left, right};
    size_t count = left == right ? 1 : 2;
    check(weft_post(window, neighbours, count, 0));
    check(weft_start(window, neighbours, count, 0));
    check(weft_put_shaped(window, left, WIDTH - 1, column, &grid[1], column, NULL));
    check(weft_put_shaped(window, right, 0, column, &grid[COLUMNS], column, NULL));
    check(weft_complete(window));
    check(weft_post_wait(window));
}

/* Computes the whole grid alone, and counts the cells in which this rank's part differs. */
static int count_wrong(const double *grid) {
    int width = weft_size() * COLUMNS + 2;
    double *whole = calloc(ROWS * (size_t)width, sizeof *whole);
    if (!whole) weft_exit(1);
    for (int at = 0; at < ROWS * width; at++) whole[at] = first_value(at / width, at % width);
    for (int step = 0; step < STEPS; step++) {
        for (int at = 0; at < ROWS * width; at += width) {
            whole[at] = whole[at + width - 2];
            whole[at + width - 1] = whole[at + 1];
        }
        diffuse(whole, width);
    }
    int wrong = 0;
    for (int row = 0; row < ROWS; row++)
        for (int i = 1; i <= COLUMNS; i++)
            wrong += grid[row * WIDTH + i] != whole[row * width + weft_rank() * COLUMNS + i];
    free(whole);
    return wrong;
}

int main(void) {
    weft_window_options options = {.struct_size = sizeof options,
                                   .displacement_unit = sizeof(double)};
    weft_window *window;
    weft_layout *column;
    double *grid;
    check(weft_init(NULL));
    check(
        weft_window_allocate(weft_world(), sizeof *grid * ROWS * WIDTH, &options, &grid, &window));
    check(weft_layout_strided(ROWS, 1, sizeof *grid * WIDTH, weft_layout_of(WEFT_DOUBLE), &column));
    for (int at = 0; at < ROWS * WIDTH; at++)
        grid[at] = first_value(at / WIDTH, weft_rank() * COLUMNS + at % WIDTH);

    for (int step = 0; step < STEPS; step++) {
        exchange(window, grid, (weft_shape){1, column});
        diffuse(grid, WIDTH);
    }

    int wrong = count_wrong(grid);
    check(weft_allreduce(weft_world(), &wrong, &wrong, 1, WEFT_INT32, WEFT_SUM));
    if (weft_rank() == 0) printf("%d steps, %d wrong\n", STEPS, wrong);
    check(weft_layout_free(&column));
    check(weft_window_free(&window));
    check(weft_finalize());
    return wrong != 0;
}
