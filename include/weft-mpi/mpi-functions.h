/* The functions of mpi.h. Include that header, not this one. */
#ifndef WEFT_MPI_FUNCTIONS_H
#define WEFT_MPI_FUNCTIONS_H

/* The environment. */
WEFT_MPI_CALL(MPI_Init, (int *argc, char ***argv));
WEFT_MPI_CALL(MPI_Init_thread, (int *argc, char ***argv, int required, int *provided));
WEFT_MPI_CALL(MPI_Initialized, (int *flag));
WEFT_MPI_CALL(MPI_Finalize, (void));
WEFT_MPI_CALL(MPI_Finalized, (int *flag));
WEFT_MPI_CALL(MPI_Abort, (MPI_Comm comm, int errorcode));
WEFT_MPI_CALL(MPI_Query_thread, (int *provided));
WEFT_MPI_CALL(MPI_Is_thread_main, (int *flag));
WEFT_MPI_CALL(MPI_Get_version, (int *version, int *subversion));
WEFT_MPI_CALL(MPI_Get_library_version, (char *version, int *resultlen));
WEFT_MPI_CALL(MPI_Get_processor_name, (char *name, int *resultlen));
WEFT_MPI_CALL(MPI_Pcontrol, (int level, ...));
WEFT_MPI_CALL(MPI_Alloc_mem, (MPI_Aint size, MPI_Info info, void *baseptr));
WEFT_MPI_CALL(MPI_Free_mem, (void *base));

/* Errors and their handlers. */
WEFT_MPI_CALL(MPI_Error_class, (int errorcode, int *errorclass));
WEFT_MPI_CALL(MPI_Error_string, (int errorcode, char *string, int *resultlen));
WEFT_MPI_CALL(MPI_Add_error_class, (int *errorclass));
WEFT_MPI_CALL(MPI_Add_error_code, (int errorclass, int *errorcode));
WEFT_MPI_CALL(MPI_Add_error_string, (int errorcode, const char *string));
WEFT_MPI_CALL(MPI_Errhandler_free, (MPI_Errhandler * errhandler));
WEFT_MPI_CALL(MPI_Comm_create_errhandler,
              (MPI_Comm_errhandler_function * errhandler_fn, MPI_Errhandler *errhandler));
WEFT_MPI_CALL(MPI_Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler errhandler));
WEFT_MPI_CALL(MPI_Comm_get_errhandler, (MPI_Comm comm, MPI_Errhandler *errhandler));
WEFT_MPI_CALL(MPI_Comm_call_errhandler, (MPI_Comm comm, int errorcode));
WEFT_MPI_CALL(MPI_Win_create_errhandler,
              (MPI_Win_errhandler_function * errhandler_fn, MPI_Errhandler *errhandler));
WEFT_MPI_CALL(MPI_Win_set_errhandler, (MPI_Win win, MPI_Errhandler errhandler));
WEFT_MPI_CALL(MPI_Win_get_errhandler, (MPI_Win win, MPI_Errhandler *errhandler));
WEFT_MPI_CALL(MPI_Win_call_errhandler, (MPI_Win win, int errorcode));

/* Info objects. */
WEFT_MPI_CALL(MPI_Info_create, (MPI_Info * info));
WEFT_MPI_CALL(MPI_Info_dup, (MPI_Info info, MPI_Info *newinfo));
WEFT_MPI_CALL(MPI_Info_free, (MPI_Info * info));
WEFT_MPI_CALL(MPI_Info_set, (MPI_Info info, const char *key, const char *value));
WEFT_MPI_CALL(MPI_Info_delete, (MPI_Info info, const char *key));
WEFT_MPI_CALL(MPI_Info_get, (MPI_Info info, const char *key, int valuelen, char *value, int *flag));
WEFT_MPI_CALL(MPI_Info_get_valuelen, (MPI_Info info, const char *key, int *valuelen, int *flag));
WEFT_MPI_CALL(MPI_Info_get_nkeys, (MPI_Info info, int *nkeys));
WEFT_MPI_CALL(MPI_Info_get_nthkey, (MPI_Info info, int n, char *key));

