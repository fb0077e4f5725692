/* The functions of mpi.h that exist only so that programs load. Each raises
 * MPI_ERR_UNSUPPORTED_OPERATION on the communicator that its entry names. The library includes
 * this list a second time to define them, so it has no guard. */

/* Nonblocking duplication. */
WEFT_MPI_UNSUPPORTED(MPI_Comm_idup, comm, (MPI_Comm comm, MPI_Comm *newcomm, MPI_Request *request))

/* Graph topologies. */
WEFT_MPI_UNSUPPORTED(MPI_Dist_graph_create, comm,
                     (MPI_Comm comm, int n, const int sources[], const int degrees[],
                      const int destinations[], const int weights[], MPI_Info info, int reorder,
                      MPI_Comm *comm_dist_graph))
WEFT_MPI_UNSUPPORTED(MPI_Dist_graph_create_adjacent, comm,
                     (MPI_Comm comm, int indegree, const int sources[], const int sourceweights[],
                      int outdegree, const int destinations[], const int destweights[],
                      MPI_Info info, int reorder, MPI_Comm *comm_dist_graph))
WEFT_MPI_UNSUPPORTED(MPI_Dist_graph_neighbors, comm,
                     (MPI_Comm comm, int maxindegree, int sources[], int sourceweights[],
                      int maxoutdegree, int destinations[], int destweights[]))
WEFT_MPI_UNSUPPORTED(MPI_Dist_graph_neighbors_count, comm,
                     (MPI_Comm comm, int *indegree, int *outdegree, int *weighted))
WEFT_MPI_UNSUPPORTED(MPI_Graph_create, comm,
                     (MPI_Comm comm, int nnodes, const int index[], const int edges[], int reorder,
                      MPI_Comm *comm_graph))
WEFT_MPI_UNSUPPORTED(MPI_Graph_get, comm,
                     (MPI_Comm comm, int maxindex, int maxedges, int index[], int edges[]))
WEFT_MPI_UNSUPPORTED(MPI_Graph_map, comm,
                     (MPI_Comm comm, int nnodes, const int index[], const int edges[],
                      int *newrank))
WEFT_MPI_UNSUPPORTED(MPI_Graph_neighbors, comm,
                     (MPI_Comm comm, int rank, int maxneighbors, int neighbors[]))
WEFT_MPI_UNSUPPORTED(MPI_Graph_neighbors_count, comm, (MPI_Comm comm, int rank, int *nneighbors))
WEFT_MPI_UNSUPPORTED(MPI_Graphdims_get, comm, (MPI_Comm comm, int *nnodes, int *nedges))

/* Spawning and connecting. */
WEFT_MPI_UNSUPPORTED(MPI_Close_port, MPI_COMM_WORLD, (const char *port_name))
WEFT_MPI_UNSUPPORTED(MPI_Comm_accept, comm,
                     (const char *port_name, MPI_Info info, int root, MPI_Comm comm,
                      MPI_Comm *newcomm))
WEFT_MPI_UNSUPPORTED(MPI_Comm_connect, comm,
                     (const char *port_name, MPI_Info info, int root, MPI_Comm comm,
                      MPI_Comm *newcomm))
WEFT_MPI_UNSUPPORTED(MPI_Comm_disconnect, MPI_COMM_WORLD, (MPI_Comm * comm))
WEFT_MPI_UNSUPPORTED(MPI_Comm_join, MPI_COMM_WORLD, (int fd, MPI_Comm *intercomm))
WEFT_MPI_UNSUPPORTED(MPI_Comm_spawn, comm,
                     (const char *command, char *argv[], int maxprocs, MPI_Info info, int root,
                      MPI_Comm comm, MPI_Comm *intercomm, int errcodes[]))
WEFT_MPI_UNSUPPORTED(MPI_Comm_spawn_multiple, comm,
                     (int count, char *commands[], char **argv[], const int maxprocs[],
                      const MPI_Info info[], int root, MPI_Comm comm, MPI_Comm *intercomm,
                      int errcodes[]))
WEFT_MPI_UNSUPPORTED(MPI_Lookup_name, MPI_COMM_WORLD,
                     (const char *service_name, MPI_Info info, char *port_name))
WEFT_MPI_UNSUPPORTED(MPI_Open_port, MPI_COMM_WORLD, (MPI_Info info, char *port_name))
WEFT_MPI_UNSUPPORTED(MPI_Publish_name, MPI_COMM_WORLD,
                     (const char *service_name, MPI_Info info, const char *port_name))
WEFT_MPI_UNSUPPORTED(MPI_Unpublish_name, MPI_COMM_WORLD,
                     (const char *service_name, MPI_Info info, const char *port_name))

/* The external32 representation. */
WEFT_MPI_UNSUPPORTED(MPI_Pack_external, MPI_COMM_WORLD,
                     (const char *datarep, const void *inbuf, int incount, MPI_Datatype datatype,
                      void *outbuf, MPI_Aint outsize, MPI_Aint *position))
