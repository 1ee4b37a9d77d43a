"""An ordinary mpi4py program. Python loads MPI late and privately, asks for threads, and receives by matched probes."""

from array import array
from concurrent.futures import ThreadPoolExecutor

from mpi4py import MPI

world = MPI.COMM_WORLD
rank, ranks = world.rank, world.size
left, right = (rank - 1) % ranks, (rank + 1) % ranks


def pass_on(tag: int) -> bool:
    request = world.issend({"from": rank, "text": str(tag) * 10**tag}, dest=right, tag=tag)
    received = world.recv(source=left, tag=tag)
    request.wait()
    return bool(received == {"from": left, "text": str(tag) * 10**tag})


assert MPI.Query_thread() == MPI.THREAD_MULTIPLE
with ThreadPoolExecutor(7) as pool:
    assert all(pool.map(pass_on, range(7)))

assert world.bcast("text" if rank == 1 else None, root=1) == "text"
assert world.allgather([rank] * rank) == [[other] * other for other in range(ranks)]
assert world.allreduce(str(rank)) == "".join(map(str, range(ranks)))

vector = array("d", [rank + 0.5] * 100_000)
world.Allreduce(MPI.IN_PLACE, vector)
assert set(vector) == {ranks**2 / 2}

# Open MPI alone ends the job here, if it has several hosts.
graph = world.Create_dist_graph([rank], [1], [right], reorder=True)
assert graph.neighbor_allgather(graph.rank) == [(graph.rank - 1) % ranks]

if rank == 0:
    print("Python is right")
