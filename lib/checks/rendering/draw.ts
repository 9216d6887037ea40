import { resolveTries } from '../../inventory/attempts';
import { hasFenceTrouble, needFor, vulkanIndexOf } from '../../inventory/rendering';
import { NO_VULKAN_DRIVER } from '../../inventory/vulkan-match';
import type { Machine } from '../../model/machine';
import { errorOf, failureOf } from '../../model/outcome';
import { blockReady, judged, notApplicable, notRun, type Check } from '../check';
import { judgeResolved } from '../probe-outcome';
import { vulkanCause } from '../vulkan/cause';
import { byNeed, judgePicture } from './picture';

/** NVIDIA's libraries load, and all that is missing is what the simulators bring with them. */
function mayWorkWithOwnLoader({ settings, facts }: Machine): boolean {
  const setup = facts.host.vulkan;
  if (!setup || setup.override || needFor('draw', settings, facts) !== 'expected') return false;
  const lacksLoader = errorOf(facts.vulkan.instance)?.library === 'loader';
  const loadErrors = Object.values(setup.loadErrors);
  return (
    (lacksLoader || setup.manifests.length === 0) &&
    loadErrors.length > 0 &&
    loadErrors.every((error) => error === null) &&
    !facts.rendering?.simulators.some(
      ({ needs, bringsVulkanLoader }) => needs.includes('draw') && !bringsVulkanLoader,
    )
  );
}

export const drawCheck: Check = {
  scope: 'gpu',
  judge: byNeed('draw', (machine, gpu) => {
    const { facts } = machine;
    const { instance } = facts.vulkan;
    const index = vulkanIndexOf(facts, gpu);
    if (!instance) return notApplicable(`no Vulkan: ${NO_VULKAN_DRIVER}`);
    if ((failureOf(instance)?.kind ?? 'error') !== 'error') return blockReady('Vulkan did not start');
    if (index === null && !gpu.mig && mayWorkWithOwnLoader(machine))
      return notRun("not run: only the simulator's own loader and manifest can start Vulkan here");
    if (index === null) return judged([vulkanCause(machine, gpu)]);
    if (hasFenceTrouble(facts, gpu)) return notRun('not run: fences failed');
    return judgeResolved(resolveTries(facts.rendering?.draw[gpu.id] ?? []), (picture) =>
      judgePicture('Vulkan', index, picture),
    );
  }),
};
