import { WINDOWS_DRIVER } from '../../advice/situation';
import type { StepTable } from '../../advice/step';

/** Steps for PCIe, NVLink and the NVSwitch fabric. */
export const INTERCONNECT_STEPS = {
  'show-nvlink-errors': [
    { text: 'see the error counters of the links', command: 'nvidia-smi nvlink --errorcounters' },
  ],
  'inspect-nvlink': [{ text: 'if it happens again, have the bridge or the baseboard inspected' }],
  'reseat-for-replays': [
    {
      text: 'for PCIe replays, power the machine off and reseat the card and its riser',
      harm: 'stops every job on the machine',
      when: { mounting: ['slot'] },
    },
    { text: 'for PCIe replays, try another cable or port', when: { mounting: ['enclosure'] } },
  ],
  'show-topology': [
    { text: 'see how the GPUs are connected', command: 'nvidia-smi topo -m', when: { os: ['linux'] } },
  ],
  'reseat-link': [
    {
      text: "power the machine off, reseat the card, riser or bridge, and check the slot's BIOS settings",
      harm: 'stops every job on the machine',
      when: { mounting: ['slot'] },
    },
    {
      text: "update the machine's firmware, and ask its maker if that does not help",
      when: { mounting: ['laptop'] },
    },
    { text: 'try another cable or port', when: { mounting: ['enclosure'] } },
  ],
  'look-up-slot-lanes': [
    { text: 'see in the manual of the board, riser or enclosure how many lanes it gives the card' },
  ],
  'reseat-if-lanes-missing': [
    {
      text: "if it should give more, power the machine off, reseat the card and its riser, and check the slot's BIOS settings",
      harm: 'stops every job on the machine',
      when: { mounting: ['slot'] },
    },
  ],
  'show-fabric-manager': [
    {
      text: 'see the state of Fabric Manager',
      command: 'systemctl status nvidia-fabricmanager',
      onHost: true,
    },
  ],
  'start-fabric-manager': [
    {
      text: 'start Fabric Manager',
      command: 'sudo systemctl enable --now nvidia-fabricmanager',
      onHost: true,
    },
  ],

  'reset-linked-gpus': [
    { text: 'reset all the linked GPUs together, or reboot', harm: 'stops every job on them', onHost: true },
    { text: 'restart Windows to reset the GPUs', harm: 'closes every program', when: { os: WINDOWS_DRIVER } },
  ],
  'show-nvlink-status': [
    {
      text: 'see which links are up. They can take some minutes to train after a boot',
      command: 'nvidia-smi nvlink --status -i {{gpu}}',
    },
  ],
  'watch-nvlink-errors': [
    { text: 'see whether the counts grow under traffic', command: 'gpu-doctor --level standard' },
  ],
  'match-fabric-manager': [
    { text: "install the Fabric Manager whose version is exactly the driver's", onHost: true },
  ],
  'install-nvlink-subnet-manager': [
    {
      text: 'on a B200 or B300 board, also install the nvlsm package, and load the module that it needs',
      command: 'sudo modprobe ib_umad',
      onHost: true,
    },
  ],
  'read-fabric-manager-log': [
    { text: "read Fabric Manager's log", command: 'sudo journalctl -u nvidia-fabricmanager', onHost: true },
  ],
  'check-switch-trays': [
    {
      text: "have the rack's NVLink switch trays checked. Fabric Manager runs there, and must not be installed on a GB200 or GB300 compute tray",
    },
  ],
  'restart-imex': [
    {
      text: 'restart IMEX on each node of the domain',
      command: 'sudo systemctl restart nvidia-imex',
      harm: 'breaks the jobs that share GPU memory across those nodes',
      onHost: true,
    },
  ],
  'check-shared-nvlink-parts': [
    {
      text: "check what the GPUs share: the NVLink bridge, or the NVSwitches and Fabric Manager's log. The IOMMU is not on this path",
    },
  ],
  'ask-about-host-iommu': [
    {
      text: 'ask whoever runs the host whether its IOMMU and PCIe ACS are set up for peer traffic between passed-through GPUs',
    },
  ],
  'use-iommu-passthrough': [
    {
      text: 'boot with iommu=pt, or turn the IOMMU off in the BIOS if no virtual machine needs it',
      harm: 'needs a reboot that stops every job on the machine',
      onHost: true,
    },
  ],
  'show-pcie-acs': [
    {
      text: 'check whether the IOMMU or PCIe ACS reroutes peer traffic. SrcValid+ shows where ACS is on',
      command: 'sudo lspci -vvv | grep ACSCtl',
      onHost: true,
    },
  ],
  'disable-nccl-p2p': [
    { text: 'until that is fixed, set NCCL_P2P_DISABLE=1 so that NCCL does not copy directly between GPUs' },
  ],
  'avoid-gpu-pair': [{ text: 'until it is repaired, keep jobs that use both GPUs off this node' }],
  'use-nearby-cpus': [
    {
      text: "give the job processors from this GPU's CPU Affinity column",
      command: 'nvidia-smi topo -m',
      when: { os: ['linux'] },
    },
  ],
} as const satisfies StepTable;
