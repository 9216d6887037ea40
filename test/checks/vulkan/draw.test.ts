import { drawCheck } from '../../../lib/checks/rendering/draw';
import { machineWith, notFound } from '../../support/host-facts';

const GLX = 'libGLX_nvidia.so.0';
const loading = { [GLX]: null, 'libEGL.so.1': null };

test.each([
  [true, loading, {}, 'skip'],
  [false, loading, {}, 'warn'],
  [true, { [GLX]: notFound(GLX).failure.detail }, {}, 'warn'],
  [true, loading, { vulkan: true }, 'fail'],
])(
  'with no loader, a simulator that brings one (%s), %j and %j give %s',
  (bringsVulkanLoader, loadErrors, settings, status) => {
    const machine = machineWith({ settings, vulkan: { instance: notFound('libvulkan.so.1') } });
    machine.facts.host.vulkan = { override: null, manifests: [], bypassed: [], loadErrors };
    machine.facts.rendering = { simulators: [{ name: 'sapien', needs: ['draw'], bringsVulkanLoader }] };
    expect(drawCheck.judge(machine, machine.gpus[0]).status).toBe(status);
  },
);
