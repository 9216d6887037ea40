import type { ProgramFacts } from '../../model/facts/programs';
import type { Machine } from '../../model/machine';
import { finding, type KnownFinding } from '../../problems/finding';
import { judged, notApplicable, unreadable, blockReady, type Check } from '../check';
import { judgeProgram, type ProgramJudgement } from './judge-program';

function judgeOne(machine: Machine, program: ProgramFacts): ProgramJudgement {
  const { path, kind, named } = program;
  if (kind === 'absent')
    return {
      findings: [finding('program-unusable', { summary: `The program ${path} was not found` })],
      packages: [],
    };
  const judgement = judgeProgram(machine, program, program.python ?? null);
  if (!named || judgement.packages.length > 0 || judgement.findings.length > 0) return judgement;
  const reason =
    kind === 'binary'
      ? 'it holds no GPU code and links to no CUDA library'
      : 'it has no GPU package that gpu-doctor knows';
  const summary = `Cannot tell whether ${path} will use the GPU: ${reason}`;
  return { findings: [finding('program-unreadable', { severity: 'info', summary })], packages: [] };
}

const cannotTell = ({ code }: KnownFinding) => code === 'program-unreadable';

export const programsCheck: Check = {
  scope: 'machine',
  applies: ({ program }) => program?.length !== 0,
  stated: ({ program }) => program !== undefined,
  judge(machine) {
    const { programs } = machine.facts.host;
    if (!programs)
      return machine.settings.program
        ? blockReady('the programs were not read in time')
        : notApplicable('no program was chosen');
    const results = programs.map((program) => ({ program, ...judgeOne(machine, program) }));
    const findings = results.flatMap((result) => result.findings);
    const read = results.filter(({ packages }) => packages.length > 0);
    const summary = read
      .map(({ program, packages }) =>
        program.kind === 'binary' ? program.path : `${program.path}: ${packages.join(', ')}`,
      )
      .join('; ');
    const judgement = judged(findings, `${summary} (read, not run)`);
    if (judgement.status !== 'pass') return judgement;
    const [unknown] = findings.filter(cannotTell);
    if (!unknown) return read.length > 0 ? judgement : notApplicable('no GPU package was found');
    // What was named must be shown to fit, unless it shows no use of the GPU at all.
    const isOpen = results.some(
      ({ program, packages, findings: own }) =>
        program.named && own.some(cannotTell) && (packages.length > 0 || program.unread !== null),
    );
    return (isOpen ? blockReady : unreadable)(unknown.summary, ...findings);
  },
};
