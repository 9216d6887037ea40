// The first rank's record of who has arrived, and of what each has answered.
import { EventEmitter, once } from 'node:events';
import { Socket } from 'node:net';
import * as v from 'valibot';
import { openForComparison, type SavedReport } from '../compare/saved-report';
import type { Finding } from '../model/finding';
import { deviceSchema, findingSchema, reportSchema } from '../model/report-schema';
import type { Channel } from './channel';
import type { FromFirstRank, Hello, LinkResult, NodeNetwork, ToFirstRank } from './messages';
import { isLoopback } from './nccl-interface';

/** The parts of the time limit by which the ranks must have arrived, ended their checks, reported, and done all else. */
export const TIME_SHARES = { arrival: 0.5, check: 0.65, report: 0.75, tests: 0.95 };

/** What is kept of the check that one rank ran for all the ranks of its node that see the same GPUs. */
export interface GpuCheck {
  members: Member[];
  result: { saved: SavedReport; findings: Finding[]; freeGpus: number[] } | null;
}

export interface Member extends Hello {
  channel: Channel<ToFirstRank, FromFirstRank>;
  hasLeft: boolean;
  onReply?: (reply: ToFirstRank | null) => void;
}

export interface Node {
  id: number;
  host: string;
  networkId: string;
  members: [Member, ...Member[]];
  checks: Map<string, GpuCheck>;
  network: NodeNetwork | null;
  /** Its own address on the route between it and the first rank, which is known to work. */
  workingAddress: string | null;
  links: LinkResult[];
}

const keptSchema = v.object({
  findings: v.array(findingSchema),
  usable: reportSchema.entries.usable,
  devices: v.array(v.pick(deviceSchema, ['id', 'cudaIndex', 'state'])),
});

function openCheck(report: unknown, source: string): GpuCheck['result'] {
  const saved = openForComparison(report, source);
  const kept = v.safeParse(keptSchema, report);
  if (!('node' in saved) || !kept.success) return null;
  const { findings, usable, devices } = kept.output;
  return {
    saved,
    findings: findings.filter(({ severity }) => severity !== 'info'),
    freeGpus: devices.flatMap(({ id, cudaIndex, state }) =>
      state === 'usable' && usable.includes(id) ? (cudaIndex ?? []) : [],
    ),
  };
}

function outwardAddress(address: string | null | undefined): string | null {
  return address && !isLoopback(address) ? address.replace(/^::ffff:/, '') : null;
}

export class Meeting {
  readonly members: Member[] = [];
  readonly #nodes = new Map<string, Node>();
  readonly #changes = new EventEmitter();
  readonly #began = performance.now();
  #deadline: number;
  #awaitedChecks = 0;
  #hasGathered = false;
  /** The first rank's own address, as another node has called it. */
  #ownAddress: string | null = null;

