"""What torch says of this machine, as JSON.

Ask for `devices`, `copies DEVICE_BYTES HOST_BYTES CPU_LIST_FILE`, or `load SECONDS`.
`job` prints a line once it is using the GPU, and goes on until it is killed.
"""

import json
import os
import statistics
import sys
import time

import torch


def devices():
    found = [torch.cuda.get_device_properties(index) for index in range(torch.cuda.device_count())]
    return [
        {
            "name": each.name,
            "capability": f"{each.major}.{each.minor}",
            "memoryBytes": each.total_memory,
            "uuid": str(getattr(each, "uuid", "")),
        }
        for each in found
    ]


def gigabytes_per_second(destination, source, crossings=1, copies=8):
    def sample():
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(copies):
            destination.copy_(source, non_blocking=True)
        end.record()
        end.synchronize()
        return source.numel() * copies * crossings / start.elapsed_time(end) / 1e6

    return statistics.median([sample() for _ in range(8)][3:])


def stay_near(cpu_list_file):
    """Moves to the allowed CPUs in a list such as "0-15,32-47", so that new memory is on their socket."""
    if not os.path.exists(cpu_list_file):
        return
    with open(cpu_list_file) as file:
        spans = [span.split("-") for span in file.read().strip().split(",") if span]
    near = {cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)}
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, near & allowed or allowed)


def copies(device_bytes, host_bytes, cpu_list_file):
    """Times copies of the sizes that gpu-doctor used, with the pinned buffer near the GPU as its own is."""
    stay_near(cpu_list_file)
    here, there = (torch.zeros(int(device_bytes), dtype=torch.uint8, device="cuda") for _ in range(2))
    host = torch.zeros(int(host_bytes), dtype=torch.uint8, pin_memory=True)
    return {
        "memoryGBps": gigabytes_per_second(there, here, crossings=2),
        "hostToDeviceGBps": gigabytes_per_second(here[: host.numel()], host),
        "deviceToHostGBps": gigabytes_per_second(host, here[: host.numel()]),
    }


def load(seconds):
    a, b = (torch.randn(8192, 8192, dtype=torch.float16, device="cuda") for _ in range(2))
    until = time.monotonic() + float(seconds)
    while time.monotonic() < until:
        for _ in range(20):
            torch.matmul(a, b)
        torch.cuda.synchronize()
    return {}


def job():
    load(0.1)
    print("running", flush=True)
    return load(600)


print(json.dumps({"devices": devices, "copies": copies, "load": load, "job": job}[sys.argv[1]](*sys.argv[2:])))
