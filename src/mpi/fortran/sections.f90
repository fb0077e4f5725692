! Describes an array section for C, in procedures without BIND(C).
! Programs do not use this module.
module weft_mpi_sections
    use, intrinsic :: iso_c_binding, only: c_ptr, c_ptrdiff_t
    use weft_mpi_constants
    implicit none

    ! struct weft_fortran_section
    type, bind(C) :: section
        type(c_ptr) :: base
        integer(c_ptrdiff_t) :: element_size, run, rank, extents(15), strides(15)
    end type

    interface
        subroutine describe(array, description) bind(C, name="weft_fortran_describe")
            import :: section
            type(*), intent(in), asynchronous :: array(..)
            type(section), intent(out) :: description
        end subroutine
    end interface

contains

    ! The compiler writes out its conversion to a C descriptor here, and not in every procedure.
    type(section) function section_of(array)
        type(*), intent(in), asynchronous :: array(..)
        call describe(array, section_of)
    end function

end module
