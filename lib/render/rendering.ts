// The terminal report's line about rendering.
import type { RenderingCheck } from '../model/facts/rendering';
import { groupBy } from '../model/group-by';
import type { CheckResult, Report } from '../model/report';
import { namesOf } from './finding-groups';

const INTERFACES = [
  { check: 'draw', name: 'Vulkan' },
  { check: 'egl', name: 'EGL' },
] as const;

function describeSettings({ devices }: Report): string[] {
  const values = devices.flatMap(({ cudaIndex, renderSettings = {} }) =>
    Object.entries(renderSettings).map(([name, value]) => ({
      name,
      text: `${value} for cuda:${String(cudaIndex)}`,
    })),
  );
  return [...groupBy(values, ({ name }) => name)].map(
    ([name, same]) => `set ${name} to ${same.map(({ text }) => text).join(', ')}`,
  );
}

/** `passed` holds the rendering checks that have passed. */
export function describeRendering(passed: CheckResult[], report: Report): string[] {
  const on = (check: RenderingCheck | 'fences') =>
    namesOf(
      report.devices,
      passed.filter(({ id }) => id === check),
    );
  const drawing = INTERFACES.filter(({ check }) => on(check));
  const sharing = on('interop') === on('draw') ? ' and shares with CUDA' : '';
  const texts = [
    ...(on('fences') && !on('draw') ? [`Vulkan starts on ${on('fences')}`] : []),
    ...drawing.map(({ check, name }) => `${name} draws${check === 'draw' ? sharing : ''} on ${on(check)}`),
    ...describeSettings(report),
  ];
  return texts.length > 0 ? texts : passed.map(({ summary }) => summary);
}
