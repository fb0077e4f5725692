! These are in no module, so that every binding and source form can call them.
subroutine check(holds, what)
    use, intrinsic :: iso_fortran_env, only: error_unit
    implicit none
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what
    if (holds) return
    write (error_unit, '(2a)') 'failed: ', what
    error stop 1
end subroutine

! Tests that run side by side share their folder.
subroutine choose_file_name(name)
    implicit none
    character(len=*), intent(out) :: name
    interface
        integer(c_int) function process_id() bind(C, name='getpid')
            use, intrinsic :: iso_c_binding, only: c_int
        end function
    end interface
    write (name, '(a, i0)') 'scratch.', process_id()
end subroutine
