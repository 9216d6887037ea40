// Follows the ranks' waits back to those that wait for nobody.
import { groupBy } from '../../model/group-by';
import type { Dump, Operation } from './dump';

/** More ranks without a dump than this share point to a folder that is incomplete. */
const FEW_MISSING = 0.25;

/** A collective in which some ranks wait for others. */
export interface Wait {
  operation: Operation;
  waiting: number[];
  absent: number[];
  /** The absent ranks are known only by their lack of a dump. */
  leftNoDump: boolean;
}

type Dumps = ReadonlyMap<number, Dump>;

interface Started {
  rank: number;
  dump: Dump;
  operation: Operation;
}

const isSame = (a: Operation | undefined, b: Operation) =>
  a?.group === b.group && a.sequence === b.sequence && !a.isPointToPoint;

/**
 * A dump may hold only unfinished work, so no entry need not mean no progress. The group's status tells, but its
 * number can be another group's on this rank, so it counts only if it stands just before the unfinished collectives.
 */
function hasNotReached(
  dump: Dump,
  { group, groupId, sequence }: Operation,
  firstUnfinished: number,
): boolean {
  const inEntries = dump.reached.get(group);
  if (inEntries !== undefined) return inEntries < sequence;
  const inStatus = dump.reachedById.get(String(groupId));
  if (inStatus === undefined) return sequence === 1 && dump.pending.length === 0;
  return inStatus < sequence && inStatus >= firstUnfinished - 1;
}

function waitsInGroup(started: Started[], dumps: Dumps): Wait[] {
  const collectives = [...groupBy(started, ({ operation }) => operation.sequence)].sort(([a], [b]) => a - b);
  const firstUnfinished = collectives[0]?.[0] ?? 0;
  return collectives.flatMap(([, same]): Wait[] => {
    const [{ dump, operation }] = same;
    const members = dump.members.get(operation.group) ?? [];
    const waiting = [...new Set(same.map(({ rank }) => rank))];
    const behind = members.filter((rank) => {
      const own = dumps.get(rank);
      return own && hasNotReached(own, operation, firstUnfinished);
    });
    if (behind.length > 0) return [{ operation, waiting, absent: behind, leftNoDump: false }];
    const absent = members.filter((rank) => !dumps.has(rank));
    const isUnfinished = dump.pending.includes(operation);
    return absent.length > 0 && isUnfinished ? [{ operation, waiting, absent, leftNoDump: true }] : [];
  });
}

/** Its oldest work is a send or receive, or a collective that another member has queued behind other work. */
function isHeldUp({ pending: [oldest], members }: Dump, dumps: Dumps): boolean {
  if (!oldest) return false;
  return (
    oldest.isPointToPoint ||
    (members.get(oldest.group) ?? []).some((rank) => {
      const queue = dumps.get(rank)?.pending ?? [];
      return queue.findIndex((each) => isSame(each, oldest)) > 0;
    })
  );
}

/** For each stalled rank, the first collective that it kept others waiting in. `absent` holds only stalled ranks. */
export function stallsIn(dumps: Dumps): Wait[] {
  const started = [...dumps].flatMap(([rank, dump]) =>
    [...dump.pending, ...(dump.lastOfGloo ? [dump.lastOfGloo] : [])]
      .filter(({ isPointToPoint }) => !isPointToPoint)
      .map((operation) => ({ rank, dump, operation })),
  );
  const waits = [...groupBy(started, ({ operation }) => operation.group).values()].flatMap((inGroup) =>
    waitsInGroup(inGroup, dumps),
  );
  const waiting = new Set(waits.flatMap((wait) => wait.waiting));
  const missing = new Set(waits.flatMap(({ absent, leftNoDump }) => (leftNoDump ? absent : [])));
  const areFewMissing = missing.size <= FEW_MISSING * (dumps.size + missing.size);
  const suspects = new Set(
    [...new Set(waits.flatMap(({ absent }) => absent))].filter((rank) => {
      const dump = dumps.get(rank);
      return dump ? !waiting.has(rank) && !isHeldUp(dump, dumps) : areFewMissing;
    }),
  );
  // A rank that is known to be behind explains the hang, and a dump that is missing then proves nothing.
  const isExplained = [...suspects].some((rank) => dumps.has(rank));
  return waits
    .filter(({ leftNoDump }) => leftNoDump !== isExplained)
    .toSorted((a, b) => b.waiting.length - a.waiting.length)
    .map((wait) => ({ ...wait, absent: wait.absent.filter((rank) => suspects.delete(rank)) }))
    .filter(({ absent }) => absent.length > 0);
}
