import { hasNoVulkanDriver, matchVulkanDevice, NO_VULKAN_DRIVER } from '../../inventory/vulkan-match';
import { labelOf } from '../../model/machine';
import { describeFailure, failureOf, valueOf } from '../../model/outcome';
import { judged, notApplicable, notRun, pass, unreadable, type Check } from '../check';
import { atMostWarning, driverFailureFinding } from '../probe-outcome';
import { vulkanCause } from './cause';

export const vulkanCheck: Check = {
  scope: 'machine',
  judge(machine) {
    const { facts, gpus, settings } = machine;
    const failure = failureOf(facts.vulkan.instance);
    if (!facts.vulkan.instance)
      return hasNoVulkanDriver(settings, facts.host)
        ? notApplicable(NO_VULKAN_DRIVER)
        : notRun('Vulkan was not started');
    if (failure?.kind === 'hung' || failure?.kind === 'crashed') {
      // One instance serves every GPU, so none of them is to blame.
      const stopped = judged([driverFailureFinding(failure)]);
      return settings.vulkan ? stopped : atMostWarning(stopped);
    }
    if (failure && failure.kind !== 'error') return unreadable(describeFailure(failure));

    const devices = valueOf(facts.vulkan.instance)?.devices ?? [];
    const matches = gpus
      .filter(({ chosen }) => chosen)
      .map((gpu) => ({ gpu, match: matchVulkanDevice(devices, gpu) }));
    const causes = matches.flatMap(({ gpu, match }) => (match ? [] : vulkanCause(machine, gpu)));
    // From the quick level on, the fence probe gives this finding.
    if (settings.vulkan && settings.level === 'passive' && causes.length > 0) return judged(causes);
    if (causes.length === matches.length) return notApplicable(causes[0]?.summary ?? 'no GPU was chosen');
    if (matches.length > 1 && matches.every(({ gpu, match }) => match?.index === gpu.cudaIndex))
      return pass('Vulkan numbers the GPUs as CUDA does');
    return pass(
      matches
        .map(
          ({ gpu, match }) =>
            `${labelOf(gpu)} ${match ? `is Vulkan device ${match.index}` : 'has no Vulkan device'}`,
        )
        .join(', '),
    );
  },
};
