// The typed face of the probes that draw a picture, and what is kept of them.
import type { Outcome } from '../outcome';
import type { Mismatch } from './cuda';

export const RENDERING_CHECKS = ['draw', 'interop', 'egl'] as const;
export type RenderingCheck = (typeof RENDERING_CHECKS)[number];

export interface PictureFacts {
  pixels: number;
  wrongPixels: number;
  /** The wrong ones that still have the background's colour. */
  blankPixels: number;
  mismatch: Mismatch;
}

export interface InteropFacts {
  pixels: number;
  /** The allocation that Vulkan exported. */
  allocatedBytes: number;
  memoryType: number;
  dedicated: boolean;
  mismatch: Mismatch;
  malfunction: string | null;
}

export interface EglDevice {
  index: number;
  /** NVIDIA's own driver offers it. */
  isNvidia: boolean;
  isSoftware: boolean;
  /** Null for a GPU that CUDA cannot see. */
  cudaOrdinal: number | null;
  /** Spelt as CUDA's. Older drivers give none. */
  uuid: string | null;
}

export interface EglPictureFacts extends PictureFacts {
  /** GL_RENDERER. */
  renderer: string;
}

/** `index` is a place in Vulkan's or EGL's own order. */
export interface RenderingProbes {
  vulkanDraw: (options: { index: number; seed: number }) => PictureFacts;
  interop: (options: { index: number; ordinal: number; seed: number }) => InteropFacts;
  eglInit: (options: object) => { devices: EglDevice[] };
  eglDraw: (options: { index: number; seed: number }) => EglPictureFacts;
}

export interface EglSetup {
  /** The variable that replaces libEGL's own search for vendor files. */
  override: string | null;
  /** NVIDIA's vendor file, where libEGL will read it. */
  vendorFile: string | null;
  /** NVIDIA's vendor file, where the variable keeps libEGL from it. */
  bypassed: string | null;
  /** The library that the file names, or else its usual name. */
  library: string;
  /** The dynamic loader's complaint about that library. It is tried only when EGL lists no GPU. */
  loadError: string | null;
}

/** An installed package that renders. */
export interface Simulator {
  name: string;
  needs: RenderingCheck[];
  /** What takes the GPU's number in Vulkan or EGL. Null if it finds the GPU by itself. */
  deviceSetting: string | null;
  bringsVulkanLoader: boolean;
}

/** The tries are by device id. A hang or crash is tried a second time. */
export interface RenderingFacts {
  simulators: Simulator[];
  eglSetup: EglSetup | null;
  eglDevices: Outcome<{ devices: EglDevice[] }> | null;
  draw: Record<string, Outcome<PictureFacts>[]>;
  interop: Record<string, Outcome<InteropFacts>[]>;
  egl: Record<string, Outcome<EglPictureFacts>[]>;
}
