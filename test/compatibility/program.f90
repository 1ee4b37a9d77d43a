! An ordinary program, which uses what only Fortran has: its types, integer handles, sentinels and user operations.
module affine_maps
   implicit none
contains
   ! Each pair (a, b) is x -> a*x + b. Composing them is not commutative.
   subroutine compose(earlier, later, count, datatype)
      integer :: count, datatype
      integer :: earlier(2, count), later(2, count)
      if (datatype /= pair_type()) error stop 'the operation was given a wrong handle'
      later(2, :) = later(1, :)*earlier(2, :) + later(2, :)
      later(1, :) = later(1, :)*earlier(1, :)
   end subroutine

   integer function pair_type()
      use mpi, only: MPI_2INTEGER
      pair_type = MPI_2INTEGER
   end function

   subroutine compose_all(map)
      use mpi
      integer, intent(inout) :: map(2)
      integer :: operation, error
      call MPI_Op_create(compose, .false., operation, error)
      call MPI_Allreduce(MPI_IN_PLACE, map, 1, MPI_2INTEGER, operation, MPI_COMM_WORLD, error)
      call MPI_Op_free(operation, error)
   end subroutine
end module

program ordinary
   use mpi_f08
   use affine_maps
   implicit none
   integer :: rank, ranks, left, right

   call MPI_Init()
   call MPI_Comm_rank(MPI_COMM_WORLD, rank)
   call MPI_Comm_size(MPI_COMM_WORLD, ranks)
   left = modulo(rank - 1, ranks)
   right = modulo(rank + 1, ranks)
   call exchange_rows()
   call reduce_every_kind()
   call transpose_with_types()
   if (rank == 0) print '(a)', 'Fortran is right'
   call MPI_Finalize()

contains

   subroutine require(condition, what)
      logical, intent(in) :: condition
      character(*), intent(in) :: what
      if (condition) return
      print '(2a)', 'wrong: ', what
      call MPI_Abort(MPI_COMM_WORLD, 1)
   end subroutine

   subroutine exchange_rows()
      integer, parameter :: columns = 50000
      double precision, asynchronous, save :: grid(3, columns)
      type(MPI_Datatype) :: row
      type(MPI_Request) :: requests(2)
      type(MPI_Status) :: statuses(2)
      integer :: column, rows

      grid = -1
      grid(1, :) = [(rank*columns + column, column=1, columns)]
      call MPI_Type_vector(columns, 1, 3, MPI_DOUBLE_PRECISION, row)
      call MPI_Type_commit(row)
      call MPI_Irecv(grid(3, 1), 1, row, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, requests(1))
      call MPI_Isend(grid(1, 1), 1, row, right, 7, MPI_COMM_WORLD, requests(2))
      call MPI_Waitall(2, requests, statuses)
      call MPI_Get_count(statuses(1), row, rows)
      call require(statuses(1)%MPI_SOURCE == left .and. statuses(1)%MPI_TAG == 7 .and. rows == 1, 'status')
      call require(all(grid(3, :) == [(left*columns + column, column=1, columns)]) .and. all(grid(2, :) == -1), 'row')
      call MPI_Type_free(row)
   end subroutine

   subroutine reduce_every_kind()
      real, asynchronous :: single(1000)
      integer(8) :: long
      complex(kind(1d0)) :: turn
      logical :: flags(2)
      double precision :: peak(2)
      integer :: map(2), other, image
      type(MPI_Request) :: request

      single = rank + 0.5
      call MPI_Iallreduce(MPI_IN_PLACE, single, size(single), MPI_REAL, MPI_SUM, MPI_COMM_WORLD, request)
      call MPI_Allreduce(-2_8**40*rank, long, 1, MPI_INTEGER8, MPI_MIN, MPI_COMM_WORLD)
      call MPI_Wait(request, MPI_STATUS_IGNORE)
      call require(all(single == ranks**2/2.0) .and. long == -2_8**40*(ranks - 1), 'sum and minimum')

      call MPI_Allreduce((0d0, 1d0), turn, 1, MPI_DOUBLE_COMPLEX, MPI_PROD, MPI_COMM_WORLD)
      call require(turn == (0d0, 1d0)**ranks, 'complex product')

      call MPI_Allreduce([.true., rank /= 1], flags, 2, MPI_LOGICAL, MPI_LAND, MPI_COMM_WORLD)
      call require(flags(1) .and. .not. flags(2), 'logical and')

      call MPI_Allreduce([dble(min(rank, 1)), dble(rank)], peak, 1, MPI_2DOUBLE_PRECISION, MPI_MAXLOC, MPI_COMM_WORLD)
      call require(all(peak == 1), 'first maximum')

      map = [2, rank]
      call compose_all(map)
      image = 0
      do other = 0, ranks - 1
         image = 2*image + other
      end do
      call require(all(map == [2**ranks, image]), 'user operation')
   end subroutine

   ! The binding turns the lists of handles into temporary ones, which it frees when the request completes.
   subroutine transpose_with_types()
      integer, asynchronous :: sent(ranks), received(ranks), ones(ranks), offsets(ranks)
      type(MPI_Datatype), asynchronous :: types(ranks)
      type(MPI_Request) :: request
      integer :: other

      sent = [(100*rank + other, other=0, ranks - 1)]
      ones = 1
      offsets = [(4*other, other=0, ranks - 1)]
      types = MPI_INTEGER
      call MPI_Ialltoallw(sent, ones, offsets, types, received, ones, offsets, types, MPI_COMM_WORLD, request)
      call MPI_Wait(request, MPI_STATUS_IGNORE)
      call require(all(received == [(100*other + rank, other=0, ranks - 1)]), 'all to all')
   end subroutine
end program
