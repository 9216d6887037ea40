import { WINDOWS_DRIVER } from '../../advice/situation';
import type { StepTable } from '../../advice/step';

const AVOID_NODE = [
  {
    text: 'keep your jobs off this node, and tell its administrators',
    command: 'sbatch --exclude={{node}} SCRIPT',
    when: { scheduler: ['slurm'] },
  },
  {
    text: 'keep new pods off this node',
    command: 'kubectl cordon {{node}}',
    when: { container: ['kubernetes'], scheduler: ['none'] },
  },
] as const;

/** Steps for a faulty card, its power and its cooling. */
export const HARDWARE_STEPS = {
  /** What the user of a cluster can do while its administrators repair the node. */
  'avoid-node': AVOID_NODE,
  'keep-jobs-away': [
    ...AVOID_NODE,
    {
      text: 'keep jobs off this GPU',
      when: { container: ['none', 'docker', 'podman', 'apptainer', 'enroot', 'other'], scheduler: ['none'] },
    },
  ],
  'distrust-results': [{ text: 'distrust the results that this GPU has given recently' }],
  'undo-overclock': [
    {
      text: 'undo any overclock or undervolt, then confirm the fault',
      command: 'gpu-doctor --level standard',
    },
  ],
  'undo-overclock-under-load': [
    { text: 'undo any overclock or undervolt, then confirm the fault', command: 'gpu-doctor --level deep' },
  ],
  'reset-gpu': [
    {
      text: "stop the GPU's jobs, then reset it",
      command: 'sudo nvidia-smi --gpu-reset -i {{gpu}}',
      harm: 'clears its memory',
      onHost: true,
    },
    { text: 'if the reset is refused, reboot', harm: 'stops every job on the machine', onHost: true },
    { text: 'restart Windows to reset the GPU', harm: 'closes every program', when: { os: WINDOWS_DRIVER } },
  ],
  'power-cycle': [
    { text: 'power the machine off and on', harm: 'stops every job on it', onHost: true },
    {
      text: 'shut Windows down and power the machine on again',
      harm: 'closes every program',
      when: { os: WINDOWS_DRIVER },
    },
  ],
  'check-power-and-seating': [
    {
      text: "if it happens again, check the power cables, the cooling, the riser and the card's seating",
      when: { mounting: ['slot'] },
    },
    {
      text: "if it happens again, see whether it follows sleep or a change of power mode, and update the machine's firmware",
      when: { mounting: ['laptop'] },
    },
    {
      text: "if it happens again, check the enclosure's cable and its power supply",
      when: { mounting: ['enclosure'] },
    },
  ],
  'collect-vendor-report': [
    { text: 'collect a report for the vendor', command: 'sudo nvidia-bug-report.sh', onHost: true },
    { text: "save the GPU's state for the vendor", command: 'nvidia-smi -q', when: { os: WINDOWS_DRIVER } },
  ],
  'show-memory-errors': [
    {
      text: 'see the counts of memory errors, and whether they grow',
      command: 'nvidia-smi -q -i {{gpu}} -d ECC,ROW_REMAPPER,PAGE_RETIREMENT',
    },
  ],
  'replace-if-errors-return': [
    { text: 'if remapping has failed or the errors return, have the card replaced' },
  ],
  'disable-gsp': [
    {
      text: 'if it happens again with the proprietary kernel module, set NVreg_EnableGpuFirmware=0 to turn the GSP off. The open module cannot run without it',
      onHost: true,
    },
  ],
  'show-slowdown': [
    {
      text: 'see why the clocks are reduced',
      command: 'nvidia-smi -q -i {{gpu}} -d PERFORMANCE,TEMPERATURE,POWER,CLOCK',
    },
  ],
  'restore-power-limit': [
    {
      text: 'if the limit is not intended, and the power supply and cooling allow it, restore the default',
      command: 'sudo nvidia-smi -i {{gpu}} --power-limit={{watts}}',
      onHost: true,
    },
    {
      text: 'if the limit is not intended, restore the default in a terminal that runs as administrator',
      command: 'nvidia-smi -i {{gpu}} --power-limit={{watts}}',
      when: { os: WINDOWS_DRIVER },
    },
  ],
  'reset-application-clocks': [
    {
      text: 'if the clock is not intended, restore the default',
      command: 'sudo nvidia-smi -i {{gpu}} --reset-applications-clocks',
      onHost: true,
    },
    {
      text: 'if the clock is not intended, restore the default in a terminal that runs as administrator',
      command: 'nvidia-smi -i {{gpu}} --reset-applications-clocks',
      when: { os: WINDOWS_DRIVER },
    },
  ],
  'unlock-clocks': [
    {
      text: 'if the clocks were locked by mistake, unlock them',
      command: 'sudo nvidia-smi -i {{gpu}} --reset-gpu-clocks',
      onHost: true,
    },
    {
      text: 'if the clocks were locked by mistake, unlock them in a terminal that runs as administrator',
      command: 'nvidia-smi -i {{gpu}} --reset-gpu-clocks',
      when: { os: WINDOWS_DRIVER },
    },
  ],
  'give-load-a-core': [
    {
      text: 'repeat the test while the processors are idle, and report it to us if the GPU still draws so little',
      command: 'gpu-doctor --level deep',
    },
  ],
  'enable-gpu-in-windows': [
    {
      text: "see whether the GPU is disabled or shows an error, such as code 43. On a laptop, also leave the maker's power-saving mode, which can switch the GPU off",
      command: 'Get-PnpDevice -Class Display',
      when: { os: ['windows'] },
    },
  ],
  'check-cooling-and-power': [
    {
      text: 'check the fans, the airflow, the power supply and the power cables',
      when: { mounting: ['slot', 'enclosure'] },
    },
    { text: 'keep the vents clear', when: { mounting: ['laptop'] } },
  ],
  'check-cooling': [{ text: 'check the fans, the airflow and the room temperature' }],
  'check-power-supply': [
    { text: 'check the power supplies and their cables', when: { mounting: ['slot', 'enclosure'] } },
  ],
  'plug-laptop-in': [{ text: 'plug the laptop in, with its own charger' }],
  'choose-performance-mode': [
    { text: "choose the laptop's performance mode, in place of a quiet or power-saving one" },
  ],
  'read-server-event-log': [
    {
      text: "look for a power or cooling event in the server's log",
      command: 'sudo ipmitool sel elist',
      onHost: true,
    },
  ],
  'show-recovery-action': [
    {
      text: 'see whether the GPU asks for a reset, under "GPU Reset Status" or "GPU Recovery Action"',
      command: 'nvidia-smi -q -i {{gpu}}',
    },
  ],
  'follow-xid-action': [{ text: "NVIDIA's action for {{xid}}: {{action}}" }],
  'inspect-card': [
    {
      text: 'have the card, its power and its slot inspected, since a reboot has not cured the fault',
      when: { mounting: ['slot', 'enclosure'] },
    },
    {
      text: 'have the machine serviced, since a reboot has not cured the fault',
      when: { mounting: ['laptop'] },
    },
  ],
  'replace-if-only-this-gpu': [
    {
      text: 'test again. If other GPUs fail in the same way, suspect the driver. If only this one fails, have it replaced',
    },
  ],
  'suspect-shared-parts': [
    { text: "if the problem remains, test the host's RAM and try another version of the driver" },
    {
      text: 'if other nodes with this driver and this model of GPU fail too, please report it as a bug in gpu-doctor',
    },
  ],
} as const satisfies StepTable;
