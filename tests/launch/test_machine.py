import pytest

from spark_jobs.launch.machine import GIB, MIB, Machine, this_machine


def machine_with(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    return this_machine(root)


def test_a_limit_on_an_ancestor_cgroup_binds(tmp_path):
    files = {
        "proc/self/cgroup": "0::/pods/job\n",
        "sys/fs/cgroup/pods/memory.max": f"{GIB}\n",
        "sys/fs/cgroup/pods/job/memory.max": "max\n",
        "sys/fs/cgroup/pods/job/cpu.max": "50000 100000\n",
    }
    assert machine_with(tmp_path, files) == Machine(1, GIB)


def test_version_1_limits_are_read_where_a_container_mounts_them(tmp_path):
    files = {
        "proc/self/cgroup": "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": f"{GIB}\n",
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "100000\n",
        "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
    }
    assert machine_with(tmp_path, files) == Machine(1, GIB)


def test_an_unlimited_cgroup_is_the_whole_machine(tmp_path):
    files = {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "max 100000\n"}
    assert machine_with(tmp_path, files) == this_machine(tmp_path / "no cgroups")


@pytest.mark.parametrize("cores", [1, 2, 8, 96])
@pytest.mark.parametrize("gibibytes", [3, 4, 8, 24, 512])
def test_the_heap_and_a_gibibyte_for_each_worker_fit_in_memory(cores, gibibytes):
    machine = Machine(cores, gibibytes * GIB)
    heap = int(machine.heap.removesuffix("m")) * MIB
    assert 1 <= machine.tasks <= cores
    assert heap >= GIB
    assert heap + machine.tasks * GIB < machine.memory_bytes


def test_every_core_is_used_when_memory_allows():
    assert Machine(8, 16 * GIB).tasks == 8
