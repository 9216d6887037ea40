// InfiniBand and RoCE, which carry a job's traffic between nodes.
import type { Failure } from '../outcome';
import { MiB } from '../units';

/** One port of an adapter, in the kernel's words. Null stands for what could not be read. */
export interface RdmaPort {
  /** Such as `mlx5_0`. Identical nodes may name their adapters differently. */
  adapter: string;
  port: number;
  /** `InfiniBand`, `Ethernet` for RoCE, or `Unknown` for adapters such as Amazon's EFA. */
  linkLayer: string | null;
  /** `ACTIVE` is the only state that carries traffic. The others are `DOWN`, `INIT` and `ARMED`. */
  state: string | null;
  /** Such as `LinkUp`, `Polling` or `Disabled`. */
  physicalState: string | null;
  /** In 10^9 bits a second. Null unless the link is up, since the kernel then shows a placeholder. */
  rateGbps: number | null;
  /** The link's error counters by their names in sysfs, since they were last reset. Healthy ports have a few. */
  errors: Record<string, number>;
}

/** Linux's default since 5.16. NCCL pins a buffer of 4 MiB for each channel and direction, so it needs more. */
export const DEFAULT_MEMLOCK_BYTES = 8 * MiB;

export interface MemlockLimit {
  /** The soft limit, `ulimit -l`. Null when there is none. */
  bytes: number | null;
  /** The process has CAP_IPC_LOCK, as root does, with which the limit does not apply. */
  exempt: boolean;
}

export interface RdmaFacts {
  ports: RdmaPort[];
  /** Why the ports could not be read, such as an adapter that does not answer. */
  unread: Failure | null;
  /** Whether /dev/infiniband is there. A container sees the host's adapters in sysfs even when it cannot use them. */
  accessible: boolean;
  memlock: MemlockLimit | null;
  /** Whether the environment says that the job runs on several nodes. */
  jobSpansNodes: boolean;
  /** Whether the environment tells NCCL not to use RDMA. */
  disabledForNccl: boolean;
}
