import type { ProgramFacts } from '../../model/facts/programs';
import { finding } from '../../problems/finding';
import { judged, notApplicable, notRun, unreadable, type Check } from '../check';
import { judgeProgram } from '../programs/judge-program';
import { torchHasDecided } from './torch';

export const pythonCheck: Check = {
  scope: 'machine',
  applies: ({ python }) => python !== 'none',
  judge(machine) {
    const { python } = machine.facts.host;
    if (!python) return notApplicable('no interpreter was chosen');
    const { install, torchRun, command } = python;
    if (!install) {
      const trouble = python.trouble ?? `${command} was not read`;
      const failed = python.named && python.trouble !== null && machine.facts.cutShort === null;
      return failed ? judged([finding('python-unusable', { evidence: [trouble] })]) : unreadable(trouble);
    }
    const withoutBinaries: ProgramFacts = {
      path: command,
      kind: 'python',
      named: false,
      packages: [],
      unread: null,
      libraryPath: '',
    };
    const { findings, packages } = judgeProgram(
      machine,
      python.binaries ?? withoutBinaries,
      install,
      torchRun,
    );
    if (packages.length === 0 && findings.length === 0)
      return notApplicable(`${install.executable} has no GPU package`);
    const listed = `${install.executable}: ${packages.join(', ')}`;
    const torchFailed = torchHasDecided(torchRun) && torchRun?.passed.length !== torchRun?.devices.length;
    if (torchFailed && findings.length === 0) return notRun(`${listed}: see the torch check`);
    return judged(findings, torchHasDecided(torchRun) ? listed : `${listed} (read, not run)`);
  },
};
