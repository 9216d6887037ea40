import { step } from '../../problems/steps';
import { describeFailure } from '../../model/outcome';
import { compareVersions } from '../../model/units';
import type { ProblemCode } from '../../problems/catalogue';
import { finding, type KnownFinding } from '../../problems/finding';
import { describeCapabilities, lacksCapability } from '../startup/driver-capabilities';
import type { Subject } from './subject';

/** A100, A30, H100, H200, B200 and B300 decode video but have no encoder (NVIDIA's video support matrix). */
const WITHOUT_ENCODER = [80, 90, 100, 103];

const note = (code: ProblemCode, summary: string) => finding(code, { severity: 'info', summary });

/** For a binary that was built for this version of the NVENC API, or for an unknown one. */
export function nvencFindings(
  { machine: { facts }, hardware, program: { nvenc }, inspected: { name } }: Subject,
  needed: string | null,
): KnownFinding[] {
  if (!nvenc) return [];
  if (!nvenc.ok) {
    const evidence = [describeFailure(nvenc.failure)];
    if (nvenc.failure.kind !== 'error')
      return [{ ...note('program-unreadable', "The driver's NVENC version could not be read"), evidence }];
    const withheld = lacksCapability(facts, 'video');
    const capabilities = `${facts.host.env.NVIDIA_DRIVER_CAPABILITIES || 'compute,utility'},video`;
    return [
      finding('driver-library-missing', {
        summary: `${name} cannot load the driver's NVENC library${withheld ? ', because the container lacks the video capability' : ''}`,
        evidence: withheld ? [...evidence, describeCapabilities(facts.host)] : evidence,
        steps: withheld ? [step('add-video-capability', { capabilities })] : ['install-encoder-library'],
      }),
    ];
  }
  const offered = nvenc.value.apiVersion;
  if (needed !== null && compareVersions(needed, offered) > 0) {
    return [
      finding('driver-too-old', {
        summary: `${name} needs version ${needed} of the NVENC API, and the driver has ${offered}`,
        steps: [step('install-older-nvenc-build', { version: offered }), 'upgrade-driver'],
      }),
    ];
  }
  const { capabilities } = hardware;
  const notes: KnownFinding[] = [];
  if (needed === null)
    notes.push(
      note('program-unreadable', `${name} does not show which NVENC API it needs. The driver has ${offered}`),
    );
  if (capabilities.length > 0 && capabilities.every((capability) => WITHOUT_ENCODER.includes(capability)))
    notes.push(note('gpu-lacks-feature', 'This GPU can decode video, but has no encoder'));
  return notes;
}