  constructor(
    readonly size: number,
    deadline: number,
    readonly signal: AbortSignal,
  ) {
    this.#deadline = deadline;
    signal.addEventListener('abort', () => this.#changes.emit('change'));
  }

  /** In the order of their ranks. */
  get nodes(): Node[] {
    const lowest = ({ members }: Node) => Math.min(...members.map(({ rank }) => rank));
    const nodes = [...this.#nodes.values()].sort((a, b) => lowest(a) - lowest(b));
    const own = this.members.find(({ channel }) => !(channel.stream instanceof Socket));
    for (const node of nodes) if (node.networkId === own?.networkId) node.workingAddress = this.#ownAddress;
    return nodes;
  }

  /** The time left until a share of the limit has passed. The limit is that of the rank which must end first. */
  msUntil(share: keyof typeof TIME_SHARES): number {
    return Math.max(0, this.#began + (this.#deadline - this.#began) * TIME_SHARES[share] - performance.now());
  }

  async #until(share: keyof typeof TIME_SHARES, holds: () => boolean): Promise<void> {
    while (!holds() && !this.signal.aborted && this.msUntil(share) > 0) {
      const timer = setTimeout(() => this.#changes.emit('change'), this.msUntil(share));
      await once(this.#changes, 'change');
      clearTimeout(timer);
    }
  }

  /** Waits for the ranks, and then for their nodes' checks. */
  async gather(): Promise<void> {
    await this.#until('arrival', () => this.members.length >= this.size);
    await this.#until('report', () => this.#awaitedChecks === 0);
    this.#hasGathered = true;
  }

  /** Resolves with null if the rank leaves, answers with something else, or is too late. */
  ask<Type extends ToFirstRank['type']>(
    member: Member,
    request: FromFirstRank,
    type: Type,
  ): Promise<Extract<ToFirstRank, { type: Type }> | null> {
    if (member.hasLeft || !this.hasTime) return Promise.resolve(null);
    void member.channel.send(request);
    return new Promise((resolve) => {
      member.onReply = (reply) => {
        member.onReply = undefined;
        resolve(reply?.type === type ? (reply as Extract<ToFirstRank, { type: Type }>) : null);
      };
    });
  }

  /** Waits for work that is made of calls to `ask`, and ends those calls when the time is up. */
  async inTime<Result>(work: Promise<Result>): Promise<Result> {
    let isDone = false;
    const done = work.finally(() => {
      isDone = true;
      this.#changes.emit('change');
    });
    await this.#until('tests', () => isDone);
    for (const member of this.members) member.onReply?.(null);
    return done;
  }

  get hasTime(): boolean {
    return !this.signal.aborted && this.msUntil('tests') > 0;
  }

  async #check(member: Member, node: Node, check: GpuCheck): Promise<void> {
    const withNetwork = member === node.members[0];
    this.#awaitedChecks++;
    const request = { type: 'check', node: node.id, withNetwork, limitMs: this.msUntil('check') } as const;
    const reply = await this.ask(member, request, 'checked');
    check.result = reply && openCheck(reply.report, `rank ${member.rank}`);
    if (withNetwork) node.network = reply?.network ?? null;
    this.#awaitedChecks--;
    this.#changes.emit('change');
  }

  #admit(hello: Hello, channel: Member['channel']): Member {
    const member: Member = { ...hello, channel, hasLeft: false };
    const { host, networkId, view } = hello;
    this.members.push(member);
    // A latecomer is only told the verdict.
    if (this.#hasGathered) return member;
    this.#deadline = Math.min(this.#deadline, performance.now() + hello.remainingMs);
    const workingAddress = outwardAddress(hello.localAddress);
    const ownAddress = channel.stream instanceof Socket ? outwardAddress(channel.stream.localAddress) : null;
    if (ownAddress !== workingAddress) this.#ownAddress ??= ownAddress;

    const key = `${networkId} ${host}`;
    let node = this.#nodes.get(key);
    if (node) node.members.push(member);
    else {
      node = {
        id: this.#nodes.size,
        host,
        networkId,
        members: [member],
        checks: new Map(),
        network: null,
        workingAddress,
        links: [],
      };
      this.#nodes.set(key, node);
    }
    const check = node.checks.get(view) ?? { members: [], result: null };
    node.checks.set(view, check);
    if (check.members.push(member) === 1) void this.#check(member, node, check);
    this.#changes.emit('change');
    return member;
  }

  /** Serves one connection until it ends. It counts for nothing unless it begins with a greeting. */
  async serve(channel: Member['channel']): Promise<void> {
    let member: Member | undefined;
    for await (const message of channel.messages()) {
      if (member) member.onReply?.(message);
      // Twice the job's size is room for every rank to be doubled.
      else if (message.type === 'hello' && this.members.length < 2 * this.size + 8)
        member = this.#admit(message, channel);
      else break;
    }
    if (!member || this.signal.aborted) return;
    member.hasLeft = true;
    member.onReply?.(null);
  }
}
