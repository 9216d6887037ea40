// What a line's prefix says: its rank, its GPU and its time.
import type { Passage } from './passage';

const anyOf = (...forms: RegExp[]) => new RegExp(forms.map(({ source }) => source).join('|'));

const RANK = anyOf(
  /\[[Rr]ank ?(\d+)\]|\b[Rr]ank (\d+)\]|\[default(\d+)\]|\b(?:[Rr]ank|RANK)[=:] ?(\d+)/,
  // vLLM, SGLang and mpirun --tag-output.
  /Worker(?:_\w+)?_TP(\d+)|\bTP(\d+)(?: EP\d+)?\]|^\[\d+,(\d+)\]<std/,
);
const GPU = anyOf(
  /\b(?:GPU[ _:=]?|cuda:|on device:? |device ordinal |current device: )(\d{1,2})\b(?![.:]\d)/,
  // llama.cpp, and NCCL's `host:pid:thread [GPU]`.
  /\bCUDA(\d{1,2}) buffer|:\d+:\d+ \[(\d{1,2})\] /,
);
/** torchrun's `attempt_0/3/stderr.log`, Paddle's `workerlog.3`, and `rank3.log`. */
const RANK_IN_PATH =
  /attempt_\d+[/\\](\d+)[/\\][^/\\]+$|(?:rank[-_.]?|workerlog\.)(\d+)(?:[/\\]?[^/\\\d][^/\\]*)?$/i;

const firstGroup = (match: RegExpExecArray | null) => (match ? Number(match.slice(1).find(Boolean)) : null);

/** What `srun --label` puts before a line. Unlike a line number, it stands before the lines nearby too. */
function taskIn(passage: Passage): number | null {
  const label = /^ *(\d+): /.exec(passage.before)?.[1];
  return label !== undefined && ` ${passage.around}`.split(` ${label}: `).length > 2 ? Number(label) : null;
}

export const rankIn = (passage: Passage): number | null =>
  firstGroup(RANK.exec(passage.line)) ?? taskIn(passage);

export const rankOfFile = (file: string | null): number | null => firstGroup(RANK_IN_PATH.exec(file ?? ''));

/** The rank on its own node, from torchrun's or torch.multiprocessing's account of a failure. */
export const localRankIn = ({ before, onward }: Passage): number | null =>
  firstGroup(/Process (\d+) $/.exec(before) ?? /local_rank: (\d+)/.exec(onward));

/** The GPU's number as the program counts. */
export function gpuIn(passage: Passage): number | null {
  return firstGroup(GPU.exec(passage.line) ?? /^.{0,200}?current device: (\d+)/.exec(passage.onward));
}

/** Month, day and time from an ISO or glog stamp, in a form that sorts. glog gives no year. */
export function timeIn(passage: Passage): string | null {
  const stamp = /(?:\d{4}-(\d\d)-(\d\d)[T ]|\b[IWEF](\d\d?)(\d\d) )(\d\d:\d\d:\d\d(?:[.,]\d+)?)/.exec(
    passage.before,
  );
  if (!stamp) return null;
  const [, month = stamp[3] ?? '', day = stamp[4] ?? '', , , time = ''] = stamp;
  return `${month.padStart(2, '0')}${day} ${time.replace(',', '.')}`;
}

/** An ISO or syslog date with its time, as the line spells it. Syslog names the month in the system's language. */
export function dateIn({ before }: Passage): string | null {
  return /(?:\d{4}-\d\d-\d\d[T ]|[^\s[]+ +\d\d? )\d\d:\d\d:\d\d/.exec(before)?.[0] ?? null;
}
