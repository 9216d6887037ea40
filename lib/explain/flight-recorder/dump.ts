// Reduces one rank's dump of PyTorch's flight recorder to how far that rank got.
import * as v from 'valibot';
import { readPickle } from './pickle';

/** A collective, or a send or receive, that a rank has started. */
export interface Operation {
  /** The name of its process group, which all members share. */
  group: string;
  /** The rank's own number for that group. */
  groupId: number | null;
  description: string;
  /** Counted within its group. */
  sequence: number;
  name: string;
  isPointToPoint: boolean;
}

export interface Dump {
  /** Null if the file's name does not end in it. */
  rank: number | null;
  /** Oldest first. */
  pending: Operation[];
  /** Gloo records a collective that timed out as finished, so its last one may be what the rank waited in. */
  lastOfGloo: Operation | null;
  /** The latest collective that it started in each group, by name, as far as its entries show. */
  reached: Map<string, number>;
  /** The same by `groupId`, also for groups that have no entry. */
  reachedById: Map<string, number>;
  /** The ranks of each group that it may be waiting in. */
  members: Map<string, number[]>;
}

const fromMap = v.pipe(
  v.unknown(),
  v.transform((value): unknown =>
    value instanceof Map ? Object.fromEntries([...value].filter(([key]) => typeof key === 'string')) : value,
  ),
);
const dictionary = <Schema extends v.GenericSchema>(schema: Schema) => v.pipe(fromMap, schema);

const entrySchema = v.object({
  process_group: v.tuple([v.string(), v.string()]),
  pg_id: v.optional(v.number()),
  collective_seq_id: v.number(),
  profiling_name: v.string(),
  state: v.string(),
  retired: v.optional(v.boolean(), false),
  is_p2p: v.optional(v.boolean(), false),
});
/** As JSON, the numbers of a status are strings. */
const statusSchema = v.object({ last_enqueued_collective: v.union([v.number(), v.string()]) });
const dumpSchema = dictionary(
  v.object({
    entries: v.optional(v.array(dictionary(entrySchema)), []),
    pg_config: dictionary(v.record(v.string(), dictionary(v.object({ ranks: v.string() })))),
    pg_status: v.optional(dictionary(v.record(v.string(), dictionary(statusSchema))), {}),
  }),
);
type Entry = v.InferOutput<typeof entrySchema>;

const isOfGloo = (entry: Entry) => entry.profiling_name.startsWith('gloo:');
/** Gloo leaves finished work as `scheduled`. */
const isPending = (entry: Entry) => entry.state !== 'completed' && !entry.retired;

function operationOf(entry: Entry): Operation {
  return {
    group: entry.process_group[0],
    groupId: entry.pg_id ?? null,
    description: entry.process_group[1],
    sequence: entry.collective_seq_id,
    name: entry.profiling_name.replace(/^\w+:_?/, ''),
    isPointToPoint: entry.is_p2p,
  };
}

function parse(bytes: Buffer): v.InferOutput<typeof dumpSchema> {
  const content: unknown = bytes[0] === 0x80 ? readPickle(bytes) : JSON.parse(bytes.toString());
  const parsed = v.safeParse(dumpSchema, content, { abortEarly: true });
  if (!parsed.success)
    throw new Error('it is a flight-recorder dump in a form that gpu-doctor does not know');
  return parsed.output;
}

/** Throws for a dump that is damaged. PyTorch puts the rank only at the end of the file's name. */
export function readDump(bytes: Buffer, file = ''): Dump {
  const { entries, pg_config: groups, pg_status: statuses } = parse(bytes);
  const rank = /(?<!\d)(\d{1,6})(?:\.(?:pkl|pickle|json))?(?:\.gz)?$/.exec(file)?.[1];
  const pending = entries.filter(isPending).map(operationOf);
  const last = entries.at(-1);
  const lastOfGloo = last && isOfGloo(last) ? operationOf(last) : null;
  const waitedIn = new Set([...pending, ...(lastOfGloo ? [lastOfGloo] : [])].map(({ group }) => group));
  // Gloo lists every group under an empty name, which is known to be the default group's only if there is no other.
  const isOnlyGroup = Object.keys(statuses).length <= 1;
  const ranksOf = (group: string) =>
    (groups[group] ?? (isOnlyGroup && group === '0' ? groups[''] : undefined))?.ranks;
  return {
    rank: rank === undefined ? null : Number(rank),
    pending,
    lastOfGloo,
    reached: new Map(
      entries.flatMap((entry) => (entry.is_p2p ? [] : [[entry.process_group[0], entry.collective_seq_id]])),
    ),
    reachedById: new Map(
      Object.entries(statuses).map(([id, status]) => [id, Number(status.last_enqueued_collective)]),
    ),
    members: new Map(
      Array.from(waitedIn, (group) => [group, (ranksOf(group)?.match(/\d+/g) ?? []).map(Number)]),
    ),
  };
}
