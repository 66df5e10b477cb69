"""How much of this machine a local session may take."""

import math
import os
from dataclasses import dataclass
from pathlib import Path

MIB = 2**20
GIB = 2**30
WORKER_BYTES = GIB
HEAP_BYTES_PER_TASK = GIB
# The driver's Python, and what the JVM holds outside its heap.
OVERHEAD_BYTES = GIB
ASSUMED_MEMORY_BYTES = 8 * GIB


@dataclass(frozen=True)
class Machine:
    cores: int
    memory_bytes: int

    @property
    def tasks(self) -> int:
        """One for each core, unless memory cannot hold their workers and a share of the heap."""
        affordable = (self.memory_bytes - OVERHEAD_BYTES) // (WORKER_BYTES * 5 // 4)
        return max(1, min(self.cores, affordable))

    @property
    def heap(self) -> str:
        """The JVM's heap, as Spark spells sizes, with room left for the Python workers."""
        spare = self.memory_bytes - OVERHEAD_BYTES - self.tasks * WORKER_BYTES
        wanted = 2 * GIB + self.tasks * HEAP_BYTES_PER_TASK
        return f"{max(GIB, min(wanted, spare)) // MIB}m"


def this_machine(root: Path = Path("/")) -> Machine:
    """The cores and memory that this process may use, within a container's limits."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    core_limits = [cores or 1]
    memory_limits = [
        os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        if hasattr(os, "sysconf")
        else ASSUMED_MEMORY_BYTES
    ]
    for group in _control_groups(root):
        memory_limits += _numbers(group / "memory.max", group / "memory.limit_in_bytes")
        match _numbers(group / "cpu.max", group / "cpu.cfs_quota_us", group / "cpu.cfs_period_us"):
            case [quota, period]:
                core_limits.append(math.ceil(quota / period))
    return Machine(min(core_limits), min(memory_limits))


def _control_groups(root: Path) -> set[Path]:
    """This process's cgroups (version 1 or 2) and their ancestors, whose limits also bind."""
    groups: set[Path] = set()
    for membership in _words(root / "proc/self/cgroup"):
        controllers, _, name = membership.partition(":")[2].partition(":")
        group = Path(name.lstrip("/"))
        groups.update(root / "sys/fs/cgroup" / controllers / up for up in (group, *group.parents))
    return groups


def _numbers(*files: Path) -> list[int]:
    # "max" and "-1" mean no limit.
    return [int(word) for file in files for word in _words(file) if word.isdigit()]


def _words(file: Path) -> list[str]:
    try:
        return file.read_text().split()
    except OSError:
        return []
