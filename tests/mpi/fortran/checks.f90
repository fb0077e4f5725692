! It is no module, so that every binding and source form can call it.
subroutine check(holds, what)
    use, intrinsic :: iso_fortran_env, only: error_unit
    implicit none
    logical, intent(in) :: holds
    character(len=*), intent(in) :: what
    if (holds) return
    write (error_unit, '(2a)') 'failed: ', what
    error stop 1
end subroutine
