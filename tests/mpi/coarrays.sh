#!/bin/bash
# coarrays.sh NODES [PROGRAM...]
# Runs Debian's prebuilt OpenCoarrays tests, which are linked with MPICH, on Weft.
set -euo pipefail
nodes=$1
shift
folder=$(dirname "$(dpkg -L libcoarrays-mpich-dev | grep '/hello_multiverse$')")

# The number of images that OpenCoarrays gives each test.
images_for() {
    case $1 in
    issue-511-*) echo 1 ;;
    teams_subset | get_communicator | sendget_convert_* | convert-before-put | strided_sendget | \
        sync_image_ring_* | asynchronous_hello_world | issue-422-send-get | static_event_*) echo 3 ;;
    co_broadcast_alloc_mixed) echo 2 ;;
    co_* | random_init | get_with_vector_index | allocatable_p2p_event_post) echo 4 ;;
    teams_coarray_*) echo 5 ;;
    async_comp_alloc) echo 6 ;;
    allocate_as_barrier_proc | team_number | sync* | duplicate_syncimages | source-alloc-sync | \
        atomics | issue-488-* | issue-493-*) echo 8 ;;
    *) echo 2 ;;
    esac
}

# The time limit suits alloc_comp_multidim_shape, which makes 786,000 round trips.
passed=0 failed=0
run() {
    local name=$1 images output status=0
    shift
    images=$(images_for "$name")
    output=$(timeout 900 weftrun -n "$images" --virtual-nodes $((nodes < images ? nodes : images)) \
        --mpi "$folder/$name" "$@" 2>&1 | tr -d '\0') || status=$?
    if ((status == 0)) && [[ ${output,,} == *"test passed"* && ${output,,} != *"test failed"* ]]; then
        passed=$((passed + 1))
    else
        failed=$((failed + 1))
        printf '%s on %d images: status %d\n%s\n' "$name" "$images" $status "$(tail -n 8 <<<"$output")"
    fi
}

(($#)) || set -- "$folder"/*
for program; do
    case ${program##*/} in
    image_fail_* | image_status_test_1) ;; # these need failed-image support
    # docs/mpi.md gives the evidence that these two are at fault.
    increment_my_neighbor) ;;
    sendget_convert_nums) ((nodes > 1)) || run sendget_convert_nums ;;
    issue-488-*) run "${program##*/}" true && run "${program##*/}" false ;;
    *) run "${program##*/}" ;;
    esac
done
echo "$passed runs passed, $failed failed"
((passed > 0 && failed == 0))
