// Most programs word a failure in one of a few ways. These give all of them, so that a message
// need not have been seen to be known.
import type { Pattern } from './rule';

const COULD_NOT =
  /\b(?:fail(?:ed|s|ure)? to|could ?not|couldn't|can ?not|can't|unable to|not able to) (?:properly )?$/i;

/** Every phrase made of one choice from each part. */
export function combinations(...parts: (readonly string[])[]): string[] {
  return parts.reduce<string[]>(
    (heads, part) => heads.flatMap((head) => part.map((words) => `${head} ${words}`.trim())),
    [''],
  );
}

/** "Failed to create an EGL context", "couldn't create EGL context" and the like. */
export function couldNot(verbs: readonly string[], objects: readonly string[]): Pattern {
  return { phrases: combinations(verbs, ['', 'a', 'an', 'any', 'the'], objects), before: COULD_NOT };
}

const FIT = ['', 'visible', 'compatible', 'suitable', 'usable', 'available', 'supported', 'valid'];
const KIND = String.raw`(?:[ -](?:CUDA|GPUs?|capable|enabled|compatible|physical|devices?|adapters?|resources|hardware|cards?)(?:\(s\))?)*`;
const IS_THERE = String.raw`(?: (?:is|are|was|were|could be|can be))? (?:found|detected|available|visible|present|installed)\b`;
const ENDS = String.raw`\s*(?:[.!,"')](?!\w)|$)`;

/** "No suitable GPU was found", "has no CUDA devices!" and the like. */
export function noneOf(things: readonly string[]): Pattern {
  return {
    phrases: combinations(['no'], FIT, things),
    after: new RegExp(`^${KIND}(?:${IS_THERE}|${ENDS})`, 'i'),
  };
}

/** "Could not find any GPU", "unable to detect a suitable adapter" and the like. */
export function couldNotFind(things: readonly string[]): Pattern {
  return {
    ...couldNot(['find', 'detect'], combinations(['', 'suitable', 'compatible'], things)),
    after: new RegExp(`^${KIND}(?:${ENDS}| (?:on|in) (?:this|the|your) )`, 'i'),
  };
}

/** "X not found",  "X could not be loaded" and the like. */
export function absent(things: readonly string[]): Pattern {
  return {
    phrases: combinations(things, [
      'not',
      'is not',
      'was not',
      'are not',
      'could not be',
      'is required but not',
    ]),
    // Not the end of a name, such as that of a machine called my-gpu.
    before: /(?<![\w][-_/.])$/,
    after:
      /^ (?:found|available|detected|installed|present|loaded|running)\b(?! (?:for|in|with) (?!(?:this|your|the) (?:system|machine|host|container)|bitsandbytes))/i,
  };
}

/** "Failed to initialize X", "X initialization failed" and the like. */
export function wouldNotStart(things: readonly string[]): Pattern[] {
  return [
    couldNot(['init', 'initialize', 'initialise'], things),
    { phrases: combinations(things, ['init', 'initialization', 'creation'], ['failed', 'failure', 'error']) },
  ];
}
