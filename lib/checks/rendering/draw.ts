import { resolveTries } from '../../inventory/attempts';
import { hasFenceTrouble, vulkanIndexOf } from '../../inventory/rendering';
import { NO_VULKAN_DRIVER } from '../../inventory/vulkan-match';
import { failureOf } from '../../model/outcome';
import { blockReady, judged, notApplicable, notRun, type Check } from '../check';
import { judgeResolved } from '../probe-outcome';
import { vulkanCause } from '../vulkan/cause';
import { byNeed, judgePicture } from './picture';

export const drawCheck: Check = {
  scope: 'gpu',
  judge: byNeed('draw', (machine, gpu) => {
    const { facts } = machine;
    const { instance } = facts.vulkan;
    const index = vulkanIndexOf(facts, gpu);
    if (!instance) return notApplicable(`no Vulkan: ${NO_VULKAN_DRIVER}`);
    if ((failureOf(instance)?.kind ?? 'error') !== 'error') return blockReady('Vulkan did not start');
    if (index === null) return judged([vulkanCause(machine, gpu)]);
    if (hasFenceTrouble(facts, gpu)) return notRun('not run: fences failed');
    return judgeResolved(resolveTries(facts.rendering?.draw[gpu.id] ?? []), (picture) =>
      judgePicture('Vulkan', index, picture),
    );
  }),
};
