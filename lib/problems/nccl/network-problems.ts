import type { Problem } from '../problem';

/** What `network` finds between the nodes of a job, before the job starts. */
export const NETWORK_PROBLEMS = {
  'rank-missing': {
    title: 'A rank never arrived, or arrived twice',
    blame: 'environment',
    meaning:
      'A job starts only when every rank has reached the first one, once. A node did not start, was given ' +
      "another node's number, or cannot reach the first node.",
    steps: ['number-the-nodes', 'check-rendezvous', 'open-ports-between-nodes'],
    searchText: [],
  },
  'name-resolves-to-loopback': {
    title: "A node's name resolves to a loopback address",
    blame: 'environment',
    meaning:
      'Whoever uses the name reaches only their own node. Debian and Ubuntu list the host name under 127.0.1.1 in ' +
      "/etc/hosts, and Gloo listens on that address. NCCL itself does not use the node's name.",
    steps: ['correct-hosts-file'],
    searchText: ['Gloo connectFullMesh failed'],
  },
  'wrong-interface': {
    title: 'NCCL would use an interface that the other nodes cannot reach',
    blame: 'environment',
    meaning:
      'NCCL takes the first interface that fits its rules, which may be a container bridge, a VPN or loopback. ' +
      'The job then hangs as it starts.',
    steps: ['choose-nccl-interface'],
    searchText: ['Bootstrap : no socket interface found'],
  },
  'shared-address': {
    title: 'NCCL would use an address that several nodes have',
    blame: 'environment',
    meaning:
      'A node that calls this address reaches itself, and the job hangs as it starts. Container bridges have ' +
      'the same address on every node.',
    steps: ['choose-nccl-interface'],
    searchText: [],
  },
  'port-blocked': {
    title: 'Connections between nodes are blocked',
    blame: 'environment',
    meaning:
      'NCCL listens on ports that the kernel picks, so opening MASTER_PORT alone is not enough. A firewall, a ' +
      'security group or a missing route is in the way.',
    steps: ['open-ports-between-nodes'],
    searchText: [],
  },
  'mtu-too-large': {
    title: 'Large packets are lost between nodes',
    blame: 'environment',
    meaning:
      "The nodes' MTU is larger than a switch or tunnel between them carries. Connections open, and then hang on " +
      'the first large message.',
    steps: ['lower-mtu'],
    searchText: [],
  },
  'nccl-differs': {
    title: "NCCL's version, plug-in or settings differ between nodes",
    blame: 'environment',
    meaning:
      'Ranks that disagree on the version, the network or the algorithm fail or hang when they connect.',
    steps: ['use-one-environment'],
    searchText: [],
  },
  'all-reduce-failed': {
    title: 'An all-reduce failed, hung or gave wrong sums',
    blame: 'undetermined',
    meaning:
      "The job's own torch.distributed could not add up a tensor across the ranks, so neither will the job.",
    steps: ['debug-nccl', 'rule-out-infiniband'],
    searchText: [],
  },
  'all-reduce-slow': {
    title: 'An all-reduce was slow',
    blame: 'undetermined',
    meaning:
      'It was below the bandwidth that was asked for, or one node halved the rate of each pair that it was in. ' +
      'A job runs at the pace of its slowest node.',
    steps: ['debug-nccl'],
    searchText: [],
  },
  'network-untested': {
    title: 'A part of the test between nodes did not finish',
    blame: 'undetermined',
    meaning:
      'The time ran out, a rank was ended, or torch could not be loaded. What was not tested is not a pass.',
    steps: ['give-network-more-time'],
    searchText: [],
  },
} satisfies Record<string, Problem>;
