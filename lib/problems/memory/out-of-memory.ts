// Reads the sizes in an out-of-memory message, which tell a job that is too big from one that was
// crowded out or fragmented.
import type { FixStep } from '../steps';
import { formatBytes, GiB } from '../../model/units';
import type { Passage } from '../logs/passage';
import type { Meaning } from '../logs/rule';

/** Held by others, this share of the GPU is a cause. Less is a desktop or a few idle contexts. */
const LARGE_SHARE = 0.25;
/** What a CUDA context and its libraries take outside PyTorch's allocator: commonly, and at most. */
const USUAL_OVERHEAD = GiB;
const LARGEST_OVERHEAD = 4 * GiB;
/** With less than this share in fragments, the GPU is simply full: every allocator leaves a few per cent unused. */
const FRAGMENTED_SHARE = 0.1;

// Patterns are matched with all spaces taken out, since a terminal may wrap anywhere.
const SIZE = String.raw`(\d[\d,]{0,20}(?:\.\d+)?)(?:([KMGT])i?B?|bytes|B)`;
const pattern = (...forms: string[]) =>
  forms.map((form) => new RegExp(form.replaceAll(' ', '').replace('#', SIZE), 'g'));
const FIELDS = {
  wanted: pattern(
    '(?:[Tt]ried|[Tt]rying|[Ff]ail(?:ed)?) to allocate (?:request for|memory)? #',
    'allocating #',
    'Requested: #',
  ),
  total: pattern('total capaci?ty of #', '; # total capacity'),
  free: pattern('of which # is free', '; # free'),
  allocated: pattern('# is allocated by PyTorch', '; # already allocated'),
  unused: pattern('# is reserved by PyTorch but', '; # cached'),
  reserved: pattern('; # reserved in total'),
  own: pattern('this process has #'),
  processes: pattern(String.raw`Process \d+ has #`),
};

function sizesIn(message: string, field: keyof typeof FIELDS): number[] {
  return FIELDS[field]
    .flatMap((form) => [...message.matchAll(form)])
    .map(
      ([, number = '', unit]) =>
        Number(number.replaceAll(',', '')) * 1024 ** (unit ? 'KMGT'.indexOf(unit) + 1 : 0),
    );
}

/** ONNX Runtime and llama.cpp count bytes, and give no unit. */
function bufferIn({ line }: Passage): number | undefined {
  const bytes = /buffer of size (\d{1,15})\b/.exec(line)?.[1];
  return bytes === undefined ? undefined : Number(bytes);
}

/** What the message adds to a plain `gpu-oom`, or undefined if it gives no sizes. */
export function readOutOfMemory(passage: Passage): Meaning | undefined {
  // The next rank's message must not fill this one's gaps.
  const [opening = '', rest] = passage.onward.replaceAll(' ', '').split(/(?=Triedtoallocate)/);
  const message = rest !== undefined && opening.length < 80 ? rest : opening;
  const size = (field: keyof typeof FIELDS) => sizesIn(message, field)[0];
  const wanted =
    size('wanted') ?? sizesIn(passage.line.replaceAll(' ', ''), 'wanted')[0] ?? bufferIn(passage);
  if (wanted === undefined) return undefined;

  const [total, free, allocated] = [size('total'), size('free'), size('allocated')];
  const asked = `${formatBytes(wanted)} was asked for`;
  if (total === undefined || free === undefined || allocated === undefined) {
    return { code: 'gpu-oom', summary: `GPU memory ran out when ${asked}` };
  }
  const unused = size('unused') ?? (size('reserved') ?? allocated) - allocated;
  const held = allocated + unused;
  // From inside a container, PyTorch lists its own process under the host's pid, like a stranger's.
  const itself = sizesIn(message, 'processes').find(
    (used) => used >= held * 0.99 && used <= held + LARGEST_OVERHEAD,
  );
  const others = total - free - (size('own') ?? itself ?? held + USUAL_OVERHEAD);
  const note =
    `Of ${formatBytes(total)}, ${formatBytes(free)} was free, ${formatBytes(allocated)} in this job's tensors ` +
    `and ${formatBytes(unused)} reserved by it but unused.`;

  if (others >= total * LARGE_SHARE && wanted <= total) {
    const summary = `GPU memory ran out: something else holds ${formatBytes(others)} of ${formatBytes(total)}`;
    return { code: 'gpu-oom-other-process', summary, note: `${asked}. ${note}` };
  }
  if (unused >= wanted && unused >= total * FRAGMENTED_SHARE) {
    return {
      code: 'gpu-oom-fragmentation',
      summary: `GPU memory is fragmented: ${asked}, with ${formatBytes(unused)} reserved but unused`,
      note,
    };
  }
  const advice: FixStep[] = wanted > total ? ['check-tensor-shape'] : [];
  if (free > wanted * 2 && free > total * LARGE_SHARE) advice.push('look-for-memory-limit');
  return {
    code: 'gpu-oom',
    summary: `GPU memory ran out: ${asked}, with ${formatBytes(free)} free`,
    note,
    advice,
  };
}