/* Attributes and names. */
WEFT_MPI_CALL(MPI_Comm_create_keyval,
              (MPI_Comm_copy_attr_function * copy_attr_fn,
               MPI_Comm_delete_attr_function *delete_attr_fn, int *keyval, void *extra_state));
WEFT_MPI_CALL(MPI_Comm_free_keyval, (int *keyval));
WEFT_MPI_CALL(MPI_Comm_set_attr, (MPI_Comm comm, int keyval, void *attribute_val));
WEFT_MPI_CALL(MPI_Comm_get_attr, (MPI_Comm comm, int keyval, void *attribute_val, int *flag));
WEFT_MPI_CALL(MPI_Comm_delete_attr, (MPI_Comm comm, int keyval));
WEFT_MPI_CALL(MPI_Comm_set_name, (MPI_Comm comm, const char *name));
WEFT_MPI_CALL(MPI_Comm_get_name, (MPI_Comm comm, char *name, int *resultlen));
WEFT_MPI_CALL(MPI_Type_create_keyval,
              (MPI_Type_copy_attr_function * copy_attr_fn,
               MPI_Type_delete_attr_function *delete_attr_fn, int *keyval, void *extra_state));
WEFT_MPI_CALL(MPI_Type_free_keyval, (int *keyval));
WEFT_MPI_CALL(MPI_Type_set_attr, (MPI_Datatype datatype, int keyval, void *attribute_val));
WEFT_MPI_CALL(MPI_Type_get_attr,
              (MPI_Datatype datatype, int keyval, void *attribute_val, int *flag));
WEFT_MPI_CALL(MPI_Type_delete_attr, (MPI_Datatype datatype, int keyval));
WEFT_MPI_CALL(MPI_Type_set_name, (MPI_Datatype datatype, const char *name));
WEFT_MPI_CALL(MPI_Type_get_name, (MPI_Datatype datatype, char *name, int *resultlen));
WEFT_MPI_CALL(MPI_Win_create_keyval,
              (MPI_Win_copy_attr_function * copy_attr_fn,
               MPI_Win_delete_attr_function *delete_attr_fn, int *keyval, void *extra_state));
WEFT_MPI_CALL(MPI_Win_free_keyval, (int *keyval));
WEFT_MPI_CALL(MPI_Win_set_attr, (MPI_Win win, int keyval, void *attribute_val));
WEFT_MPI_CALL(MPI_Win_get_attr, (MPI_Win win, int keyval, void *attribute_val, int *flag));
WEFT_MPI_CALL(MPI_Win_delete_attr, (MPI_Win win, int keyval));
WEFT_MPI_CALL(MPI_Win_set_name, (MPI_Win win, const char *name));
WEFT_MPI_CALL(MPI_Win_get_name, (MPI_Win win, char *name, int *resultlen));
WEFT_MPI_CALL(MPI_Keyval_create, (MPI_Copy_function * copy_fn, MPI_Delete_function *delete_fn,
                                  int *keyval, void *extra_state));
WEFT_MPI_CALL(MPI_Keyval_free, (int *keyval));
WEFT_MPI_CALL(MPI_Attr_put, (MPI_Comm comm, int keyval, void *attribute_val));
WEFT_MPI_CALL(MPI_Attr_get, (MPI_Comm comm, int keyval, void *attribute_val, int *flag));
WEFT_MPI_CALL(MPI_Attr_delete, (MPI_Comm comm, int keyval));

/* Groups. */
WEFT_MPI_CALL(MPI_Group_size, (MPI_Group group, int *size));
WEFT_MPI_CALL(MPI_Group_rank, (MPI_Group group, int *rank));
WEFT_MPI_CALL(MPI_Group_translate_ranks,
              (MPI_Group group1, int n, const int ranks1[], MPI_Group group2, int ranks2[]));
WEFT_MPI_CALL(MPI_Group_compare, (MPI_Group group1, MPI_Group group2, int *result));
WEFT_MPI_CALL(MPI_Group_union, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup));
WEFT_MPI_CALL(MPI_Group_intersection, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup));
WEFT_MPI_CALL(MPI_Group_difference, (MPI_Group group1, MPI_Group group2, MPI_Group *newgroup));
WEFT_MPI_CALL(MPI_Group_incl, (MPI_Group group, int n, const int ranks[], MPI_Group *newgroup));
WEFT_MPI_CALL(MPI_Group_excl, (MPI_Group group, int n, const int ranks[], MPI_Group *newgroup));
WEFT_MPI_CALL(MPI_Group_range_incl, (MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup));
WEFT_MPI_CALL(MPI_Group_range_excl, (MPI_Group group, int n, int ranges[][3], MPI_Group *newgroup));
WEFT_MPI_CALL(MPI_Group_free, (MPI_Group * group));

