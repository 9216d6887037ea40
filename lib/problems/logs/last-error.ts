// The last resort, for a job that ended on an error which no rule knows, but which names a GPU component.
import { showsWork, wentOnAfter } from './ending';
import { isMarkedAsError } from './error-marks';
import { isFailure, type Incident } from './incidents';
import { isOnlyMentioned } from './mentions';
import { compareOrder, inContext, isPast, type JobMessage } from './messages';
import { clean, Passage } from './passage';
import { Repeats, type ScannedLog } from './recorder';
import type { Meaning } from './rule';

/** Enough for a launcher's account of the failure, which comes after the error. */
const END_BYTES = 16 * 1024;
const LINES_AFTER_A_FATAL_ERROR = 40;
const LINES_AFTER_A_LOGGED_ERROR = 2;
/** A warning this close before the error is taken for its cause. */
const WARNING_BYTES = 8 * 1024;

const NAMES = String.raw`CUDA|[Cc]uda|GPUs?|gpu|NVIDIA|[Nn]vidia|NCCL|NVML|NVRTC|NVENC|NVDEC|NVSHMEM|CUTLASS|TensorRT|OptiX|Vulkan|EGL|PhysX|PTX|ptxas|nvcc|OpenACC|OpenCL|libcuda(?:rt)?`;
const CALLS = String.raw`(?:cu|cuda|cublas|cudnn|cufft|cusolver|cusparse|curand|nccl|nvml|nvrtc|optix|vk|egl)[A-Z]\w{2,}|(?:CUDA|CUBLAS|CUDNN|CUFFT|CUSOLVER|CUSPARSE|CURAND|CUPTI|NVJPEG|OPTIX|VK)_(?:ERROR|STATUS)_\w+`;
/** Not as part of a path, an option, a host's name, a quoted name or a tensor's device. */
const COMPONENT = new RegExp(String.raw`(?<![\w/\\.'"=-])(?:(?:${NAMES})(?![\w/\\'"=-]|[.:]\w)|${CALLS})`);
/** In "CUDA error: ..." the mark of an error comes after the name. */
const WITH_ITS_MARK = new RegExp(`${COMPONENT.source}(?: (?:\\w+ ){0,2}(?:[Ee]rror|ERROR):)?`);
const SAYS_IT_FAILED =
  /fail|error|fault|crash|cannot|can't|could ?n[o']t|unable|unsupported|unavailable|invalid|illegal|\bnot?\b|requires?|timed out|lost\b/i;
const OTHER_MAKER = /\b(?:AMD|amdgpu|ROCm|HIP|Metal|MPS|Intel|XPU|NPU|TPU)\b/;
/** TensorFlow, profilers and monitors log these as errors in healthy runs. */
const NOISE =
  /Unable to register \w+ factory|cupti|\bwandb\b|monitor|metrics?\b|telemetry|Exception ignored/i;

const EXCEPTION = /(?:^|[\s:\]])(?:\w+\.)*(\w*(?:[a-zA-Z]Error|Exception|Interrupt))(?:: |$)/;
/** These are mistakes in a program's own code or files, whatever words they hold. */
const OWN_MISTAKE =
  /^(?:Name|Key|Type|Attribute|Index|Syntax|ModuleNotFound|FileNotFound|Argument|Keyboard)(?:Error|Interrupt)/;
