// Says which rank and GPU reported a problem first.
import { isNcclError, type Incident } from '../problems/logs/incidents';
import { gpuIn, localRankIn } from '../problems/logs/prefixes';

interface Origin {
  rank: number | null;
  gpu: number | null;
  /** The same as evidence. */
  notes: string[];
}

export function originOf(incident: Incident): Origin {
  // A kernel's assert has no prefix, and the error that follows it has. NCCL's errors are other ranks'.
  const own = [incident, ...incident.effects.filter((effect) => !isNcclError(effect))];
  const rank = own.flatMap(({ messages }) => messages).find((message) => message.rank !== null)?.rank ?? null;
  // DataParallel names the GPU above the traceback that ends in the error.
  const { lead } = incident;
  const replica = lead.clue('failed-replica');
  const gpu =
    gpuIn(lead.passage) ?? (replica && replica.offset < lead.offset ? gpuIn(replica.passage) : null);

  const notes = [];
  const launcher = lead.clue('failed-rank');
  const localRank = rank === null && launcher ? localRankIn(launcher.passage) : null;
  if (localRank !== null) notes.push(`The launcher saw local rank ${localRank} fail first.`);
  const first = [rank !== null && `by rank ${rank}`, gpu !== null && `on GPU ${gpu}`].filter(Boolean);
  if (first.length > 0) notes.push(`First reported ${first.join(' ')}.`);
  return { rank, gpu, notes };
}