/* Communicators. */
WEFT_MPI_CALL(MPI_Comm_size, (MPI_Comm comm, int *size));
WEFT_MPI_CALL(MPI_Comm_rank, (MPI_Comm comm, int *rank));
WEFT_MPI_CALL(MPI_Comm_group, (MPI_Comm comm, MPI_Group *group));
WEFT_MPI_CALL(MPI_Comm_compare, (MPI_Comm comm1, MPI_Comm comm2, int *result));
WEFT_MPI_CALL(MPI_Comm_dup, (MPI_Comm comm, MPI_Comm *newcomm));
WEFT_MPI_CALL(MPI_Comm_dup_with_info, (MPI_Comm comm, MPI_Info info, MPI_Comm *newcomm));
WEFT_MPI_CALL(MPI_Comm_create, (MPI_Comm comm, MPI_Group group, MPI_Comm *newcomm));
WEFT_MPI_CALL(MPI_Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *newcomm));
WEFT_MPI_CALL(MPI_Comm_split, (MPI_Comm comm, int color, int key, MPI_Comm *newcomm));
WEFT_MPI_CALL(MPI_Comm_split_type,
              (MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm));
WEFT_MPI_CALL(MPI_Comm_free, (MPI_Comm * comm));
WEFT_MPI_CALL(MPI_Comm_set_info, (MPI_Comm comm, MPI_Info info));
WEFT_MPI_CALL(MPI_Comm_get_info, (MPI_Comm comm, MPI_Info *info_used));
WEFT_MPI_CALL(MPI_Comm_test_inter, (MPI_Comm comm, int *flag));
WEFT_MPI_CALL(MPI_Comm_remote_size, (MPI_Comm comm, int *size));
WEFT_MPI_CALL(MPI_Comm_remote_group, (MPI_Comm comm, MPI_Group *group));
WEFT_MPI_CALL(MPI_Comm_get_parent, (MPI_Comm * parent));
WEFT_MPI_CALL(MPI_Intercomm_create, (MPI_Comm local_comm, int local_leader, MPI_Comm peer_comm,
                                     int remote_leader, int tag, MPI_Comm *newintercomm));
WEFT_MPI_CALL(MPI_Intercomm_merge, (MPI_Comm intercomm, int high, MPI_Comm *newintracomm));

/* Cartesian topologies. */
WEFT_MPI_CALL(MPI_Dims_create, (int nnodes, int ndims, int dims[]));
WEFT_MPI_CALL(MPI_Cart_create, (MPI_Comm comm, int ndims, const int dims[], const int periods[],
                                int reorder, MPI_Comm *comm_cart));
WEFT_MPI_CALL(MPI_Cart_sub, (MPI_Comm comm, const int remain_dims[], MPI_Comm *newcomm));
WEFT_MPI_CALL(MPI_Cart_map,
              (MPI_Comm comm, int ndims, const int dims[], const int periods[], int *newrank));
WEFT_MPI_CALL(MPI_Topo_test, (MPI_Comm comm, int *status));
WEFT_MPI_CALL(MPI_Cartdim_get, (MPI_Comm comm, int *ndims));
WEFT_MPI_CALL(MPI_Cart_get, (MPI_Comm comm, int maxdims, int dims[], int periods[], int coords[]));
WEFT_MPI_CALL(MPI_Cart_rank, (MPI_Comm comm, const int coords[], int *rank));
WEFT_MPI_CALL(MPI_Cart_coords, (MPI_Comm comm, int rank, int maxdims, int coords[]));
WEFT_MPI_CALL(MPI_Cart_shift,
              (MPI_Comm comm, int direction, int disp, int *rank_source, int *rank_dest));