const FATAL = /\b(?:FATAL|[Ff]atal|CRITICAL|panic(?:ked)?)\b|what\(\): |Check failed|\bF\d{4} |\[F\]/;
/** What a shell or a launcher says of a process that has died. */
const DEATH =
  /ChildFailedError|Process(?:Raised|Exited)Exception|CalledProcessError|EngineDeadError|srun: error|mpirun (?:detected|noticed)|MPI_A(?:BORT|bort)|failed \(exitcode|exit(?:s|ed)? with (?:return |exit )?(?:code|status):? -?[1-9]|exit (?:code|status):? -?[1-9]|\bAborted\b|core dumped|Segmentation fault|\b(?:[Ee]xiting|[Aa]borting)\b/;
const STACK_OR_BLANK = /^(?:\[rank\d+\]:)?(?:\s\s|\s*$|\s?frame #|\s?#\d)/;

const MEANING: Meaning = { code: 'unrecognised-gpu-error' };

/** The line's passage at the first GPU component that it names, if it is an error of that component. */
function errorOfComponent(tail: Buffer, start: number, end: number): Passage | null {
  const raw = tail.toString('latin1', start, end);
  const from = raw.lastIndexOf('\r', raw.length - 2) + 1;
  const found = WITH_ITS_MARK.exec(raw.slice(from));
  if (!found) return null;
  const at = start + from + found.index;
  const passage = new Passage(tail, at, at + found[0].length);
  const { line } = passage;
  const message = line.replace(EXCEPTION, '').replace(/^\W*(?:error|fatal)\b|\bERROR\b|\[error\]/i, '');
  const isError = SAYS_IT_FAILED.test(message) && isMarkedAsError(passage) && !isOnlyMentioned(passage);
  return isError && !OTHER_MAKER.test(line) && !NOISE.test(line) ? passage : null;
}

/** Reads backwards, as far as the last exception that is the program's own. */
function lastErrorOf(log: ScannedLog, logIndex: number, logs: readonly ScannedLog[]): JobMessage[] {
  const { tail, sizeBytes, lineFeeds, lastRun, clues } = log;
  if (log.isBugReport || log.holdsOwnReport) return [];
  const tailOffset = sizeBytes - tail.length;
  const limit = Math.max(0, tail.length - END_BYTES, lastRun.offset - tailOffset);
  if (!COMPONENT.test(tail.toString('latin1', limit))) return [];

  const later: string[] = [];
  for (let end = tail.length, line = lineFeeds + 1; end > limit; line--) {
    const start = tail.lastIndexOf('\n', end - 1) + 1;
    const text = clean(tail.toString('utf8', Math.max(start, limit), end));
    const passage = errorOfComponent(tail, start, end);
    const exception = EXCEPTION.exec(text)?.[1];
    end = start - 1;
    if (OWN_MISTAKE.test(exception ?? '')) return [];
    if (passage) {
      const offset = tailOffset + start;
      const hasDied = [text, ...later].some((each) => DEATH.test(each));
      const isFatal = hasDied || exception !== undefined || FATAL.test(text);
      const mostLines = isFatal ? LINES_AFTER_A_FATAL_ERROR : LINES_AFTER_A_LOGGED_ERROR;
      if (later.length > mostLines || showsWork(later) || wentOnAfter(log, offset)) return [];
      const repeats = Object.assign(new Repeats(), { count: 1 });
      const place = { line, lineByReturns: line, offset, lastOffset: offset, passage: passage.kept() };
      const message = inContext(logs, logIndex, log, {
        ...place,
        meaning: MEANING,
        isFromKernel: false,
        precedence: 0,
        repeats,
        period: lastRun.number,
        runClues: clues,
        tracebackClues: new Map(),
        ranks: new Set(),
        leadUp: Buffer.from(tail.subarray(0, start)),
      });
      return [{ ...message, consequence: isFatal ? 'fatal' : 'last-words' }];
    }
    if (exception !== undefined && !DEATH.test(text)) return [];
    if (!STACK_OR_BLANK.test(text)) later.push(text);
  }
  return [];
}

/** Adds the job's last error where nothing that is known made it fail. */
export function withLastError(incidents: Incident[], logs: readonly ScannedLog[]): Incident[] {
  if (incidents.some(isFailure)) return incidents;
  const isKnown = ({ log, line }: JobMessage) => log.messages.some((message) => message.line === line);
  const [lead] = logs
    .flatMap(lastErrorOf)
    .filter((error) => !isKnown(error))
    .sort(compareOrder);
  if (!lead) return incidents;
  const last: Incident = { lead, meaning: MEANING, messages: [lead], count: 1, effects: [] };
  if (!isFailure(last)) return [...incidents, last];
  const cause = incidents.find(
    ({ lead: warning }) =>
      !isPast(warning) && warning.log === lead.log && Math.abs(lead.offset - warning.offset) < WARNING_BYTES,
  );
  const first = cause ? { ...cause, effects: [...cause.effects, last] } : last;
  return [first, ...incidents.filter((incident) => incident !== cause)];
}