WEFT_MPI_UNSUPPORTED(MPI_Pack_external_size, MPI_COMM_WORLD,
                     (const char *datarep, int incount, MPI_Datatype datatype, MPI_Aint *size))
WEFT_MPI_UNSUPPORTED(MPI_Unpack_external, MPI_COMM_WORLD,
                     (const char datarep[], const void *inbuf, MPI_Aint insize, MPI_Aint *position,
                      void *outbuf, int outcount, MPI_Datatype datatype))

/* Files. */
WEFT_MPI_UNSUPPORTED(MPI_File_call_errhandler, MPI_COMM_WORLD, (MPI_File fh, int errorcode))
WEFT_MPI_UNSUPPORTED(MPI_File_close, MPI_COMM_WORLD, (MPI_File * fh))
WEFT_MPI_UNSUPPORTED(MPI_File_create_errhandler, MPI_COMM_WORLD,
                     (MPI_File_errhandler_function * file_errhandler_fn,
                      MPI_Errhandler *errhandler))
WEFT_MPI_UNSUPPORTED(MPI_File_delete, MPI_COMM_WORLD, (const char *filename, MPI_Info info))
WEFT_MPI_UNSUPPORTED(MPI_File_get_amode, MPI_COMM_WORLD, (MPI_File fh, int *amode))
WEFT_MPI_UNSUPPORTED(MPI_File_get_atomicity, MPI_COMM_WORLD, (MPI_File fh, int *flag))
WEFT_MPI_UNSUPPORTED(MPI_File_get_byte_offset, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset offset, MPI_Offset *disp))
WEFT_MPI_UNSUPPORTED(MPI_File_get_errhandler, MPI_COMM_WORLD,
                     (MPI_File file, MPI_Errhandler *errhandler))
WEFT_MPI_UNSUPPORTED(MPI_File_get_group, MPI_COMM_WORLD, (MPI_File fh, MPI_Group *group))
WEFT_MPI_UNSUPPORTED(MPI_File_get_info, MPI_COMM_WORLD, (MPI_File fh, MPI_Info *info_used))
WEFT_MPI_UNSUPPORTED(MPI_File_get_position, MPI_COMM_WORLD, (MPI_File fh, MPI_Offset *offset))
WEFT_MPI_UNSUPPORTED(MPI_File_get_position_shared, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset *offset))
WEFT_MPI_UNSUPPORTED(MPI_File_get_size, MPI_COMM_WORLD, (MPI_File fh, MPI_Offset *size))
WEFT_MPI_UNSUPPORTED(MPI_File_get_type_extent, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Datatype datatype, MPI_Aint *extent))
WEFT_MPI_UNSUPPORTED(MPI_File_get_view, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset *disp, MPI_Datatype *etype, MPI_Datatype *filetype,
                      char *datarep))
WEFT_MPI_UNSUPPORTED(MPI_File_iread, MPI_COMM_WORLD,
                     (MPI_File fh, void *buf, int count, MPI_Datatype datatype,
                      MPI_Request *request))
WEFT_MPI_UNSUPPORTED(MPI_File_iread_all, MPI_COMM_WORLD,
                     (MPI_File fh, void *buf, int count, MPI_Datatype datatype,
                      MPI_Request *request))
WEFT_MPI_UNSUPPORTED(MPI_File_iread_at, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
                      MPI_Request *request))
WEFT_MPI_UNSUPPORTED(MPI_File_iread_at_all, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
                      MPI_Request *request))
WEFT_MPI_UNSUPPORTED(MPI_File_iread_shared, MPI_COMM_WORLD,
                     (MPI_File fh, void *buf, int count, MPI_Datatype datatype,
                      MPI_Request *request))
WEFT_MPI_UNSUPPORTED(MPI_File_iwrite, MPI_COMM_WORLD,
                     (MPI_File fh, const void *buf, int count, MPI_Datatype datatype,
                      MPI_Request *request))
WEFT_MPI_UNSUPPORTED(MPI_File_iwrite_all, MPI_COMM_WORLD,
                     (MPI_File fh, const void *buf, int count, MPI_Datatype datatype,
                      MPI_Request *request))
WEFT_MPI_UNSUPPORTED(MPI_File_iwrite_at, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset offset, const void *buf, int count,
                      MPI_Datatype datatype, MPI_Request *request))
WEFT_MPI_UNSUPPORTED(MPI_File_iwrite_at_all, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset offset, const void *buf, int count,
                      MPI_Datatype datatype, MPI_Request *request))
WEFT_MPI_UNSUPPORTED(MPI_File_iwrite_shared, MPI_COMM_WORLD,
                     (MPI_File fh, const void *buf, int count, MPI_Datatype datatype,
                      MPI_Request *request))