/* Datatypes. */
WEFT_MPI_CALL(MPI_Type_contiguous, (int count, MPI_Datatype oldtype, MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_vector, (int count, int blocklength, int stride, MPI_Datatype oldtype,
                                MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_create_hvector, (int count, int blocklength, MPI_Aint stride,
                                        MPI_Datatype oldtype, MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_indexed, (int count, const int blocklengths[], const int displacements[],
                                 MPI_Datatype oldtype, MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_create_hindexed,
              (int count, const int blocklengths[], const MPI_Aint displacements[],
               MPI_Datatype oldtype, MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_create_indexed_block, (int count, int blocklength, const int displacements[],
                                              MPI_Datatype oldtype, MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_create_hindexed_block,
              (int count, int blocklength, const MPI_Aint displacements[], MPI_Datatype oldtype,
               MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_create_struct,
              (int count, const int blocklengths[], const MPI_Aint displacements[],
               const MPI_Datatype types[], MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_create_subarray,
              (int ndims, const int sizes[], const int subsizes[], const int starts[], int order,
               MPI_Datatype oldtype, MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_create_darray, (int size, int rank, int ndims, const int gsizes[],
                                       const int distribs[], const int dargs[], const int psizes[],
                                       int order, MPI_Datatype oldtype, MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_create_resized,
              (MPI_Datatype oldtype, MPI_Aint lb, MPI_Aint extent, MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_dup, (MPI_Datatype oldtype, MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_create_f90_integer, (int r, MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_create_f90_real, (int p, int r, MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_create_f90_complex, (int p, int r, MPI_Datatype *newtype));
WEFT_MPI_CALL(MPI_Type_match_size, (int typeclass, int size, MPI_Datatype *datatype));
WEFT_MPI_CALL(MPI_Type_commit, (MPI_Datatype * datatype));
WEFT_MPI_CALL(MPI_Type_free, (MPI_Datatype * datatype));
WEFT_MPI_CALL(MPI_Type_size, (MPI_Datatype datatype, int *size));
WEFT_MPI_CALL(MPI_Type_size_x, (MPI_Datatype datatype, MPI_Count *size));
WEFT_MPI_CALL(MPI_Type_get_extent, (MPI_Datatype datatype, MPI_Aint *lb, MPI_Aint *extent));
WEFT_MPI_CALL(MPI_Type_get_extent_x, (MPI_Datatype datatype, MPI_Count *lb, MPI_Count *extent));
WEFT_MPI_CALL(MPI_Type_get_true_extent,
              (MPI_Datatype datatype, MPI_Aint *true_lb, MPI_Aint *true_extent));
WEFT_MPI_CALL(MPI_Type_get_true_extent_x,
              (MPI_Datatype datatype, MPI_Count *true_lb, MPI_Count *true_extent));
WEFT_MPI_CALL(MPI_Type_get_envelope, (MPI_Datatype datatype, int *num_integers, int *num_addresses,
                                      int *num_datatypes, int *combiner));
WEFT_MPI_CALL(MPI_Type_get_contents,
              (MPI_Datatype datatype, int max_integers, int max_addresses, int max_datatypes,
               int integers[], MPI_Aint addresses[], MPI_Datatype datatypes[]));
WEFT_MPI_CALL(MPI_Get_address, (const void *location, MPI_Aint *address));
WEFT_MPI_CALL(MPI_Pack, (const void *inbuf, int incount, MPI_Datatype datatype, void *outbuf,
                         int outsize, int *position, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Unpack, (const void *inbuf, int insize, int *position, void *outbuf, int outcount,
                           MPI_Datatype datatype, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Pack_size, (int incount, MPI_Datatype datatype, MPI_Comm comm, int *size));

/* Reduction operations. */
WEFT_MPI_CALL(MPI_Op_create, (MPI_User_function * user_fn, int commute, MPI_Op *op));
WEFT_MPI_CALL(MPI_Op_free, (MPI_Op * op));
WEFT_MPI_CALL(MPI_Op_commutative, (MPI_Op op, int *commute));
WEFT_MPI_CALL(MPI_Reduce_local,
              (const void *inbuf, void *inoutbuf, int count, MPI_Datatype datatype, MPI_Op op));

/* Point-to-point. */
WEFT_MPI_CALL(MPI_Send, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                         MPI_Comm comm));
WEFT_MPI_CALL(MPI_Ssend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                          MPI_Comm comm));
WEFT_MPI_CALL(MPI_Rsend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                          MPI_Comm comm));
WEFT_MPI_CALL(MPI_Bsend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                          MPI_Comm comm));
WEFT_MPI_CALL(MPI_Recv, (void *buf, int count, MPI_Datatype datatype, int source, int tag,
                         MPI_Comm comm, MPI_Status *status));
WEFT_MPI_CALL(MPI_Sendrecv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest,
                             int sendtag, void *recvbuf, int recvcount, MPI_Datatype recvtype,
                             int source, int recvtag, MPI_Comm comm, MPI_Status *status));
WEFT_MPI_CALL(MPI_Sendrecv_replace,
              (void *buf, int count, MPI_Datatype datatype, int dest, int sendtag, int source,
               int recvtag, MPI_Comm comm, MPI_Status *status));
WEFT_MPI_CALL(MPI_Isend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                          MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Issend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                           MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Irsend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                           MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Ibsend, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                           MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Irecv, (void *buf, int count, MPI_Datatype datatype, int source, int tag,
                          MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Send_init, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                              MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Ssend_init, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                               MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Rsend_init, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                               MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Bsend_init, (const void *buf, int count, MPI_Datatype datatype, int dest, int tag,
                               MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Recv_init, (void *buf, int count, MPI_Datatype datatype, int source, int tag,
                              MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status));
WEFT_MPI_CALL(MPI_Iprobe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status));
WEFT_MPI_CALL(MPI_Mprobe,
              (int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status));
WEFT_MPI_CALL(MPI_Improbe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message,
                            MPI_Status *status));
WEFT_MPI_CALL(MPI_Mrecv, (void *buf, int count, MPI_Datatype datatype, MPI_Message *message,
                          MPI_Status *status));
WEFT_MPI_CALL(MPI_Imrecv, (void *buf, int count, MPI_Datatype datatype, MPI_Message *message,
                           MPI_Request *request));
WEFT_MPI_CALL(MPI_Buffer_attach, (void *buffer, int size));
WEFT_MPI_CALL(MPI_Buffer_detach, (void *buffer_addr, int *size));

/* Requests. Statuses are pointers, since GCC warns of MPI_STATUSES_IGNORE for an array. */
WEFT_MPI_CALL(MPI_Start, (MPI_Request * request));
WEFT_MPI_CALL(MPI_Startall, (int count, MPI_Request requests[]));
WEFT_MPI_CALL(MPI_Wait, (MPI_Request * request, MPI_Status *status));
WEFT_MPI_CALL(MPI_Waitall, (int count, MPI_Request requests[], MPI_Status *statuses));
WEFT_MPI_CALL(MPI_Waitany, (int count, MPI_Request requests[], int *index, MPI_Status *status));
WEFT_MPI_CALL(MPI_Waitsome, (int incount, MPI_Request requests[], int *outcount, int indices[],
                             MPI_Status *statuses));
WEFT_MPI_CALL(MPI_Test, (MPI_Request * request, int *flag, MPI_Status *status));
WEFT_MPI_CALL(MPI_Testall, (int count, MPI_Request requests[], int *flag, MPI_Status *statuses));
WEFT_MPI_CALL(MPI_Testany,
              (int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status));
WEFT_MPI_CALL(MPI_Testsome, (int incount, MPI_Request requests[], int *outcount, int indices[],
                             MPI_Status *statuses));
WEFT_MPI_CALL(MPI_Request_get_status, (MPI_Request request, int *flag, MPI_Status *status));
WEFT_MPI_CALL(MPI_Request_free, (MPI_Request * request));
WEFT_MPI_CALL(MPI_Cancel, (MPI_Request * request));
WEFT_MPI_CALL(MPI_Grequest_start,
              (MPI_Grequest_query_function * query_fn, MPI_Grequest_free_function *free_fn,
               MPI_Grequest_cancel_function *cancel_fn, void *extra_state, MPI_Request *request));
WEFT_MPI_CALL(MPI_Grequest_complete, (MPI_Request request));

/* Statuses. */
WEFT_MPI_CALL(MPI_Get_count, (const MPI_Status *status, MPI_Datatype datatype, int *count));
WEFT_MPI_CALL(MPI_Get_elements, (const MPI_Status *status, MPI_Datatype datatype, int *count));
WEFT_MPI_CALL(MPI_Get_elements_x,
              (const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count));
WEFT_MPI_CALL(MPI_Test_cancelled, (const MPI_Status *status, int *flag));
WEFT_MPI_CALL(MPI_Status_set_elements, (MPI_Status * status, MPI_Datatype datatype, int count));
WEFT_MPI_CALL(MPI_Status_set_elements_x,
              (MPI_Status * status, MPI_Datatype datatype, MPI_Count count));
WEFT_MPI_CALL(MPI_Status_set_cancelled, (MPI_Status * status, int flag));
WEFT_MPI_CALL(MPI_Status_c2f, (const MPI_Status *c_status, MPI_Fint *f_status));
WEFT_MPI_CALL(MPI_Status_f2c, (const MPI_Fint *f_status, MPI_Status *c_status));

/* Collectives. */
WEFT_MPI_CALL(MPI_Barrier, (MPI_Comm comm));
WEFT_MPI_CALL(MPI_Bcast, (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Gather, (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                           int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Gatherv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                            void *recvbuf, const int recvcounts[], const int displs[],
                            MPI_Datatype recvtype, int root, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Scatter,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, int root, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Scatterv, (const void *sendbuf, const int sendcounts[], const int displs[],
                             MPI_Datatype sendtype, void *recvbuf, int recvcount,
                             MPI_Datatype recvtype, int root, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Allgather, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                              void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Allgatherv,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Alltoall, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                             void *recvbuf, int recvcount, MPI_Datatype recvtype, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Alltoallv, (const void *sendbuf, const int sendcounts[], const int sdispls[],
                              MPI_Datatype sendtype, void *recvbuf, const int recvcounts[],
                              const int rdispls[], MPI_Datatype recvtype, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Alltoallw, (const void *sendbuf, const int sendcounts[], const int sdispls[],
                              const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
                              const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm));
WEFT_MPI_CALL(MPI_Reduce, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                           MPI_Op op, int root, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Allreduce, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                              MPI_Op op, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Reduce_scatter, (const void *sendbuf, void *recvbuf, const int recvcounts[],
                                   MPI_Datatype datatype, MPI_Op op, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Reduce_scatter_block, (const void *sendbuf, void *recvbuf, int recvcount,
                                         MPI_Datatype datatype, MPI_Op op, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Scan, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                         MPI_Op op, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Exscan, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                           MPI_Op op, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Neighbor_allgather,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Neighbor_allgatherv,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Neighbor_alltoall,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Neighbor_alltoallv,
              (const void *sendbuf, const int sendcounts[], const int sdispls[],
               MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
               MPI_Datatype recvtype, MPI_Comm comm));
WEFT_MPI_CALL(MPI_Neighbor_alltoallw,
              (const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
               const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
               const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm));

/* Nonblocking collectives. */
WEFT_MPI_CALL(MPI_Ibarrier, (MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Ibcast, (void *buffer, int count, MPI_Datatype datatype, int root, MPI_Comm comm,
                           MPI_Request *request));
WEFT_MPI_CALL(MPI_Igather, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                            void *recvbuf, int recvcount, MPI_Datatype recvtype, int root,
                            MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Igatherv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                             void *recvbuf, const int recvcounts[], const int displs[],
                             MPI_Datatype recvtype, int root, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Iscatter, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                             void *recvbuf, int recvcount, MPI_Datatype recvtype, int root,
                             MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Iscatterv,
              (const void *sendbuf, const int sendcounts[], const int displs[],
               MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root,
               MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Iallgather,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Iallgatherv, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                                void *recvbuf, const int recvcounts[], const int displs[],
                                MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Ialltoall,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Ialltoallv,
              (const void *sendbuf, const int sendcounts[], const int sdispls[],
               MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
               MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Ialltoallw,
              (const void *sendbuf, const int sendcounts[], const int sdispls[],
               const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
               const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
               MPI_Request *request));
WEFT_MPI_CALL(MPI_Ireduce, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                            MPI_Op op, int root, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Iallreduce, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                               MPI_Op op, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Ireduce_scatter,
              (const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype,
               MPI_Op op, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Ireduce_scatter_block,
              (const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op,
               MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Iscan, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                          MPI_Op op, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Iexscan, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                            MPI_Op op, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Ineighbor_allgather,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Ineighbor_allgatherv,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
               MPI_Request *request));
WEFT_MPI_CALL(MPI_Ineighbor_alltoall,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Ineighbor_alltoallv,
              (const void *sendbuf, const int sendcounts[], const int sdispls[],
               MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
               MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request));
WEFT_MPI_CALL(MPI_Ineighbor_alltoallw,
              (const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
               const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
               const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
               MPI_Request *request));

/* Persistent collectives, from MPI 4. */
WEFT_MPI_CALL(MPI_Barrier_init, (MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Bcast_init, (void *buffer, int count, MPI_Datatype datatype, int root,
                               MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Gather_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                                void *recvbuf, int recvcount, MPI_Datatype recvtype, int root,
                                MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Gatherv_init,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               const int recvcounts[], const int displs[], MPI_Datatype recvtype, int root,
               MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Scatter_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                                 void *recvbuf, int recvcount, MPI_Datatype recvtype, int root,
                                 MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Scatterv_init,
              (const void *sendbuf, const int sendcounts[], const int displs[],
               MPI_Datatype sendtype, void *recvbuf, int recvcount, MPI_Datatype recvtype, int root,
               MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Allgather_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                                   void *recvbuf, int recvcount, MPI_Datatype recvtype,
                                   MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Allgatherv_init,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
               MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Alltoall_init, (const void *sendbuf, int sendcount, MPI_Datatype sendtype,
                                  void *recvbuf, int recvcount, MPI_Datatype recvtype,
                                  MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Alltoallv_init,
              (const void *sendbuf, const int sendcounts[], const int sdispls[],
               MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
               MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Alltoallw_init,
              (const void *sendbuf, const int sendcounts[], const int sdispls[],
               const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
               const int rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm, MPI_Info info,
               MPI_Request *request));
WEFT_MPI_CALL(MPI_Reduce_init,
              (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               int root, MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Allreduce_init,
              (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Reduce_scatter_init,
              (const void *sendbuf, void *recvbuf, const int recvcounts[], MPI_Datatype datatype,
               MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Reduce_scatter_block_init,
              (const void *sendbuf, void *recvbuf, int recvcount, MPI_Datatype datatype, MPI_Op op,
               MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Scan_init, (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                              MPI_Op op, MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Exscan_init,
              (const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
               MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Neighbor_allgather_init,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
               MPI_Request *request));
WEFT_MPI_CALL(MPI_Neighbor_allgatherv_init,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               const int recvcounts[], const int displs[], MPI_Datatype recvtype, MPI_Comm comm,
               MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Neighbor_alltoall_init,
              (const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
               int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info,
               MPI_Request *request));
WEFT_MPI_CALL(MPI_Neighbor_alltoallv_init,
              (const void *sendbuf, const int sendcounts[], const int sdispls[],
               MPI_Datatype sendtype, void *recvbuf, const int recvcounts[], const int rdispls[],
               MPI_Datatype recvtype, MPI_Comm comm, MPI_Info info, MPI_Request *request));
WEFT_MPI_CALL(MPI_Neighbor_alltoallw_init,
              (const void *sendbuf, const int sendcounts[], const MPI_Aint sdispls[],
               const MPI_Datatype sendtypes[], void *recvbuf, const int recvcounts[],
               const MPI_Aint rdispls[], const MPI_Datatype recvtypes[], MPI_Comm comm,
               MPI_Info info, MPI_Request *request));

/* Windows. */
WEFT_MPI_CALL(MPI_Win_create, (void *base, MPI_Aint size, int disp_unit, MPI_Info info,
                               MPI_Comm comm, MPI_Win *win));
WEFT_MPI_CALL(MPI_Win_allocate, (MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                                 void *baseptr, MPI_Win *win));
WEFT_MPI_CALL(MPI_Win_allocate_shared, (MPI_Aint size, int disp_unit, MPI_Info info, MPI_Comm comm,
                                        void *baseptr, MPI_Win *win));
WEFT_MPI_CALL(MPI_Win_create_dynamic, (MPI_Info info, MPI_Comm comm, MPI_Win *win));
WEFT_MPI_CALL(MPI_Win_attach, (MPI_Win win, void *base, MPI_Aint size));
WEFT_MPI_CALL(MPI_Win_detach, (MPI_Win win, const void *base));
WEFT_MPI_CALL(MPI_Win_free, (MPI_Win * win));
WEFT_MPI_CALL(MPI_Win_shared_query,
              (MPI_Win win, int rank, MPI_Aint *size, int *disp_unit, void *baseptr));
WEFT_MPI_CALL(MPI_Win_get_group, (MPI_Win win, MPI_Group *group));
WEFT_MPI_CALL(MPI_Win_set_info, (MPI_Win win, MPI_Info info));
WEFT_MPI_CALL(MPI_Win_get_info, (MPI_Win win, MPI_Info *info_used));

/* Epochs. */
WEFT_MPI_CALL(MPI_Win_fence, (int assertion, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_post, (MPI_Group group, int assertion, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_start, (MPI_Group group, int assertion, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_complete, (MPI_Win win));
WEFT_MPI_CALL(MPI_Win_wait, (MPI_Win win));
WEFT_MPI_CALL(MPI_Win_test, (MPI_Win win, int *flag));
WEFT_MPI_CALL(MPI_Win_lock, (int lock_type, int rank, int assertion, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_unlock, (int rank, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_lock_all, (int assertion, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_unlock_all, (MPI_Win win));
WEFT_MPI_CALL(MPI_Win_flush, (int rank, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_flush_all, (MPI_Win win));
WEFT_MPI_CALL(MPI_Win_flush_local, (int rank, MPI_Win win));
WEFT_MPI_CALL(MPI_Win_flush_local_all, (MPI_Win win));
WEFT_MPI_CALL(MPI_Win_sync, (MPI_Win win));

/* One-sided operations. */
WEFT_MPI_CALL(MPI_Put, (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                        int target_rank, MPI_Aint target_disp, int target_count,
                        MPI_Datatype target_datatype, MPI_Win win));
WEFT_MPI_CALL(MPI_Get,
              (void *origin_addr, int origin_count, MPI_Datatype origin_datatype, int target_rank,
               MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Win win));
WEFT_MPI_CALL(MPI_Accumulate,
              (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, int target_count,
               MPI_Datatype target_datatype, MPI_Op op, MPI_Win win));
WEFT_MPI_CALL(MPI_Get_accumulate,
              (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
               void *result_addr, int result_count, MPI_Datatype result_datatype, int target_rank,
               MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op,
               MPI_Win win));
WEFT_MPI_CALL(MPI_Fetch_and_op, (const void *origin_addr, void *result_addr, MPI_Datatype datatype,
                                 int target_rank, MPI_Aint target_disp, MPI_Op op, MPI_Win win));
WEFT_MPI_CALL(MPI_Compare_and_swap,
              (const void *origin_addr, const void *compare_addr, void *result_addr,
               MPI_Datatype datatype, int target_rank, MPI_Aint target_disp, MPI_Win win));
WEFT_MPI_CALL(MPI_Rput, (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                         int target_rank, MPI_Aint target_disp, int target_count,
                         MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request));
WEFT_MPI_CALL(MPI_Rget, (void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
                         int target_rank, MPI_Aint target_disp, int target_count,
                         MPI_Datatype target_datatype, MPI_Win win, MPI_Request *request));
WEFT_MPI_CALL(MPI_Raccumulate,
              (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
               int target_rank, MPI_Aint target_disp, int target_count,
               MPI_Datatype target_datatype, MPI_Op op, MPI_Win win, MPI_Request *request));
WEFT_MPI_CALL(MPI_Rget_accumulate,
              (const void *origin_addr, int origin_count, MPI_Datatype origin_datatype,
               void *result_addr, int result_count, MPI_Datatype result_datatype, int target_rank,
               MPI_Aint target_disp, int target_count, MPI_Datatype target_datatype, MPI_Op op,
               MPI_Win win, MPI_Request *request));

#endif
