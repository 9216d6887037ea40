// Lines that quote a real error and say themselves that the program goes on.
import { ASYNCHRONOUS, GPU_DOWN } from '../causes';
import type { Passage } from './passage';
import type { Meaning } from './rule';

/** Not NCCL's WARN or Isaac's [Warning], which are given for fatal errors too. */
const WARNING = /\bWARNING\b|\w*Warning: |level=(?:WARN|warning)\b|\[W:onnxruntime/;
const RAISED = /\[(?:ERROR|CRITICAL)\]|\bERROR\b/;
/** TensorFlow looks for a GPU at every start, and does without. */
const PROBE = /failed call to cuInit|dso_loader|; dlerror: /;
/** Runtimes try each of their plug-ins, and do without those that do not load. */
const PLUG_IN =
  /libgomp-plugin|omptarget\.rtl|mca_base_component|\(ignored\)|\b(?:load|loading|open) (?:the )?plug-?in|\b[Oo]ptional (?:plug|dependency|library|backend|module|component)/;
/** JAX raises errors whose text still speaks of a fallback. */
const THROWN = /(?:Xla|Jax)RuntimeError: /;
const CARRIES_ON = /^.{0,40}\b(?:skipping|retrying|falling back)/i;

const twins = new WeakMap<Meaning, Meaning>();

/** No program outlives a lost GPU, a fault in a kernel or its own death, whatever level it logs them at. */
function canBeOutlived({ code }: Meaning): boolean {
  return ![...GPU_DOWN, ...ASYNCHRONOUS, 'host-oom', 'nccl-timeout'].includes(code);
}

/** The meaning as it is, or its twin for a line that the program outlived. */
export function withSurvival(meaning: Meaning, { before, after, line }: Passage): Meaning {
  const isWarning = WARNING.test(before) && !RAISED.test(before);
  const isOptional = PLUG_IN.test(line) && !/\w(?:Error|Exception): |FATAL|[Ff]atal/.test(before);
  const carriesOn = CARRIES_ON.test(after) && !THROWN.test(before);
  if (!PROBE.test(line) && !(canBeOutlived(meaning) && (isWarning || isOptional || carriesOn)))
    return meaning;
  const twin = twins.get(meaning) ?? { ...meaning, survived: true };
  twins.set(meaning, twin);
  return twin;
}