WEFT_MPI_UNSUPPORTED(MPI_File_open, comm,
                     (MPI_Comm comm, const char *filename, int amode, MPI_Info info, MPI_File *fh))
WEFT_MPI_UNSUPPORTED(MPI_File_preallocate, MPI_COMM_WORLD, (MPI_File fh, MPI_Offset size))
WEFT_MPI_UNSUPPORTED(MPI_File_read, MPI_COMM_WORLD,
                     (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_read_all, MPI_COMM_WORLD,
                     (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_read_all_begin, MPI_COMM_WORLD,
                     (MPI_File fh, void *buf, int count, MPI_Datatype datatype))
WEFT_MPI_UNSUPPORTED(MPI_File_read_all_end, MPI_COMM_WORLD,
                     (MPI_File fh, void *buf, MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_read_at, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
                      MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_read_at_all, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype,
                      MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_read_at_all_begin, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset offset, void *buf, int count, MPI_Datatype datatype))
WEFT_MPI_UNSUPPORTED(MPI_File_read_at_all_end, MPI_COMM_WORLD,
                     (MPI_File fh, void *buf, MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_read_ordered, MPI_COMM_WORLD,
                     (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_read_ordered_begin, MPI_COMM_WORLD,
                     (MPI_File fh, void *buf, int count, MPI_Datatype datatype))
WEFT_MPI_UNSUPPORTED(MPI_File_read_ordered_end, MPI_COMM_WORLD,
                     (MPI_File fh, void *buf, MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_read_shared, MPI_COMM_WORLD,
                     (MPI_File fh, void *buf, int count, MPI_Datatype datatype, MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_seek, MPI_COMM_WORLD, (MPI_File fh, MPI_Offset offset, int whence))
WEFT_MPI_UNSUPPORTED(MPI_File_seek_shared, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset offset, int whence))
WEFT_MPI_UNSUPPORTED(MPI_File_set_atomicity, MPI_COMM_WORLD, (MPI_File fh, int flag))
WEFT_MPI_UNSUPPORTED(MPI_File_set_errhandler, MPI_COMM_WORLD,
                     (MPI_File file, MPI_Errhandler errhandler))
WEFT_MPI_UNSUPPORTED(MPI_File_set_info, MPI_COMM_WORLD, (MPI_File fh, MPI_Info info))
WEFT_MPI_UNSUPPORTED(MPI_File_set_size, MPI_COMM_WORLD, (MPI_File fh, MPI_Offset size))
WEFT_MPI_UNSUPPORTED(MPI_File_set_view, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset disp, MPI_Datatype etype, MPI_Datatype filetype,
                      const char *datarep, MPI_Info info))
WEFT_MPI_UNSUPPORTED(MPI_File_sync, MPI_COMM_WORLD, (MPI_File fh))
WEFT_MPI_UNSUPPORTED(MPI_File_write, MPI_COMM_WORLD,
                     (MPI_File fh, const void *buf, int count, MPI_Datatype datatype,
                      MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_write_all, MPI_COMM_WORLD,
                     (MPI_File fh, const void *buf, int count, MPI_Datatype datatype,
                      MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_write_all_begin, MPI_COMM_WORLD,
                     (MPI_File fh, const void *buf, int count, MPI_Datatype datatype))
WEFT_MPI_UNSUPPORTED(MPI_File_write_all_end, MPI_COMM_WORLD,
                     (MPI_File fh, const void *buf, MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_write_at, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset offset, const void *buf, int count,
                      MPI_Datatype datatype, MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_write_at_all, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset offset, const void *buf, int count,
                      MPI_Datatype datatype, MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_write_at_all_begin, MPI_COMM_WORLD,
                     (MPI_File fh, MPI_Offset offset, const void *buf, int count,
                      MPI_Datatype datatype))
WEFT_MPI_UNSUPPORTED(MPI_File_write_at_all_end, MPI_COMM_WORLD,
                     (MPI_File fh, const void *buf, MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_write_ordered, MPI_COMM_WORLD,
                     (MPI_File fh, const void *buf, int count, MPI_Datatype datatype,
                      MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_write_ordered_begin, MPI_COMM_WORLD,
                     (MPI_File fh, const void *buf, int count, MPI_Datatype datatype))
WEFT_MPI_UNSUPPORTED(MPI_File_write_ordered_end, MPI_COMM_WORLD,
                     (MPI_File fh, const void *buf, MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_File_write_shared, MPI_COMM_WORLD,
                     (MPI_File fh, const void *buf, int count, MPI_Datatype datatype,
                      MPI_Status *status))
WEFT_MPI_UNSUPPORTED(MPI_Register_datarep, MPI_COMM_WORLD,
                     (const char *datarep, MPI_Datarep_conversion_function *read_conversion_fn,
                      MPI_Datarep_conversion_function *write_conversion_fn,
                      MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state))
