/* Shared memory in which each thread's stores wait in a buffer. Stores to different words leave it
 * in any order, unless one is a release. A thread reads its own buffered stores.
 *
 * A model defines WORDS and THREADS first and then declares its THREADS threads before any other
 * process. */

#define BUFFER_SIZE 4

typedef Buffer {
    byte count;
    byte address[BUFFER_SIZE];
    byte value[BUFFER_SIZE];
    bool is_release[BUFFER_SIZE]
};

byte memory[WORDS];
Buffer buffer[THREADS];
hidden byte at;

#define me (_pid - THREADS)
#define mine buffer[me]
#define RELAXED false
#define RELEASE true

inline store(word, new, order) {
    d_step {
        mine.count < BUFFER_SIZE;
        mine.address[mine.count] = word;
        mine.value[mine.count] = new;
        mine.is_release[mine.count] = order;
        mine.count++
    }
}

#define holds(i, word) (mine.count > i && mine.address[i] == (word))
#define load(word) (holds(3, word) -> mine.value[3] : (holds(2, word) -> mine.value[2] : \
                   (holds(1, word) -> mine.value[1] : (holds(0, word) -> mine.value[0] : \
                    memory[word]))))

/* As a statement, a full fence. At the head of an atomic step on `memory`, it makes the step a
 * sequentially consistent read-modify-write. */
#define fence (mine.count == 0)

#define differ(t, i, j) (j >= i || buffer[t].address[j] != buffer[t].address[i])
#define may_leave(t, i) (buffer[t].count > i && \
                         (i == 0 || !buffer[t].is_release[i]) && \
                         differ(t, i, 0) && differ(t, i, 1) && differ(t, i, 2))

inline drain(t, i) {
    d_step {
        may_leave(t, i);
        memory[buffer[t].address[i]] = buffer[t].value[i];
        buffer[t].count--;
        for (at : i .. buffer[t].count - 1) {
            buffer[t].address[at] = buffer[t].address[at + 1];
            buffer[t].value[at] = buffer[t].value[at + 1];
            buffer[t].is_release[at] = buffer[t].is_release[at + 1]
        }
        at = buffer[t].count;
        buffer[t].address[at] = 0;
        buffer[t].value[at] = 0;
        buffer[t].is_release[at] = false
    }
}

active [THREADS] proctype buffers() {
end:
    do
    :: drain(_pid, 0)
    :: drain(_pid, 1)
    :: drain(_pid, 2)
    :: drain(_pid, 3)
    od
}
