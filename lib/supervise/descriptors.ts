// Tells the descriptors that this process inherited from those that Node opened for itself.
import { fstatSync } from 'node:fs';
import { devNull } from 'node:os';
import { descriptorTarget, ownDescriptors } from '../host/process-table';

function isOpen(descriptor: number): boolean {
  try {
    fstatSync(descriptor);
    return true;
  } catch {
    return false;
  }
}

/** Node opens a terminal a second time for a standard stream. */
function descriptorBehind(stream: NodeJS.WriteStream): number | undefined {
  return (stream as { _handle?: { fd?: number } })._handle?.fd;
}

/**
 * The descriptors above 2 that the job must keep. Call it before this process opens files of its own or starts a child.
 * Node's are event queues, pipes of which it holds both ends, and a spare /dev/null.
 * One that looks like those is kept if our parent has it too, or if the job is told of it, as by MPI or `<(...)`.
 */
export function inheritedDescriptors(command: readonly string[], env: NodeJS.ProcessEnv): number[] {
  const named = command.flatMap((word) => /(?:^|=)\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(word)?.[1] ?? []);
  const open = ownDescriptors().map((descriptor) => ({
    descriptor,
    target: descriptorTarget('self', descriptor),
  }));
  const streams = [process.stdout, process.stderr].map(descriptorBehind);
  const inherited = open.filter(({ descriptor, target }) => {
    if (target === null || target.startsWith('anon_inode:') || streams.includes(descriptor)) return false;
    const holders = open.filter((other) => other.target === target);
    const isOwnPipe =
      target.startsWith('pipe:') && holders.length > 1 && holders.every((each) => each.descriptor > 2);
    return !(isOwnPipe || target === devNull) || descriptorTarget(process.ppid, descriptor) === target;
  });
  const all = [...inherited.map(({ descriptor }) => descriptor), ...[...named, env.PMI_FD].map(Number)];
  return [...new Set(all)].filter((descriptor) => descriptor > 2 && isOpen(descriptor));
}
