/** One address of a network interface. They are listed in the order of `getifaddrs`, which decides NCCL's choice. */
export interface NetworkInterface {
  name: string;
  address: string;
  netmask: string;
  running: boolean;
  mtu: number | null;
}

export interface NetworkProbes {
  networkInterfaces: (options: object) => NetworkInterface[];
  /** The file that the loader finds for a name. */
  libraryPath: (options: { name: string }) => string;
  /** It needs no GPU. `uniqueId` holds the bytes that `ncclGetUniqueId` gave, or null if it failed. */
  ncclIdentity: (options: { name: string }) => { path: string; version: number; uniqueId: number[] | null };
}
